#include "checks/errors/Errors.h"
#include "checks/errors/LaunchErrors.h"
#include "core/fault/Faults.h"
#include "core/memory/Describe.h"
#include "core/memory/Untracked.h"

#include <unistd.h>

namespace cucheck {

bool ErrorCheck::admit(const ApiCall &, const op::Copy &Op) {
  for (const Transfer &T : Op.Transfers)
    for (const CopySide *Side : {&T.To, &T.From})
      if (Side->Form == CopyEnd::Form::Pointer && !Side->Object)
        reportIfNeverAllocated(Side->Bytes.Address);
  return true;
}

void ErrorCheck::after(const ApiCall &C, const op::ResetDevice &Op) {
  if (Op.Current && C.succeeded())
    forgetLastingFailures();
}

static Explanation explainShortage(const ApiCall &C, size_t Size) {
  return explainError(
      C, cudaErrorMemoryAllocation,
      Cause{cat("it asked for ", bytes(Size), ", and got no memory"),
            Size > SIZE_MAX / 2
                ? "the size looks like a negative number; did an int overflow?"
                : "cudaMemGetInfo tells how much memory is free"});
}

void ErrorCheck::conclude(const ApiCall &C, const op::Allocate &Op) {
  if (C.succeeded())
    return;
  auto Explain = [&] {
    return C.Result == cudaErrorMemoryAllocation && !Op.Pitch
               ? explainShortage(C, Op.Size)
               : explainError(C, C.Result);
  };
  recordFailure(C, Explain, Op.Out);
}

static std::optional<Cause>
findCause(const CopyEnd &End, const CopyShape &Shape, const char *Role) {
  if (End.What != CopyEnd::Form::Pointer)
    return std::nullopt;
  if (!End.Handle)
    return Cause{cat("the ", Role, " is null"),
                 "was it allocated, and did that allocation succeed?"};
  Region R = regionOf(End, Shape);
  if (R.Pitch < R.Width && (R.Pitch || !R.isOneRow()))
    return Cause{cat("the ", Role, "'s pitch is ", bytes(R.Pitch),
                     ", less than a row of ", bytes(R.Width)),
                 "a pitch is the distance from one row to the next in bytes, "
                 "not in elements"};
  if (R.hasShortSlices())
    return Cause{cat("the ", Role, "'s slices are ",
                     countOf(R.SliceRows, "row"), " apart, fewer than the ",
                     R.Height, " in the extent"),
                 "set the pitched pointer's ysize to the height of a slice"};
  return std::nullopt;
}

static std::optional<Cause> findCause(const CopyRequest &Request) {
  if (auto Found = findCause(Request.To, Request.Shape, "destination"))
    return Found;
  if (!Request.isFill())
    return findCause(Request.From, Request.Shape, "source");
  return std::nullopt;
}

/// A memset is for the device's side, so host memory is the wrong direction.
static std::optional<Cause> findHostTarget(const CopyRequest &Request) {
  AllocationRef Target =
      Request.isFill() ? findHostObject(addressOf(Request.To.Handle)) : nullptr;
  if (!Target)
    return std::nullopt;
  return Cause{cat("the destination is ", kindName(Target->Kind)),
               "use memset for host memory; for a device pointer, pass the "
               "pointer and not its address"};
}

void ErrorCheck::conclude(const ApiCall &C, const op::Copy &Op) {
  if (C.succeeded())
    return;
  recordFailure(C, [&] {
    std::optional<Cause> Found;
    if (!Op.IsBatch && rejectsArguments(C.Result) &&
        !(Found = findCause(Op.Requests.front())))
      Found = findHostTarget(Op.Requests.front());
    return explainError(C, C.Result, Found,
                        /*IsCopy=*/Op.IsBatch || !Op.Requests.front().isFill());
  });
}

void ErrorCheck::conclude(const ApiCall &C, const op::LaunchKernel &Op) {
  if (!C.succeeded())
    recordFailure(C, [&] {
      return explainLaunchError(C, Op.Request, Op.Code.get(), C.Result);
    });
}

void ErrorCheck::conclude(const ApiCall &C, const op::SetKernelAttribute &Op) {
  if (!C.succeeded())
    recordFailure(C, [&] {
      return explainAttributeError(C, Op.Which, Op.Value, C.Result);
    });
}

void ErrorCheck::conclude(const ApiCall &C, const op::FetchError &) {
  recordFetch(C, C.Result);
}

void ErrorCheck::kernelsFailed(cudaError_t Error) {
  reportIgnoredFailures();
  if (!reportHardwareFault(Error) && !isContextFailureKnown())
    emit(explainFailureAtExit(Error));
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

void ErrorCheck::signalArrives(const Delivery &Event) {
  if (Event.Signal == SIGSEGV && Event.Fault &&
      Event.Fault->si_code == SEGV_MAPERR)
    reportIfNeverAllocated(addressOf(Event.Fault->si_addr));
  if (Event.IsFatal && hasIgnoredFailures()) {
    limitTimeLeft();
    reportBeforeSuddenEnd();
  }
}

} // namespace cucheck
