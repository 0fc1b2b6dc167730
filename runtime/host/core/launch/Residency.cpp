// How many blocks of a launch run at once. Checks cost registers, so a clone
// may fit fewer than the program counts on. Blocks that wait for each other
// would then hang.

#include "core/Operation.h"

namespace cucheck {

/// How many blocks each multiprocessor must hold for all to run at once.
static int64_t blocksNeeded(const Launch &L, CUdevice Device) {
  int64_t Units = std::max(
      deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, Device), 1);
  return (static_cast<int64_t>(volume(L.Grid)) + Units - 1) / Units;
}

bool keepsResidency(const Launch &L, const Clone &T, bool IsCooperative,
                    CUdevice Device) {
  const Kernel &Code = *L.Code;
  auto Resident = [&](CUfunction Function) {
    return residentBlocks(Function, static_cast<int>(volume(L.Block)),
                          L.SharedBytes);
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
  int Threads = static_cast<int>(volume(L.Block));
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
