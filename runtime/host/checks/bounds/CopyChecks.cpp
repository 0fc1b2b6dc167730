#include "checks/bounds/CopyChecks.h"

#include "checks/errors/ErrorReports.h"
#include "checks/errors/Failures.h"
#include "checks/usage/CopyWarnings.h"
#include "checks/usage/Usage.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Arrays.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"
#include "report/Sink.h"

namespace cucheck {

/// Pinned and managed memory can stand on either side.
static bool isOnHost(const CopySide &Side) {
  if (!Side.Object || !Side.Object->isHostOnly())
    return false;
  Context *Current = registry().currentContext();
  return !(Current && Current->ReachesPageableMemory) &&
         !askDriver(Side.Bytes.Address);
}

static std::string directionName(bool FromDevice, bool ToDevice) {
  return cat("cudaMemcpy", FromDevice ? "Device" : "Host", "To",
             ToDevice ? "Device" : "Host");
}

/// Whether the pointers are a likelier mistake than the direction: as they
/// stand, the copy would overwrite a kernel's output, or fetch a buffer before
/// anything can have written it.
static bool areSwapped(const Transfer &T) {
  const Allocation &Device = *(T.To.isOnDevice() ? T.To : T.From).Object;
  if (T.To.isOnDevice())
    return Device.Use && Device.Use->Output.At;
  return Device.Use ? !Device.Use->WasWritten : !latestLaunch();
}

static std::optional<Report> checkDirection(const ApiCall &C,
                                            const Transfer &T) {
  cudaMemcpyKind Direction = T.Request.Direction;
  if (Direction > cudaMemcpyDeviceToDevice)
    return std::nullopt;
  bool ToDevice = Direction & cudaMemcpyHostToDevice;
  bool FromDevice = Direction & cudaMemcpyDeviceToHost;
  // CUDA itself corrects what the direction says of an array.
  auto Contradicts = [](const CopySide &Side, bool SaidDevice) {
    return Side.Object && (SaidDevice ? isOnHost(Side) : Side.isOnDevice());
  };
  bool WrongTarget = Contradicts(T.To, ToDevice);
  if (!WrongTarget && !Contradicts(T.From, FromDevice))
    return std::nullopt;

  const CopySide &Wrong = WrongTarget ? T.To : T.From;
  Report R(Kind::CopyDirection, C.place(),
           cat(C.callee(), " is told ", directionName(FromDevice, ToDevice),
               ", but its ", WrongTarget ? "destination " : "source ",
               Wrong.name(), " is ", kindName(Wrong.Object->Kind)));
  noteHistory(R, *Wrong.Object, Wrong.Source.Name);
  std::string Right = directionName(T.From.isOnDevice(), T.To.isOnDevice());
  if (T.From.isOnDevice() == ToDevice && T.To.isOnDevice() == FromDevice)
    return R.hint(areSwapped(T)
                      ? cat("the destination comes first: swap the two "
                            "pointers, or use ",
                            Right)
                      : cat("use ", Right,
                            ", or swap the two pointers: the destination "
                            "comes first"));
  return R.hint(cat("these pointers call for ", Right,
                    "; is one of them the wrong variable?"));
}

static std::optional<Report> checkOverlap(const ApiCall &C, const Transfer &T) {
  const Region &To = T.To.Bytes;
  const Region &From = T.From.Bytes;
  // A copy onto itself changes nothing, however it is done.
  bool IsOntoItself = To.Address == From.Address && T.To.Span == T.From.Span;
  if (!T.To.Object || !T.From.Object || T.To.Form != T.From.Form ||
      IsOntoItself || !overlap(To, From))
    return std::nullopt;
  size_t Distance =
      std::max(To.Address, From.Address) - std::min(To.Address, From.Address);
  Report R(Kind::CopyOverlap, C.place(),
           cat("the source and the destination of ", C.callee(), " overlap",
               To.isOneRow() ? cat(" by ", bytes(To.Width - Distance)) : ""));
  noteHistory(R, *T.To.Object, T.To.Source.Name);
  return R.hint("copy by way of a second buffer");
}

static std::optional<Report> findMisuse(const ApiCall &C, const Transfer &T) {
  if (auto Found = checkDirection(C, T))
    return Found;
  for (const CopySide *Side : {&T.To, &T.From})
    if (auto Found = Side->findMisuse(C))
      return Found;
  return checkOverlap(C, T);
}

bool checkCopy(const ApiCall &C, const CopyRequest &Request,
               cudaGraph_t Graph) {
  if (Request.isEmpty()) {
    // It may be empty only for want of an array's element size.
    if (Request.To.What == CopyEnd::Form::Array ||
        Request.From.What == CopyEnd::Form::Array)
      forgetUsage();
    return true;
  }
  Transfer T(C, Request, Graph);
  for (const CopySide *Side : {&T.To, &T.From})
    if (Side->Form == CopyEnd::Form::Pointer && !Side->Object)
      reportIfNeverAllocated(Side->Bytes.Address);
  StateLock Lock;
  if (std::optional<Report> Misuse = findMisuse(C, T)) {
    emit(*Misuse);
    forgetUsage();
    return isSuppressed(*Misuse);
  }
  warnAboutCopy(C, T);
  if (Graph)
    forgetUsage();
  else
    noteCopy(C, T);
  return true;
}

static std::optional<Cause>
findCause(const CopyEnd &End, const CopyShape &Shape, const char *Role) {
  if (End.What != CopyEnd::Form::Pointer)
    return std::nullopt;
  if (!End.Handle)
    return Cause{cat("the ", Role, " is null"),
                 "was it allocated, and did that allocation succeed?"};
  Region R{0, Shape.Width, Shape.Height, Shape.Depth, End.Pitch, End.SliceRows};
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

cudaError_t finishCopy(const ApiCall &C, const CopyRequest &Request,
                       cudaError_t Result) {
  if (!rejectsArguments(Result))
    return C.finish(Result);
  for (const CopyEnd *End : {&Request.To, &Request.From})
    if (auto Misuse = findArrayMisuse(C, *End, Request.Shape))
      return C.finishReported(Result, *Misuse);
  std::optional<Cause> Found = findCause(Request);
  if (!Found)
    Found = findHostTarget(Request);
  return C.finish(Result, explainError(C, Result, Found));
}

} // namespace cucheck
