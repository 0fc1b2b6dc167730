// A partitioned pipeline, in which the lanes of a warp wait for one another.

#include <cooperative_groups.h>
#include <cuda/pipeline>

// Even threads produce, and odd ones consume.
__global__ void relay(const int *In, int *Out, int Rounds) {
  __shared__ int Stages[2][32];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> State;
  bool Consumes = threadIdx.x % 2;
  auto Pipe = cuda::make_pipeline(cooperative_groups::this_thread_block(), &State,
                                  Consumes ? cuda::pipeline_role::consumer : cuda::pipeline_role::producer);
  int Own = threadIdx.x / 2;
  for (int Round = 0; Round < Rounds; ++Round)
    if (Consumes) {
      Pipe.consumer_wait();
      Out[32 * blockIdx.x + Own] += Stages[Round % 2][31 - Own];
      Pipe.consumer_release();
    } else {
      Pipe.producer_acquire();
      cuda::memcpy_async(&Stages[Round % 2][Own], In + Own, sizeof(int), Pipe);
      Pipe.producer_commit();
    }
}
