// Holds a stream back, so that the host is sure to run ahead of it.

#include <atomic>
#include <chrono>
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
    auto Deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    while (!static_cast<Gate *>(Self)->IsOpen) {
      if (std::chrono::steady_clock::now() > Deadline) {
        fputs("the host is waiting for a stream that it holds back\n", stderr);
        _Exit(1);
      }
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

  cudaStream_t Stream;
  std::atomic<bool> IsOpen{false};
};
