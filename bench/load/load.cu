// Times CUDA calls while many allocations are live.
//
//   load LIVE CALLS THREADS
//
// Prints the nanoseconds that each kind of call takes, by the wall clock and in
// processor time, and the peak of host memory in MiB.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <sys/resource.h>
#include <thread>
#include <vector>

constexpr size_t BlockBytes = 64;

__global__ void touch(int *Block) { *Block = 1; }

static void check(cudaError_t Result) {
  if (Result == cudaSuccess)
    return;
  std::fprintf(stderr, "load: %s\n", cudaGetErrorString(Result));
  std::_Exit(1);
}

/// Shares \p Calls calls of \p Step among \p Threads threads.
template <typename Work>
static void measure(const char *Name, long Calls, long Threads, Work Step) {
  auto Start = std::chrono::steady_clock::now();
  std::clock_t Spent = std::clock();
  std::vector<std::thread> Workers;
  for (long First = 0; First < Threads; ++First)
    Workers.emplace_back([=] {
      std::minstd_rand Random(First + 1);
      for (long I = First; I < Calls; I += Threads)
        Step(Random());
    });
  for (std::thread &Worker : Workers)
    Worker.join();
  check(cudaDeviceSynchronize());
  std::chrono::duration<double, std::nano> Taken =
      std::chrono::steady_clock::now() - Start;
  std::printf("%s %.0f %.0f\n", Name, Taken.count() / Calls,
              1e9 * (std::clock() - Spent) / CLOCKS_PER_SEC / Calls);
}

int main(int Count, char **Words) {
  auto Number = [&](int I) { return Count == 4 ? std::atol(Words[I]) : 0; };
  long Live = Number(1), Calls = Number(2), Threads = Number(3);
  if (Live < 1 || Calls < 1 || Threads < 1) {
    std::fputs("usage: load LIVE CALLS THREADS, each at least 1\n", stderr);
    return 2;
  }

  std::vector<int *> Blocks(Live);
  for (int *&Block : Blocks)
    check(cudaMalloc(&Block, BlockBytes));
  auto Launch = [&](size_t Any) {
    touch<<<1, 1>>>(Blocks[Any % Live]);
    // Wait now and then, or the launch queue would grow and count as memory.
    check(Any % 1021 ? cudaGetLastError() : cudaDeviceSynchronize());
  };
  Launch(0);

  measure("cycle", Calls, Threads, [](size_t) {
    void *Block = nullptr;
    check(cudaMalloc(&Block, BlockBytes));
    check(cudaFree(Block));
  });
  measure("copy", Calls, Threads, [&](size_t Any) {
    char Host[BlockBytes] = {};
    check(cudaMemcpy(Blocks[Any % Live], Host, sizeof(Host),
                     cudaMemcpyHostToDevice));
  });
  measure("launch", Calls, Threads, Launch);

  for (int *Block : Blocks)
    check(cudaFree(Block));
  rusage Usage{};
  getrusage(RUSAGE_SELF, &Usage);
  std::printf("peak %ld\n", Usage.ru_maxrss >> 10);
}
