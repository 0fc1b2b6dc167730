#include "shadow/Shadows.h"

#include "Modules.h"
#include "api/CopyChecks.h"
#include "launch/Faults.h"
#include "launch/LaunchLog.h"
#include "memory/Registry.h"
#include "order/Submissions.h"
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

/// A kernel that fills the device may be waiting for what is in \p Stream, and
/// a job ahead of that would never get to run. The default stream waits anyway.
static bool mayBeStarved(cudaStream_t Stream, const Context &Current) {
  return Stream && Stream != cudaStreamLegacy &&
         isBusyElsewhere(
             Stream, deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                     Current.Device)) &&
         order::mayHaveWaiters();
}

/// A pool may be another device's, or the host's.
static bool isOnOwnDevice(const Allocation &A, const Context &Current) {
  unsigned Type = 0;
  int Device = -1;
  CUpointer_attribute Questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                     CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void *Answers[] = {&Type, &Device};
  driver().cuPointerGetAttributes(std::size(Questions), Questions, Answers,
                                  A.Base);
  return Type == CU_MEMORYTYPE_DEVICE && Device == Current.Device;
}

static bool canFill(const Allocation &A, const Context &Current) {
  // The host cannot fill memory in stream order.
  if (A.IsPooled)
    return A.isDeviceOnly() && isOnOwnDevice(A, Current);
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
  if (!Current || !New || New->isFreed() || !canFill(*New, *Current) ||
      (Stream && mayBeStarved(*Stream, *Current)))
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

static bool hasShadow(const CopySide &Side, const Context &Current) {
  if (Side.Form != CopyEnd::Form::Pointer || !Side.Object)
    return false;
  // The side's own object may be a slice.
  const AllocationRef &Whole = registry().find(Side.Bytes.Address);
  return Whole && Whole->HasShadow && Whole->ContextId == Current.Id &&
         holds(Whole->Base, Whole->Size, Side.Bytes.Address, Side.Span);
}

void shadowCopy(const ApiCall &C, const CopyRequest &Request,
                cudaStream_t Stream, bool Blocks) {
  if (!hasInitCheck() || Request.isEmpty())
    return;
  Transfer T(C, Request, nullptr);
  std::unique_lock Lock(stateMutex());
  Context *Current = registry().currentContext();
  // A copy that is not followed is like one by unchecked code.
  if (!Current || mayBeStarved(Stream, *Current))
    return;
  // The host writes to pinned memory unseen, and reading it is slow.
  bool IsSourceKnown =
      hasShadow(T.From, *Current) && T.From.Object->Kind != Memory::Pinned;
  bool IsTargetKnown = hasShadow(T.To, *Current);
  bool IsDownload = IsSourceKnown && T.To.Form == CopyEnd::Form::Pointer &&
                    !T.To.isOnDevice() &&
                    !(T.To.Object && T.To.Object->Kind == Memory::Managed);
  if (!IsTargetKnown && !IsDownload)
    return;
  Lock.unlock();
  CUfunction Kernel = findRangeKernel(C);
  if (!Kernel)
    return;
  Lock.lock();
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
  if (Watch < 0)
    return;
  if (!launchRangeJob(Kernel, Examination, Stream)) {
    Current->Mail->TailWritten[Watch] = RangeJob::SomethingWritten;
  } else if (Blocks) {
    RelaxedCapture Relaxed;
    driver().cuStreamSynchronize(Stream);
    reportFaults();
  }
}

bool giveUpShadows(size_t Size) {
  // What the driver rounds up to, and keeps for itself.
  constexpr size_t Slack = 64 << 20;
  std::unique_lock Lock(stateMutex());
  Context *Current = registry().currentContext();
  size_t Free = 0, Total = 0;
  // The shortage may be a pool's or the host's, or too great to mend.
  if (!Current || !Current->shadow().bytes() ||
      driver().cuMemGetInfo(&Free, &Total) != CUDA_SUCCESS ||
      Size > Free + Current->shadow().bytes() || (Size && Size + Slack < Free))
    return false;
  RelaxedCapture Relaxed;
  std::vector<CUdeviceptr> Unused = Current->shadow().retireIdlePages(0);
  if (Unused.empty()) {
    Unused = Current->shadow().retireAll();
    announce("the program needs the memory of the init and race checks; from "
             "here on, kernels have only the memory checks");
  }
  Lock.unlock();
  // Kernels that are under way go on using it, and a free waits for them.
  freeAll(Unused);
  return true;
}

} // namespace cucheck
