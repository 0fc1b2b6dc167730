// Ways to order work that the CPU device lacks.
//
// REQUIRES: gpu
// RUN: %cucheck --cucheck=race -O2 %s -o %t
// RUN: %silent %t
// RUN: %go_on %fails %t bugs | %only_these

#include "Inputs/Async.h"

#include <cooperative_groups.h>
#include <cuda.h>

__global__ void fill(int *Out) { Out[threadIdx.x] = 1; }
__global__ void add(int *Out, const int *In) { Out[threadIdx.x] += In[threadIdx.x]; }
__global__ void together(int *Out) { Out[threadIdx.x] = 2; }

SCENARIO(graphBuiltByHand) {
  Device<int> A(32), B(32);
  cudaGraph_t Graph;
  cudaGraphNode_t First, Join, Second;
  cudaGraphCreate(&Graph, 0);
  void *FillArguments[] = {&A.Data};
  void *AddArguments[] = {&B.Data, &A.Data};
  cudaKernelNodeParams Fill{(void *)fill, 1, 32, 0, FillArguments, nullptr};
  cudaKernelNodeParams Add{(void *)add, 1, 32, 0, AddArguments, nullptr};
  cudaGraphAddKernelNode(&First, Graph, nullptr, 0, &Fill);
  cudaGraphAddEmptyNode(&Join, Graph, &First, 1);
  cudaGraphAddKernelNode(&Second, Graph, &Join, !Extra, &Add);
  cudaGraphExec_t Exec;
  cudaGraphInstantiate(&Exec, Graph, 0);
  cudaGraphLaunch(Exec, 0);
  // CHECK: error: kernel 'add' reads {{.*}} [cucheck-async-race]
  cudaDeviceSynchronize();
  cudaGraphExecDestroy(Exec);
  cudaGraphDestroy(Graph);
}

SCENARIO(edgeAddedLater) {
  Device<int> A(32);
  cudaGraph_t Graph;
  cudaGraphNode_t Nodes[2];
  cudaGraphCreate(&Graph, 0);
  cudaMemsetParams Clear{A, 0, 0, 4, 32, 1};
  for (cudaGraphNode_t &Each : Nodes)
    cudaGraphAddMemsetNode(&Each, Graph, nullptr, 0, &Clear);
#if CUDART_VERSION >= 13000
  cudaGraphAddDependencies(Graph, Nodes, Nodes + 1, nullptr, 1);
#else
  cudaGraphAddDependencies(Graph, Nodes, Nodes + 1, 1);
#endif
  cudaGraphExec_t Exec;
  cudaGraphInstantiate(&Exec, Graph, 0);
  cudaGraphLaunch(Exec, 0);
  cudaDeviceSynchronize();
  cudaGraphExecDestroy(Exec);
  cudaGraphDestroy(Graph);
}

SCENARIO(cooperativeLaunch) {
  Managed<int> Data(32);
  void *Arguments[] = {&Data.Data};
  cudaLaunchCooperativeKernel((void *)together, 1, 32, Arguments);
  if (!Extra)
    cudaDeviceSynchronize();
  Sink = Data[3];
  // CHECK: hardware.cu:[[@LINE-1]]:{{.*}} kernel 'together' may still be writing it [cucheck-async-race]
}

__global__ void __launch_bounds__(256, 2) everywhere(int *Out) {
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x < 32)
    Out[threadIdx.x] = 2;
}

// The grid leaves no room for a clone that needs more registers.
SCENARIO(fullCooperativeLaunch) {
  Pinned<int> Data(32);
  int Multiprocessors = 0, BlocksEach = 0;
  cudaDeviceGetAttribute(&Multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&BlocksEach, everywhere, 256, 0);
  void *Arguments[] = {&Data.Data};
  cudaLaunchCooperativeKernel((void *)everywhere, Multiprocessors * BlocksEach, 256, Arguments);
  if (!Extra)
    cudaDeviceSynchronize();
  Sink = Data[3];
  // CHECK: hardware.cu:[[@LINE-1]]:{{.*}} kernel 'everywhere' may still be writing it [cucheck-async-race]
}

SCENARIO(eventOfALaunch) {
  Device<int> A(32), B(32);
  Stream First, Second;
  cudaEvent_t Done;
  cudaEventCreateWithFlags(&Done, cudaEventDisableTiming);
  cudaLaunchAttribute Attribute{cudaLaunchAttributeProgrammaticEvent};
  Attribute.val.programmaticEvent = {Done, 0, 0};
  cudaLaunchConfig_t Config{1, 32, 0, First, &Attribute, 1};
  if (cudaLaunchKernelEx(&Config, fill, A.Data) == cudaSuccess) {
    cudaStreamWaitEvent(Second, Done);
    cudaMemcpyAsync(B, A, 128, Any, Second);
  }
  cudaEventDestroy(Done);
}

SCENARIO(streamWaitsForAValue) {
  decltype(&cuStreamWaitValue32) Wait = nullptr;
  cudaGetDriverEntryPointByVersion("cuStreamWaitValue32", (void **)&Wait, 12000, cudaEnableDefault);
  Device<int> To(32);
  Pinned<int> From(32), Flag(1);
  Stream S;
  Wait(S, (CUdeviceptr)Flag.Data, 1, CU_STREAM_WAIT_VALUE_EQ);
  cudaMemcpyAsync(To, From, 128, Any, S);
  From[0] = 7;
  __atomic_store_n(Flag.Data, 1, __ATOMIC_RELEASE);
  EXPECT(To.get() == 7);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }
