#include "checks/bounds/HostFaults.h"

#include "checks/errors/Failures.h"
#include "core/fault/Faults.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"
#include "report/Sink.h"
#include "support/Options.h"
#include "support/Reentry.h"
#include "support/Signals.h"

#include <pthread.h>
#include <unistd.h>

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
  if (!A.isDeviceOnly()) {
    Report R(Kind::UseAfterFree, At,
             cat("host code ", verbOf(Machine), " ", nameOf(A),
                 " after it was freed"));
    noteHistory(R, A);
    return R;
  }
  Report R(Kind::DevicePointerOnHost, At,
           cat("host code ", verbOf(Machine), " ", nameOf(A),
               ", which is in the GPU's memory"));
  size_t Offset = Address - A.Base;
  R.detail(cat(nameOf(A), " holds ", extent(A.Size, A.Element), "; this is ",
               A.Element.Size ? cat("element ", Offset / A.Element.Size)
                              : cat("byte ", Offset)));
  noteHistory(R, A);
  return R.hint(
      "only kernels can dereference it; cudaMemcpy the data to or from "
      "a host buffer and use that, or allocate with cudaMallocManaged");
}

static void reportDeviceAccess(const Delivery &Event) {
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

void reportBeforeSuddenEnd() {
  if (!hasIgnoredFailures())
    return;
  reportIgnoredFailures();
  if (hadErrors())
    closeSink();
}

/// The signal may have come inside malloc, say, where a report would wait for
/// ever. The process must end all the same.
static void limitTimeLeft() {
  constexpr unsigned Seconds = 30;
  sigset_t Alarm;
  sigemptyset(&Alarm);
  sigaddset(&Alarm, SIGALRM);
  signal(SIGALRM, SIG_DFL);
  alarm(Seconds);
  pthread_sigmask(SIG_UNBLOCK, &Alarm, nullptr);
}

static void onSignal(const Delivery &Event) {
  RuntimeScope Scope;
  if (Event.Signal == SIGSEGV && Event.Fault) {
    reportDeviceAccess(Event);
    if (Event.Fault->si_code == SEGV_MAPERR)
      reportIfNeverAllocated(addressOf(Event.Fault->si_addr));
  }
  if (Event.IsFatal && hasIgnoredFailures()) {
    limitTimeLeft();
    reportBeforeSuddenEnd();
  }
}

void catchHostFaults() {
  if (options().HandleSegv)
    watchSignal(SIGSEGV, Watch::Always, onSignal);
}

void catchFatalSignals(bool IsWanted) {
  if (!options().HandleSegv)
    return;
  catchHostFaults();
  // The last two end a program that waits for a kernel that never ran.
  for (int Signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGINT, SIGTERM})
    watchSignal(Signal, IsWanted ? Watch::IfFatal : Watch::Never, onSignal);
}

} // namespace cucheck
