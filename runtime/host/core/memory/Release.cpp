#include "core/memory/Release.h"

#include "checks/errors/ErrorReports.h"
#include "checks/init/Shadows.h"
#include "checks/order/Submissions.h"
#include "checks/usage/Usage.h"
#include "core/Lifecycle.h"
#include "core/fault/Faults.h"
#include "core/graph/Capture.h"
#include "core/graph/GraphMemory.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Arrays.h"
#include "core/memory/Describe.h"
#include "core/memory/OrderedFrees.h"
#include "core/memory/Quarantine.h"
#include "core/memory/Untracked.h"
#include "report/Sink.h"

#include <cstring>

namespace cucheck {

static bool suits(Deallocator With, const Allocation &A) {
  if (A.IsPooled)
    return With == Deallocator::Free;
  switch (A.Kind) {
  case Memory::Device:
  case Memory::Managed:
    return With == Deallocator::Free && !A.Variable;
  case Memory::Pinned:
    return With == Deallocator::FreeHost;
  case Memory::Registered:
    return With == Deallocator::Unregister;
  case Memory::Imported:
    return With == Deallocator::Close;
  default:
    return false;
  }
}

static std::string rightWayToFree(const Allocation &A) {
  if (A.Kind == Memory::Registered)
    return "call cudaHostUnregister, then release it the way it was allocated";
  if (A.Kind == Memory::Heap)
    return "release it with free or delete, to match its allocation";
  if (const char *Function = deallocatorOf(A); Function && !A.Variable)
    return cat("release it with ", Function);
  return "a variable is not freed; remove the call";
}

Report wrongDeallocator(const Place &At, std::string_view Callee,
                        const Allocation &A, std::string_view Name) {
  Report R(Kind::InvalidFree, At,
           cat(Callee, " cannot release ", nameOf(A, Name), ", which is ",
               kindName(A.Kind)));
  noteHistory(R, A, Name);
  return R.hint(rightWayToFree(A));
}

Report doubleFree(const Place &At, const Allocation &A, std::string_view Name) {
  Report R(Kind::DoubleFree, At,
           cat(nameOf(A, Name), " is freed a second time"));
  noteHistory(R, A, Name);
  if (!std::strcmp(A.Freed.callee(), "cudaDeviceReset"))
    R.hint("cudaDeviceReset frees everything; call it after the last free");
  return R;
}

std::optional<Report> findReleaseMisuse(const ApiCall &C, Deallocator With,
                                        uintptr_t Address,
                                        const Allocation &A) {
  const char *Name = C.argument(0).Name;
  if (!suits(With, A))
    return wrongDeallocator(C.place(), C.callee(), A, Name);
  // Several imported buffers may share one mapping.
  if (Address != A.Base && A.Kind != Memory::Imported) {
    Report R(Kind::InvalidFree, C.place(),
             cat(C.callee(), " is given a pointer ", bytes(Address - A.Base),
                 " into ", nameOf(A), ", not its start"));
    noteHistory(R, A);
    return R.hint("free only the pointer that the allocation returned");
  }
  if (A.isFreed())
    return doubleFree(C.place(), A, Name);
  return std::nullopt;
}

/// Sets \p Freed to the allocation, if it is tracked. False if the call is
/// refused.
static bool checkRelease(const ApiCall &C, Deallocator With, uintptr_t Address,
                         AllocationRef &Freed) {
  StateLock Lock;
  Freed = registry().findConfirmed(Address);
  // The record outlasts each launch's allocations, so the driver is the judge.
  if (Freed && Freed->IsInGraph) {
    if (askDriver(Address))
      Freed->Freed = C.place();
    Freed = nullptr;
  }
  AllocationRef Seen = Freed ? Freed : findArray(Address);
  // Unchecked code may have registered a host object.
  if (!Seen && With != Deallocator::Unregister)
    Seen = findHostObject(Address);
  if (auto Misuse =
          Seen ? findReleaseMisuse(C, With, Address, *Seen) : std::nullopt) {
    emit(*Misuse);
    return false;
  }
  return true;
}

/// For memory that only the driver can judge.
static cudaError_t releaseUntracked(const ApiCall &C, void *Pointer,
                                    RealCall Real) {
  cudaError_t Result = Real();
  if (!Pointer || (Result != cudaErrorInvalidValue &&
                   Result != cudaErrorHostMemoryNotRegistered))
    return C.finish(Result);
  const char *Name = C.argument(0).Name;
  Report R(Kind::InvalidFree, C.place(),
           cat(C.callee(), " is given ", *Name ? inQuotes(Name) : "a pointer",
               ", which is not the start of anything that it can release"));
  R.detail(cat("its value is ", hex(addressOf(Pointer))));
  return C.finishReported(
      Result, R.hint("was the pointer ever set, or has it been freed before?"));
}

/// Waits for the device as a free does. Synchronising the context would not do,
/// because that ruins every stream capture, while a free is legal beside most.
/// False if the program's own free is bound to fail, or no byte is to be had.
static bool waitLikeFree() {
  CUdeviceptr Spare = 0;
  if (RelaxedCapture Relaxed; driver().cuMemAlloc(&Spare, 1) != CUDA_SUCCESS)
    return false;
  uint64_t Latest = latestLaunch();
  if (driver().cuMemFree(Spare) == CUDA_SUCCESS) {
    markFinished(Latest, std::nullopt);
    return true;
  }
  RelaxedCapture Relaxed;
  driver().cuMemFree(Spare);
  return false;
}

/// Whether freeing \p A waits for the current device.
static bool waitsForOwnDevice(const Allocation &A) {
  if (isExiting() || A.Kind == Memory::Registered || A.IsPooled)
    return false;
  StateLock Lock;
  Context *Current = registry().currentContext();
  return Current && Current->Id == A.ContextId;
}

/// Makes the program's own call for \p Freed, which has been marked as freed.
static cudaError_t giveBack(const ApiCall &C, Allocation &Freed,
                            RealCall Real) {
  cudaError_t Result = Real();
  // A capture may forbid the call, or its stream be bad; it can be repeated.
  if (Result != cudaSuccess && Result != cudaErrorCudartUnloading &&
      !killsContext(Result) && !isExiting() &&
      bufferIdAt(Freed.Base) == Freed.BufferId) {
    StateLock Lock;
    registry().revive(Freed);
  }
  return C.finish(Result);
}

cudaError_t release(ApiCall &C, Deallocator With, void *Pointer,
                    RealCall Real) {
  C.begin();
  AllocationRef Freed;
  if (Pointer && !checkRelease(C, With, addressOf(Pointer), Freed))
    return Refused;
  if (Pointer && order::isTracked())
    order::submitFree(C, Freed, std::nullopt);
  if (!Freed)
    return releaseUntracked(C, Pointer, Real);

  // Kernels that are under way must still find the memory in the table.
  bool HasWaited = waitsForOwnDevice(*Freed) && waitLikeFree();
  reportFaults();
  reportUsage(*Freed);
  releaseShadow(*Freed, /*MayWait=*/HasWaited);
  Place At = C.place();
  if (HasWaited && Quarantine::takes(Freed->Size)) {
    quarantine().admit(Freed, At);
    return C.finish(cudaSuccess);
  }
  {
    StateLock Lock;
    Freed->Freed = At;
    if (Freed->Kind == Memory::Registered)
      registry().forget(*Freed);
    else if (Freed->IsPooled && !isExiting())
      orderedFrees().release(Freed, At, std::nullopt);
    else
      registry().markReleased(Freed);
  }
  return giveBack(C, *Freed, Real);
}

cudaError_t releaseAsync(ApiCall &C, void *Pointer, cudaStream_t Stream,
                         RealCall Real) {
  C.begin();
  AllocationRef Freed;
  if (Pointer && !checkRelease(C, Deallocator::Free, addressOf(Pointer), Freed))
    return Refused;
  Stream = C.resolve(Stream);
  if (Pointer && order::isTracked())
    order::submitFree(C, Freed, Stream);
  if (!Freed && isCapturing(Stream))
    return releaseInCapture(C, captureOf(Stream).Graph, Pointer)
               ? C.finish(Real())
               : Refused;
  if (!Freed) {
    // Checked code may be given the address next.
    if (AllocationRef Foreign = askDriver(addressOf(Pointer));
        Foreign && !isExiting()) {
      StateLock Lock;
      orderedFrees().release(Foreign, {}, Stream);
    }
    return C.finish(Real());
  }

  releaseShadow(*Freed, /*MayWait=*/false);
  if (isExiting() || isCapturing(Stream) ||
      (Freed->Kind == Memory::Managed && !Freed->IsPooled)) {
    cudaError_t Result = Real();
    StateLock Lock;
    if (Result == cudaSuccess || isExiting())
      registry().forget(*Freed);
    return C.finish(Result);
  }
  reportUsage(*Freed);
  Place At = C.place();
  {
    StateLock Lock;
    orderedFrees().release(Freed, At, Stream);
  }
  return giveBack(C, *Freed, Real);
}

cudaError_t closeIpcHandle(ApiCall &C, void *Pointer, RealCall Real) {
  C.begin();
  AllocationRef Closed;
  if (Pointer &&
      !checkRelease(C, Deallocator::Close, addressOf(Pointer), Closed))
    return Refused;
  cudaError_t Result = Real();
  // The mapping stays until it has been closed as often as it was opened.
  if (Closed && Result == cudaSuccess &&
      bufferIdAt(Closed->Base) != Closed->BufferId) {
    StateLock Lock;
    Closed->Freed = C.place();
    registry().markReleased(Closed);
  }
  return C.finish(Result);
}

bool interceptHostFree(void *Pointer) {
  // The driver frees memory under locks of its own, so this must not wait.
  std::unique_lock Lock(stateMutex(), std::try_to_lock);
  AllocationRef Found = Lock ? registry().find(addressOf(Pointer)) : nullptr;
  if (!Found || Found->Kind == Memory::Registered || Found->isGivenBack() ||
      !registry().confirm(*Found))
    return false;
  CallStack Stack = captureStack();
  emit(wrongDeallocator({nullptr, &Stack}, "free or delete", *Found, ""));
  return true;
}

} // namespace cucheck
