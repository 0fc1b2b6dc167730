// Reports host code that dereferences device memory, or freed CUDA memory.

#include "checks/bounds/Bounds.h"
#include "core/fault/Faults.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"
#include "report/Sink.h"

namespace cucheck {

static const char *verbOf([[maybe_unused]] const ucontext_t *Machine) {
#ifdef __x86_64__
  constexpr greg_t WriteBit = 2;
  return Machine->uc_mcontext.gregs[REG_ERR] & WriteBit ? "writes" : "reads";
#else
  return "accesses";
#endif
}

static Report explain(uintptr_t Address, const Allocation &A,
                      const ucontext_t *Machine) {
  CallStack Stack = captureStack();
  Place At{nullptr, &Stack};
  if (!A.isDeviceOnly())
    return useAfterFree(At, cat("host code ", verbOf(Machine)), A, "");
  Report R(Kind::DevicePointerOnHost, At,
           cat("host code ", verbOf(Machine), " ", nameOf(A),
               *A.Name ? ", which is in the GPU's memory" : ""));
  size_t Offset = Address - A.Base;
  R.detail(cat(describeSize(A, "", A.Element), "; this is ",
               A.Element.Size ? cat("element ", Offset / A.Element.Size)
                              : cat("byte ", Offset)));
  noteHistory(R, A);
  return R.hint(
      "only kernels can dereference it; cudaMemcpy the data to or from "
      "a host buffer and use that, or allocate with cudaMallocManaged");
}

void BoundsCheck::signalArrives(const Delivery &Event) {
  if (Event.Signal != SIGSEGV || !Event.Fault)
    return;
  uintptr_t Address = addressOf(Event.Fault->si_addr);
  std::unique_lock Lock(stateMutex(), std::chrono::seconds(2));
  if (!Lock)
    return;
  AllocationRef Hit = registry().find(Address);
  // Device memory is mapped on the host, with no rights.
  if (!Hit && Event.Fault->si_code == SEGV_ACCERR)
    Hit = askDriver(Address);
  if (Hit && (Hit->isDeviceOnly() || Hit->isFreed()) &&
      (Hit->Foreign || registry().confirm(*Hit))) {
    reportFaults();
    Report R = explain(Address, *Hit, Event.Machine);
    R.IsFatal = true;
    emit(R);
    closeSink();
  }
}

} // namespace cucheck
