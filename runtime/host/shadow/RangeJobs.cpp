#include "shadow/RangeJobs.h"

#include "Modules.h"
#include "launch/Kernels.h"
#include "memory/Registry.h"

#include <algorithm>

using cucheck::abi::shadow::RangeJob;

namespace cucheck {
namespace {

struct RangeKernels {
  uint64_t Generation = 0;
  std::map<uint64_t, CUfunction> ByContext;
};

} // namespace

CUfunction findRangeKernel(const ApiCall &C) {
  RangeKernels &Known = singleton<RangeKernels>();
  std::unique_lock Lock(stateMutex());
  Context *Current = registry().currentContext();
  if (!Current || !Current->isReady())
    return nullptr;
  uint64_t Id = Current->Id;
  if (uint64_t Now = kernelGeneration(); Now != Known.Generation)
    Known = {Now, {}};
  if (auto Found = Known.ByContext.find(Id); Found != Known.ByContext.end())
    return Found->second;
  Lock.unlock();

  RelaxedCapture Relaxed;
  CUfunction Function = nullptr;
  for (const void *Stub : kernelsWithInitCheck()) {
    CUmodule Module = nullptr;
    if (auto Loaded = findKernel(C, Stub);
        Loaded &&
        driver().cuFuncGetModule(&Module, Loaded->Entry) == CUDA_SUCCESS &&
        driver().cuModuleGetFunction(&Function, Module,
                                     abi::shadow::RangeKernel) == CUDA_SUCCESS)
      break;
    Function = nullptr;
  }
  Lock.lock();
  return Known.ByContext[Id] = Function;
}

RangeJob rangeJob(uint32_t What, const Region &Target, const Region &Source) {
  auto RowsOf = [](const Region &R) {
    return RangeJob::Rows{R.Address, R.Pitch, R.Pitch * R.SliceRows};
  };
  return {What,
          RowsOf(Target),
          RowsOf(Source),
          Target.Width,
          Target.Height,
          Target.Depth,
          0};
}

bool launchRangeJob(CUfunction Kernel, RangeJob Job, CUstream Stream) {
  constexpr uint64_t MaxThreads = 256, MaxBlocks = 2048;
  uint64_t Granules =
      (Job.Width / abi::shadow::GranuleBytes + 2) * Job.Height * Job.Depth;
  uint64_t Threads = std::min(Granules, MaxThreads);
  uint64_t Blocks = std::min((Granules + Threads - 1) / Threads, MaxBlocks);
  auto Run = [&](uint64_t Grid, uint64_t Block) {
    void *Parameters[] = {&Job};
    return driver().cuLaunchKernel(Kernel, Grid, 1, 1, Block, 1, 1, 0, Stream,
                                   Parameters, nullptr) == CUDA_SUCCESS;
  };
  if (Job.What != RangeJob::Examine)
    return Run(Blocks, Threads);
  // A few rounds in one block take less time than a second launch.
  constexpr uint64_t MaxRounds = 4;
  if (Blocks <= MaxRounds)
    return Run(1, Threads);
  if (!Run(Blocks, Threads))
    return false;
  Job.What = RangeJob::Conclude;
  return Run(1, 1);
}

} // namespace cucheck
