// Carries out frees.

#include "core/ErrorCodes.h"
#include "core/Events.h"
#include "core/Lifecycle.h"
#include "core/Operation.h"
#include "core/fault/Faults.h"
#include "core/graph/GraphMemory.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Untracked.h"

namespace cucheck {

void op::lookUp(ApiCall &C, Free &Op) {
  C.begin();
  uintptr_t Address = addressOf(Op.Pointer);
  if (Op.Pointer) {
    StateLock Lock;
    Op.Tracked = registry().findConfirmed(Address);
    // A graph's record outlasts the allocations of each launch, so only the
    // driver can tell whether this one is live.
    if (Op.Tracked && Op.Tracked->IsInGraph) {
      if (askDriver(Address))
        Op.Tracked->Freed = C.place();
      Op.Tracked = nullptr;
    }
    Op.Object =
        Op.Tracked ? Op.Tracked : registry().Arrays.findLive(Op.Pointer);
    // Unchecked code may have registered a host object.
    if (!Op.Object && Op.With != Deallocator::Unregister)
      Op.Object = findHostObject(Address);
  }
  if (!Op.Stream)
    return;
  Op.Stream = C.resolve(*Op.Stream);
  Op.IsCaptured = isCapturing(*Op.Stream);
  if (Op.IsCaptured && !Op.Object) {
    cudaGraph_t Into = captureOf(*Op.Stream).Graph;
    StateLock Lock;
    Op.Object = findOwnAllocation(Into, Address);
  }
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
static void giveBack(ApiCall &C, Allocation &Freed) {
  // A capture may forbid the call, or its stream be bad; it can be repeated.
  if (!C.run() && C.Result != cudaErrorCudartUnloading &&
      !killsContext(C.Result) && !isExiting() &&
      bufferIdAt(Freed.Base) == Freed.BufferId) {
    StateLock Lock;
    registry().revive(Freed);
  }
}

static void freeNow(ApiCall &C, const AllocationRef &Freed) {
  // Kernels that are under way must still find the memory in the table.
  bool HasWaited = waitsForOwnDevice(*Freed) && waitLikeFree();
  reportFaults();
  events::allocationEnds(*Freed, HasWaited);
  Place At = C.place();
  if (HasWaited && Quarantine::takes(Freed->Size))
    return quarantine().admit(Freed, At);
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
  giveBack(C, *Freed);
}

static void freeInStream(ApiCall &C, const op::Free &Op) {
  Allocation &Freed = *Op.Tracked;
  if (isExiting() || Op.IsCaptured ||
      (Freed.Kind == Memory::Managed && !Freed.IsPooled)) {
    C.run();
    StateLock Lock;
    if (C.succeeded() || isExiting())
      registry().forget(Freed);
    return;
  }
  events::allocationEnds(Freed, /*DeviceIsIdle=*/false);
  Place At = C.place();
  {
    StateLock Lock;
    orderedFrees().release(Op.Tracked, At, Op.Stream);
  }
  giveBack(C, Freed);
}

static void closeImport(ApiCall &C, const AllocationRef &Closed) {
  // The mapping stays until it has been closed as often as it was opened.
  if (C.run() && bufferIdAt(Closed->Base) != Closed->BufferId) {
    StateLock Lock;
    Closed->Freed = C.place();
    registry().markReleased(Closed);
  }
}

static void freeUntracked(ApiCall &C, const op::Free &Op) {
  if (Op.IsCaptured && Op.Object) {
    // It is an allocation of the same graph's.
    StateLock Lock;
    Op.Object->State = Life::Released;
    Op.Object->Freed = C.place();
  } else if (Op.Stream && !Op.IsCaptured) {
    // Checked code may be given the address next.
    if (AllocationRef Foreign = askDriver(addressOf(Op.Pointer));
        Foreign && !isExiting()) {
      StateLock Lock;
      orderedFrees().release(Foreign, {}, Op.Stream);
    }
  }
  C.run();
}

void op::perform(ApiCall &C, Free &Op) {
  if (!Op.Tracked)
    freeUntracked(C, Op);
  else if (Op.Stream)
    freeInStream(C, Op);
  else if (Op.With == Deallocator::Close)
    closeImport(C, Op.Tracked);
  else
    freeNow(C, Op.Tracked);
}

} // namespace cucheck
