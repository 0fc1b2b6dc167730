#include "checks/errors/Errors.h"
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

void ErrorCheck::conclude(const ApiCall &C, const op::Allocate &Op) {
  auto Explain = [&] {
    if (C.Result != cudaErrorMemoryAllocation || Op.Pitch)
      return explainError(C);
    return explainError(
        C,
        Cause{
            cat("it asked for ", bytes(Op.Size), ", and got no memory"),
            Op.Size > SIZE_MAX / 2
                ? "the size looks like a negative number; did an int overflow?"
                : "cudaMemGetInfo tells how much memory is free"});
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
  // A memset is for the device's side, so host memory is the wrong direction.
  AllocationRef Target = findHostObject(addressOf(Request.To.Handle));
  if (!Target)
    return std::nullopt;
  return Cause{cat("the destination is ", kindName(Target->Kind)),
               "use memset for host memory; for a device pointer, pass the "
               "pointer and not its address"};
}

void ErrorCheck::conclude(const ApiCall &C, const op::Copy &Op) {
  recordFailure(C, [&] {
    if (Op.IsBatch)
      return explainError(C, std::nullopt, /*IsCopy=*/true);
    const CopyRequest &Request = Op.Requests.front();
    return explainError(
        C, rejectsArguments(C.Result) ? findCause(Request) : std::nullopt,
        /*IsCopy=*/!Request.isFill());
  });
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
