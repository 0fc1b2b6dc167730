#include "core/launch/Residency.h"

#include "core/Operation.h"
#include "core/memory/Registry.h"

namespace cucheck {

int residentBlocks(CUfunction Function, int Threads, size_t SharedBytes) {
  int Blocks = 0;
  if (Function)
    driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, Function,
                                                         Threads, SharedBytes);
  return Blocks;
}

static int threadsPerBlock(const Launch &L) {
  return static_cast<int>(L.Block.x * L.Block.y * L.Block.z);
}

/// How many blocks each multiprocessor must hold for all to run at once.
static int64_t blocksNeeded(const Launch &L, CUdevice Device) {
  int64_t Units = std::max(
      deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, Device), 1);
  return (int64_t{L.Grid.x} * L.Grid.y * L.Grid.z + Units - 1) / Units;
}

bool keepsResidency(const Launch &L, const Clone &T, bool IsCooperative,
                    CUdevice Device) {
  const Kernel &Code = *L.Code;
  auto Resident = [&](CUfunction Function) {
    return residentBlocks(Function, threadsPerBlock(L), L.SharedBytes);
  };
  if (IsCooperative)
    return blocksNeeded(L, Device) <= Resident(T.Function);
  if (Code.has(abi::KernelInfo::Waits)) {
    int64_t Needed = blocksNeeded(L, Device);
    int Most = Resident(Code.Entry);
    // A grid that never fitted cannot count on all its blocks running. One that
    // did must leave as much room again, for another kernel that it may wait
    // for.
    return Needed > Most ||
           Resident(T.Function) >= std::min<int64_t>(2 * Needed, Most);
  }
  if (!Code.WasSizedByOccupancy || &T == &Code.Fast || !Code.Fast.Function)
    return true;
  int Fast = Resident(Code.Fast.Function);
  int Told = Resident(Code.Entry);
  return Resident(T.Function) >= (Fast ? std::min(Fast, Told) : Told);
}

bool fitsOnlyUnchecked(const Launch &L, CUdevice Device) {
  constexpr int WarpSize = 32;
  const Kernel &Code = *L.Code;
  // A program that has asked for the limit may count on being held to it.
  if (Code.has(abi::KernelInfo::Waits | abi::KernelInfo::HasOpenStack) ||
      Code.WasSizedByOccupancy)
    return false;
  int Threads = threadsPerBlock(L);
  int64_t Needed = blocksNeeded(L, Device);
  int Fitting = residentBlocks(Code.Entry, Threads, L.SharedBytes);
  // Blocks of one warp are limited by their shared memory, not by registers.
  return Fitting && Needed > Fitting &&
         Needed <= residentBlocks(Code.Entry, WarpSize, L.SharedBytes) &&
         Needed * ((Threads + WarpSize - 1) / WarpSize) * WarpSize <=
             deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                             Device);
}

// The answer must hold for whichever version of the kernel a launch runs.
void op::perform(ApiCall &C, QueryOccupancy &Op) {
  auto K = C.run() ? findKernel(C, Op.Stub) : nullptr;
  // A kernel that waits is held to few registers, and can keep its own answer.
  if (!K || K->has(abi::KernelInfo::Waits))
    return;
  const Clone &Usual = K->Fast.Function ? K->Fast : K->General;
  if (int Fewer = residentBlocks(Usual.Function, Op.Threads, Op.SharedBytes))
    *Op.Blocks = std::min(*Op.Blocks, Fewer);
  StateLock Lock;
  K->WasSizedByOccupancy = true;
}

} // namespace cucheck
