#include "shadow/Shadows.h"

#include "Modules.h"
#include "api/CopyChecks.h"
#include "launch/Faults.h"
#include "memory/Registry.h"
#include "report/Sink.h"
#include "shadow/DeviceShadow.h"
#include "shadow/Downloads.h"
#include "shadow/RangeJobs.h"

#include <cstring>

using cucheck::abi::shadow::RangeJob;

namespace cucheck {

/// Filling memory that the host can reach makes all of it resident.
static constexpr size_t MaxHostFill = 256 << 20;
static constexpr size_t KeptIdlePages = 16;

static void freeAll(const std::vector<CUdeviceptr> &Unused) {
  for (CUdeviceptr Address : Unused)
    driver().cuMemFree(Address);
}

/// Where unchecked code has written, only two unwritten words in a row count.
/// A word of the padding makes that hold of the last element too.
static size_t markedBytes(const Allocation &A) {
  constexpr size_t Word = 4;
  bool HasRoom = A.OwnsTail && A.Size % Word == 0 &&
                 A.Size % abi::TableRecord::TailAlignment != 0;
  return A.Size + (HasRoom ? Word : 0);
}

static bool canFill(const Allocation &A, const Context &Current) {
  if (A.Kind == Memory::Managed &&
      !deviceAttribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
                       Current.Device))
    return false;
  return A.isDeviceOnly() || A.Size <= MaxHostFill;
}

static void fillFromHost(const Region &Bytes) {
  auto *Start = reinterpret_cast<char *>(Bytes.Address);
  constexpr uint32_t Word = abi::shadow::Pattern;
  std::fill_n(reinterpret_cast<uint32_t *>(Start), Bytes.Width / 4, Word);
  std::memcpy(Start + Bytes.Width / 4 * 4, &Word, Bytes.Width % 4);
}

void shadowAllocation(const ApiCall &C, const void *Address,
                      std::optional<cudaStream_t> Stream) {
  CUfunction Kernel = hasInitCheck() ? findRangeKernel(C) : nullptr;
  if (!Kernel)
    return;
  RelaxedCapture Relaxed;
  std::unique_lock Lock(stateMutex());
  Context *Current = registry().currentContext();
  AllocationRef New = registry().find(addressOf(Address));
  if (!Current || !New || New->isFreed() || !canFill(*New, *Current))
    return;
  New->HasShadow = Current->shadow().cover(*New);
  if (!New->HasShadow)
    return announce("the device has no room for the shadow of an allocation; "
                    "it counts as written");
  CUstream Own = Current->Stream;
  Lock.unlock();

  Region Bytes{New->Base, markedBytes(*New)};
  if (!New->isDeviceOnly())
    fillFromHost(Bytes);
  launchRangeJob(
      Kernel,
      rangeJob(New->isDeviceOnly() ? RangeJob::Fill : RangeJob::Mark, Bytes),
      Stream.value_or(Own));
  if (!Stream)
    driver().cuStreamSynchronize(Own);
}

void releaseShadow(Allocation &A, bool MayWait) {
  if (!hasInitCheck())
    return;
  std::unique_lock Lock(stateMutex());
  Context *Owner = registry().findContext(A.ContextId);
  if (!Owner || !std::exchange(A.HasShadow, false))
    return;
  Owner->shadow().uncover(A);
  if (!MayWait || Owner != registry().currentContext())
    return;
  RelaxedCapture Relaxed;
  std::vector<CUdeviceptr> Unused =
      Owner->shadow().retireIdlePages(KeptIdlePages);
  Lock.unlock();
  freeAll(Unused);
}

static bool hasShadow(const CopySide &Side, Context &Current) {
  return Side.Form == CopyEnd::Form::Pointer && Side.Object &&
         !Side.Object->Foreign && !Side.Object->isHostOnly() &&
         !Side.Object->isFreed() &&
         holds(Side.Object->Base, Side.Object->Size, Side.Bytes.Address,
               Side.Span) &&
         Current.shadow().covers(Side.Bytes.Address);
}

void shadowCopy(const ApiCall &C, const CopyRequest &Request,
                cudaStream_t Stream, bool Blocks) {
  CUfunction Kernel =
      hasInitCheck() && !Request.isEmpty() ? findRangeKernel(C) : nullptr;
  if (!Kernel)
    return;
  Transfer T(C, Request, nullptr);
  std::unique_lock Lock(stateMutex());
  Context *Current = registry().currentContext();
  if (!Current)
    return;
  // The host writes to pinned memory unseen, and reading it is slow.
  bool IsSourceKnown =
      hasShadow(T.From, *Current) && T.From.Object->Kind != Memory::Pinned;
  bool IsTargetKnown = hasShadow(T.To, *Current);
  bool IsDownload = IsSourceKnown && T.To.Form == CopyEnd::Form::Pointer &&
                    !T.To.isOnDevice() &&
                    !(T.To.Object && T.To.Object->Kind == Memory::Managed);
  RangeJob Examination = rangeJob(RangeJob::Examine, T.From.Bytes);
  int Watch = IsDownload ? watchDownload(C, T.From, *Current) : -1;
  Examination.Watch = Watch;
  Lock.unlock();

  // A launch can wait for room in the stream's queue.
  if (IsTargetKnown)
    launchRangeJob(Kernel,
                   rangeJob(IsSourceKnown && !IsDownload ? RangeJob::Copy
                                                         : RangeJob::Clear,
                            T.To.Bytes, T.From.Bytes),
                   Stream);
  if (Watch >= 0 && launchRangeJob(Kernel, Examination, Stream) && Blocks) {
    driver().cuStreamSynchronize(Stream);
    reportFaults();
  }
}

bool giveUpShadows(size_t Size) {
  std::unique_lock Lock(stateMutex());
  Context *Current = registry().currentContext();
  size_t Free = 0, Total = 0;
  if (!Current || !Current->shadow().bytes() ||
      driver().cuMemGetInfo(&Free, &Total) != CUDA_SUCCESS ||
      Size > Free + Current->shadow().bytes())
    return false;
  Lock.unlock();
  // A running block gives its state back through what is about to be freed.
  RelaxedCapture Relaxed;
  driver().cuCtxSynchronize();
  Lock.lock();
  std::vector<CUdeviceptr> Unused = Current->shadow().retireIdlePages(0);
  if (Unused.empty()) {
    Unused = Current->shadow().retireAll();
    announce("the program needs the memory of the init and race checks; from "
             "here on, kernels have only the memory checks");
  }
  Lock.unlock();
  freeAll(Unused);
  return true;
}

} // namespace cucheck
