#include "core/Devices.h"

#include "checks/errors/ErrorReports.h"
#include "checks/errors/Failures.h"
#include "checks/usage/Usage.h"
#include "core/fault/Faults.h"
#include "core/graph/Graphs.h"
#include "core/launch/Kernels.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Quarantine.h"

#include <cstring>

namespace cucheck {

cudaError_t synchronize(ApiCall &C, RealCall Real,
                        std::optional<cudaStream_t> Stream) {
  uint64_t Latest = latestLaunch();
  cudaError_t Result = Real();
  if (Result == cudaSuccess)
    markFinished(Latest, Stream ? std::optional(C.resolve(*Stream)) : Stream);
  return C.finish(Result);
}

cudaError_t resetDevice(ApiCall &C, RealCall Real) {
  Context *Current = nullptr;
  {
    StateLock Lock;
    Current = registry().currentContext();
  }
  // The reset would wipe out the evidence of a kernel that is still running.
  if (Current && !unfinishedLaunches().empty())
    finishKernels(*Current);
  C.begin();
  quarantine().drain();
  if (Current) {
    collectFaultCounts(*Current);
    StateLock Lock;
    for (const AllocationRef &A : registry().all())
      if (A->ContextId == Current->Id)
        reportUsage(*A);
    markFinished(latestLaunch(), std::nullopt);
  }
  cudaError_t Result = Real();
  if (Current && Result == cudaSuccess) {
    StateLock Lock;
    registry().dropContext(*Current, C.place());
    forgetLastingFailures();
    forgetGraphs();
  }
  return C.finish(Result);
}

cudaError_t getMemoryInfo(ApiCall &C, size_t *Free, RealCall Real) {
  // Giving memory back waits for the device, which this call does not.
  if (!mayBeBusy())
    quarantine().drain();
  cudaError_t Result = Real();
  if (Result == cudaSuccess && Free)
    *Free += quarantine().heldDeviceBytes();
  return C.finish(Result);
}

void observe(ApiCall &C, cudaError_t Result) {
  // Other releases of CUDA have forms of these that the table does not cover.
  for (const char *Reader : {"Memcpy", "Memset", "Graph"})
    if (std::strstr(C.callee(), Reader))
      forgetUsage();
  C.finish(Result);
}

void beforeForeignCall() {
  forgetUsage();
  serveExposedKernels();
}

} // namespace cucheck
