// Code that is not checked may synchronise; checked code and the C library are
// known not to.
//
// RUN: %clang -c -I%cuda_include %S/Inputs/library.cpp -o %t.unchecked.o
// RUN: %cucheck --cucheck=race -c -DCHECKED %S/Inputs/library.cpp -o %t.checked.o
// RUN: %cucheck --cucheck=race -O1 %s %t.unchecked.o %t.checked.o -o %t
// RUN: %silent %t
// RUN: %go_on %fails %t bugs | %only_these

#include "Inputs/Async.h"

#include <functional>
#include <unistd.h>

void log();
void drain();
void chain(cudaStream_t First, cudaStream_t Second);
void whenDone(void (*Call)());
cudaStream_t makeStream();
extern "C" void cudaGetErrorsAndDrain();
extern "C" void cucheck_and_drain();
extern "C" void stream_wait_for(volatile int *Flag);

static int *Result;

SCENARIO(hiddenWaits) {
  Device<int> From(N);
  Pinned<int> To(N);
  void (*volatile Indirect)() = drain;
  Result = To;
  for (int Way = 0; Way < 3; ++Way) {
    cudaMemcpyAsync(To, From, Bytes, Any);
    Way == 0 ? drain() : Way == 1 ? Indirect()
                                  : whenDone([] { Sink = *Result; });
    Sink = To[0];
  }
}

SCENARIO(hiddenEvent) {
  Device<int> Data(N);
  Stream A, B;
  cudaMemsetAsync(Data, 1, Bytes, A);
  chain(A, B);
  cudaMemsetAsync(Data, 2, Bytes, B);
}

SCENARIO(nameStartsLikeOneOfCuda) {
  Device<int> From(N);
  Pinned<int> To(N);
  cudaMemcpyAsync(To, From, Bytes, Any);
  cudaGetErrorsAndDrain();
  Sink = To[0];
}

SCENARIO(nameStartsLikeOneOfCucheck) {
  Device<int> From(N);
  Pinned<int> To(N);
  cudaMemcpyAsync(To, From, Bytes, Any);
  cucheck_and_drain();
  Sink = To[0];
}

SCENARIO(nameStartsLikeAStringFunction) {
  Device<int> To(N);
  Pinned<int> From(N);
  Stream S;
  static volatile int Filled;
  cudaLaunchHostFunc(S, [](void *) { stream_wait_for(&Filled); }, nullptr);
  usleep(50000);
  cudaMemcpyAsync(To, From, Bytes, Any, S);
  From[0] = 7;
  Filled = 1;
  EXPECT(To.get() == 7);
}

SCENARIO(harmlessCalls) {
  Device<int> From(N);
  Pinned<int> To(N);
  cudaStream_t S = makeStream();
  void (*volatile Indirect)() = log;
  std::function<void()> Lambda = [] { Sink = getpid(); };
  cudaMemcpyAsync(To, From, Bytes, Any, S);
  log();
  Indirect();
  Lambda();
  std::printf("%d\n", usleep(1));
  if (!Extra)
    cudaStreamSynchronize(0);
  Sink = To[0];
  // CHECK: unchecked.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
  // CHECK: a stream that unchecked code created
  cudaStreamDestroy(S);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }
