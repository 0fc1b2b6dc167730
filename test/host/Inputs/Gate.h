// Holds a stream back, so that the host is sure to run ahead of it.

#include <atomic>
#include <cuda_runtime.h>
#include <thread>

class Gate {
public:
  explicit Gate(cudaStream_t Stream) : Stream(Stream) { OK(cudaLaunchHostFunc(Stream, wait, this)); }

  /// Lets the stream go on, and waits for it.
  cudaError_t open() {
    IsOpen = true;
    return cudaStreamSynchronize(Stream);
  }

private:
  static void wait(void *Self) {
    while (!static_cast<Gate *>(Self)->IsOpen)
      std::this_thread::yield();
  }

  cudaStream_t Stream;
  std::atomic<bool> IsOpen{false};
};
