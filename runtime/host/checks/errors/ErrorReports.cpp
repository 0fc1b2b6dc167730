#include "checks/errors/ErrorReports.h"

#include "core/Modules.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"

#include <cstring>
#include <filesystem>

namespace cucheck {

static constexpr size_t MaxSuspects = 4;

static const char *remedyForNoGpu(cudaError_t Error) {
  switch (Error) {
  case cudaErrorNoDevice:
    return "no GPU was found; look at nvidia-smi and CUDA_VISIBLE_DEVICES";
  case cudaErrorInsufficientDriver:
  case cudaErrorStubLibrary:
    return "this machine has no NVIDIA driver, or one too old for this CUDA "
           "Toolkit; install a current one";
  case cudaErrorSystemDriverMismatch:
    return "the driver's library and its kernel module differ; reboot";
  case cudaErrorInitializationError:
    return "CUDA could not start; it cannot be used in a child after fork()";
  default:
    return nullptr;
  }
}

bool meansNoGpu(cudaError_t Error) { return remedyForNoGpu(Error); }

std::string errorText(const ApiCall &C) {
  return cat(C.cudaGetErrorName(C.Result), " (", C.cudaGetErrorString(C.Result),
             ")");
}

namespace {

struct FailedAssert {
  Location Where;
  /// "block (0,0,0), thread (3,0,0)"
  std::string Thread;
};

/// Nothing if the assert was in code that is not checked.
std::optional<FailedAssert> findFailedAssert() {
  StateLock Lock;
  for (const auto &Each : registry().contexts()) {
    const abi::AssertRecord *Record =
        Each->Mailbox ? &Each->Mailbox->Assert : nullptr;
    if (Record && __atomic_load_n(&Record->Line, __ATOMIC_ACQUIRE))
      return FailedAssert{
          {std::filesystem::path(Record->File).lexically_normal(),
           Record->Line},
          cat("block ", coordinates(Record->Block), ", thread ",
              coordinates(Record->Thread))};
  }
  return std::nullopt;
}

/// What is known of a kernel's failure at the time that it is noticed.
struct KernelFailure {
  cudaError_t Error;
  std::string Text;
  /// Empty at exit.
  Place Noticed;
  bool IsCopy = false;
  std::vector<Launch> Suspects = unfinishedLaunches();
  std::optional<FailedAssert> Assert =
      Error == cudaErrorAssert ? findFailedAssert() : std::nullopt;
};

} // namespace

/// A kernel that is given another device's memory needs peer access.
static void notePeerMemory(Report &R, const Launch &L) {
  StateLock Lock;
  for (const LaunchArgument &A : L.Arguments) {
    if (!A.Object || !A.Object->isDeviceOnly())
      continue;
    Context *Own = registry().findContext(L.ContextId);
    Context *Other = registry().findContext(A.Object->ContextId);
    if (!Own || !Other || Own->Device == Other->Device)
      continue;
    R.note(A.Object->Allocated,
           cat(nameOf(*A.Object, A.Slot->Name), " allocated here on device ",
               Other->Device, ", but the kernel ran on device ", Own->Device));
    R.hint(cat("launch after cudaSetDevice(", Other->Device,
               "), or call cudaDeviceEnablePeerAccess(", Other->Device,
               ", 0) first"));
    return;
  }
}

/// The report is placed at the assert, or at the launch if only one can be the
/// cause.
static Report beginFailureReport(const KernelFailure &D, bool WasIgnored) {
  bool IsAlone = D.Suspects.size() == 1;
  std::string Message = cat(IsAlone ? D.Suspects.front().name() : "a kernel",
                            " failed with ", D.Text, outcome(WasIgnored));
  if (D.Assert && !isLibraryFile(D.Assert->Where.File)) {
    Report R(Kind::ApiError, {D.Assert->Where}, Message);
    if (IsAlone)
      R.note(D.Suspects.front().At, "launched here");
    return R;
  }
  bool IsSure = IsAlone || (!D.Noticed && !D.Suspects.empty());
  Report R(Kind::ApiError, IsSure ? D.Suspects.front().At : D.Noticed, Message);
  if (D.Assert)
    R.note(D.Assert->Where, "the assert is here, in library code");
  return R;
}

static Report explainKernelFailure(const KernelFailure &D, bool WasIgnored) {
  Report R = beginFailureReport(D, WasIgnored);
  R.detail(D.Assert ? cat("an assert failed in ", D.Assert->Thread)
                    : whyKernelStopped(D.Error));
  R.detail("its results are incomplete, and every later CUDA call fails too");
  for (size_t I = 0; I < D.Suspects.size() && I < MaxSuspects; ++I) {
    const Launch &L = D.Suspects[I];
    if (D.Suspects.size() > 1)
      R.note(L.At, cat("it may be ", L.name(), ", launched here"));
    if (D.Error == cudaErrorIllegalAddress)
      notePeerMemory(R, L);
  }
  if (!D.Noticed)
    return R.hint("call cudaDeviceSynchronize() before the program ends, and "
                  "check its result");
  if (D.IsCopy)
    R.note(D.Noticed, cat("this ", D.Noticed.callee(),
                          " returned the error and copied nothing"));
  else
    R.note(D.Noticed, "this call returned the error");
  if (WasIgnored)
    R.hint("compare each CUDA call's result with cudaSuccess; a kernel's "
           "failure comes back from a later call");
  return R;
}

static const char *usualRemedy(cudaError_t Error) {
  switch (Error) {
  case cudaErrorInvalidSymbol:
    return "pass the __device__ or __constant__ variable itself: no '&', and "
           "no quotes";
  case cudaErrorMissingConfiguration:
    return "the kernel is called like a function, through a pointer; it runs "
           "only with <<<blocks, threads>>>";
  case cudaErrorInvalidDevice:
    return "devices are numbered from 0 up to what cudaGetDeviceCount gives";
  case cudaErrorInvalidResourceHandle:
    return "was the stream or event created, on this device, and is it still "
           "alive?";
  case cudaErrorStreamCaptureUnsupported:
  case cudaErrorStreamCaptureImplicit:
  case cudaErrorStreamCaptureInvalidated:
    return "while a stream is captured, nothing may wait for it or use the "
           "default stream; use the Async calls on that stream";
  default:
    return remedyForNoGpu(Error);
  }
}

Explanation explainError(const ApiCall &C, const std::optional<Cause> &Known,
                         bool IsCopy) {
  cudaError_t Error = C.Result;
  Place At = C.place();
  std::string Text = errorText(C);
  if (killsContext(Error))
    return std::bind_front(explainKernelFailure,
                           KernelFailure{Error, Text, At, IsCopy});
  return [=](bool WasIgnored) {
    bool IsLaunch = !std::strcmp(At.callee(), "<<<>>>");
    Report R(Kind::ApiError, At,
             cat(IsLaunch ? "the launch" : At.callee(), " failed with ", Text,
                 outcome(WasIgnored)));
    if (Known)
      R.detail(Known->Problem).hint(Known->Remedy);
    else if (const char *Remedy = usualRemedy(Error))
      R.hint(Remedy);
    else if (WasIgnored)
      R.hint(IsLaunch ? "call cudaGetLastError() after each launch"
                      : "compare the call's result with cudaSuccess");
    return R;
  };
}

Report explainFailureAtExit(cudaError_t Error) {
  return explainKernelFailure(
      {Error, cat("error ", static_cast<int>(Error)), {}},
      /*WasIgnored=*/true);
}

} // namespace cucheck
