// The runtime's own calls do not spoil a capture that the program's leave alone.
// RUN: %clang -c -I%cuda_include %S/Inputs/Allocator.cpp -o %t.o
// RUN: %cucheck --cucheck=none -O1 %s %t.o -o %t.plain
// RUN: %silent timeout 20 %t.plain
// RUN: %cucheck -O1 %s %t.o -o %t
// RUN: %silent timeout 20 %t
// RUN: %silent timeout 20 env CUCHECK_OPTIONS=quarantine_size_mb=1 %t
// RUN: %fails timeout 20 %t stale | %only_these
// RUN: %cucheck --cucheck=all -O1 %s %t.o -o %t.all
// RUN: %silent timeout 20 %t.all

#include "Inputs/Scenario.h"

#include "Inputs/Allocator.h"

#include <thread>

__global__ void add(int *Sum, int Value) { *Sum += Value; }

__device__ __noinline__ int depth(int Left) { return Left ? 1 + depth(Left - 1) % 1000 : 0; }
__global__ void recurse(int *Out, int Left) { *Out = depth(Left); }

/// Allocates, launches, copies and frees, apart from the captured stream.
void workApart() {
  cudaStream_t Own;
  OK(cudaStreamCreateWithFlags(&Own, cudaStreamNonBlocking));
  int *Device = onDevice<int>(200000), *Pinned, *Managed, *Pooled;
  OK(cudaMallocHost(&Pinned, 4));
  OK(cudaMallocManaged(&Managed, 4));
  OK(cudaMallocAsync(&Pooled, 4, Own));
  recurse<<<1, 1, 0, Own>>>(Pooled, 5);
  add<<<1, 1, 0, Own>>>(Pooled, 1);
  OK(cudaMemcpyAsync(Device, Pooled, 4, Across, Own));
  OK(cudaMemcpyAsync(Pinned, Device, 4, Down, Own));
  OK(cudaFreeAsync(Pooled, Own));
  OK(cudaStreamSynchronize(Own));
  EXPECT(*Pinned == 6);
  OK(cudaFree(Device));
  OK(cudaFree(Managed));
  OK(cudaFreeHost(Pinned));
  OK(cudaFree(onDevice<char>(300 << 20)));
  size_t Free, Total;
  OK(cudaMemGetInfo(&Free, &Total));
  OK(cudaStreamDestroy(Own));
}

template <typename Callable>
void besideCapture(cudaStream_t Stream, cudaStreamCaptureMode Mode, Callable Work) {
  int *Sum = onDevice<int>(1), Result = 0;
  OK(cudaMemsetAsync(Sum, 0, 4, Stream));
  OK(libraryBeginCapture(Stream, Mode));
  add<<<1, 1, 0, Stream>>>(Sum, 3);
  Work();
  add<<<1, 1, 0, Stream>>>(Sum, 4);
  cudaGraphExec_t Exec;
  OK(libraryEndCapture(Stream, &Exec));
  replayAndDestroy(Exec, Stream);
  OK(cudaMemcpy(&Result, Sum, 4, Down));
  EXPECT(Result == 7);
  OK(cudaFree(Sum));
}

/// These ruin the capture, checked or not.
void forbidden(cudaStream_t Stream) {
  cudaGraph_t Graph;
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeRelaxed));
  EXPECT(cudaDeviceSynchronize() == cudaErrorStreamCaptureUnsupported);
  EXPECT(cudaStreamEndCapture(Stream, &Graph) == cudaErrorStreamCaptureInvalidated);

  int *Kept = onDevice<int>(1);
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  EXPECT(cudaFree(Kept) == cudaErrorStreamCaptureUnsupported);
  EXPECT(cudaStreamEndCapture(Stream, &Graph) == cudaErrorStreamCaptureInvalidated);
  OK(cudaMemset(Kept, 0, 4));
  OK(cudaFree(Kept));
  cudaGetLastError();
}

int main(int argc, char **argv) {
  for (unsigned Flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
    cudaStream_t Stream;
    OK(cudaStreamCreateWithFlags(&Stream, Flags));
    besideCapture(Stream, cudaStreamCaptureModeRelaxed, workApart);
    besideCapture(Stream, cudaStreamCaptureModeThreadLocal, [] { std::thread(workApart).join(); });
    besideCapture(Stream, cudaStreamCaptureModeGlobal, [] {
      cudaStreamCaptureMode Mode = cudaStreamCaptureModeRelaxed;
      OK(cudaThreadExchangeStreamCaptureMode(&Mode));
      workApart();
      OK(cudaThreadExchangeStreamCaptureMode(&Mode));
    });
    // Launches and copies are legal even beside a global capture.
    cudaStream_t Own;
    OK(cudaStreamCreateWithFlags(&Own, cudaStreamNonBlocking));
    int *Pair = onDevice<int>(2);
    besideCapture(Stream, cudaStreamCaptureModeGlobal, [&] {
      std::thread([&] {
        recurse<<<1, 1, 0, Own>>>(Pair, 5);
        OK(cudaMemcpyAsync(Pair + 1, Pair, 4, Across, Own));
        add<<<1, 1, 0, Own>>>(Pair + 1, 1);
      }).join();
    });
    OK(cudaStreamDestroy(Own));
    OK(cudaFree(Pair));
    forbidden(Stream);
    if (SCENARIO("stale"))
      besideCapture(Stream, cudaStreamCaptureModeRelaxed, [&] {
        int *Old = onDevice<int>(1);
        OK(cudaFree(Old));
        add<<<1, 1, 0, Stream>>>(hide(Old), 1);
        // CHECK: error: {{.*}} after it was freed [cucheck-use-after-free]
      });
    OK(cudaStreamDestroy(Stream));
  }
}
