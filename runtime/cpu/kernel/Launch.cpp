#include "kernel/Launch.h"

#include "device/Streams.h"
#include "kernel/Block.h"

namespace cucheck::cpu {

static uint64_t volume(dim3 Size) { return uint64_t{Size.x} * Size.y * Size.z; }

static bool fits(dim3 Size, dim3 Most) {
  return Size.x - 1 < Most.x && Size.y - 1 < Most.y && Size.z - 1 < Most.z;
}

Work prepareLaunch(const Function &F, dim3 GridSize, dim3 BlockSize,
                   void **Arguments, size_t SharedBytes) {
  const Kernel &Code = *F.Code;
  require(
      fits(GridSize, {MaxGridWidth, MaxGridHeight, MaxGridHeight}) &&
          fits(BlockSize, {MaxBlockThreads, MaxBlockThreads, MaxBlockDepth}) &&
          volume(BlockSize) <= MaxBlockThreads,
      cudaErrorInvalidConfiguration);
  require(volume(BlockSize) <= F.maxThreads() &&
          SharedBytes <= static_cast<size_t>(F.MaxDynamicSharedBytes) &&
          Code.LocalBytes <= MaxLocalBytes &&
          (Arguments || !Code.NumParameters));

  auto Request = std::make_shared<LaunchRequest>(LaunchRequest{
      &Code, GridSize, BlockSize, static_cast<uint32_t>(SharedBytes), &F});
  for (uint32_t I = 0; I < Code.NumParameters; ++I) {
    auto [Offset, Size] = Code.Parameters[I];
    Request->Parameters.resize(Offset + Size);
    std::copy_n(static_cast<const char *>(Arguments[I]), Size,
                Request->Parameters.begin() + Offset);
  }
  for (uint32_t I = 0; I < Code.NumParameters; ++I)
    Request->Arguments.push_back(Request->Parameters.data() +
                                 Code.Parameters[I].Offset);
  return {Work::Kernel,
          [Request] { return std::make_shared<Grid>(Request)->run(); },
          Request};
}

void launch(const Function &F, dim3 GridSize, dim3 BlockSize, void **Arguments,
            size_t SharedBytes, cudaStream_t Stream) {
  streams().submit(
      Stream, prepareLaunch(F, GridSize, BlockSize, Arguments, SharedBytes));
}

Grid::Grid(std::shared_ptr<const LaunchRequest> Launched)
    : Request(std::move(Launched)), NumBlocks(volume(Request->Grid)) {}

void Grid::addWorker() {
  runInBackground([Self = shared_from_this()] { Self->work(); });
}

void Grid::work() {
  auto HasWork = [&] { return NextBlock < NumBlocks && !queue().firstError(); };
  std::unique_lock Lock(Mutex);
  if (!HasWork())
    return;
  ++NumWorkers;
  Lock.unlock();
  {
    Block Runner(*this);
    // A worker takes a batch of neighbouring blocks, which share cache lines.
    // In a small grid it takes one, since those blocks may wait for each other.
    uint64_t Batch = std::clamp<uint64_t>(NumBlocks / 1024, 1, 64);
    while (HasWork())
      for (uint64_t Next = NextBlock.fetch_add(Batch),
                    End = std::min(Next + Batch, NumBlocks);
           Next < End && !queue().firstError(); ++Next)
        Runner.run(Next);
  }
  Lock.lock();
  if (!--NumWorkers)
    Finished.notify_all();
}

cudaError_t Grid::run() {
  for (uint64_t I = 1; I < std::min(options().Threads, NumBlocks); ++I)
    addWorker();
  work();
  std::unique_lock Lock(Mutex);
  Finished.wait(Lock, [&] { return !NumWorkers; });
  // A worker that comes late must find nothing to do, even after a reset.
  NextBlock = NumBlocks;
  return queue().firstError();
}

bool Grid::widen(Clock::duration Patience) {
  std::lock_guard Lock(Mutex);
  uint64_t Next = NextBlock;
  if (Next >= NumBlocks || !Workspace::hasSpare())
    return false;
  Clock::time_point Now = Clock::now();
  if (std::exchange(SeenBlock, Next) != Next) {
    SeenAt = Now;
  } else if (Now - SeenAt >= Patience) {
    SeenAt = Now;
    addWorker();
  }
  return true;
}

} // namespace cucheck::cpu
