#include "core/copy/Copy.h"

#include "checks/bounds/CopyChecks.h"
#include "checks/init/Shadows.h"
#include "checks/order/Submissions.h"
#include "core/graph/Capture.h"
#include "core/graph/Graphs.h"
#include "core/launch/LaunchLog.h"

namespace cucheck {

cudaError_t copy(ApiCall &C, const CopyRequest &Request, RealCall Real) {
  C.begin();
  if (!checkCopy(C, Request))
    return Refused;
  uint64_t Latest = latestLaunch();
  auto Run = [&] {
    shadowCopy(C, Request, C.resolve(nullptr));
    return Real();
  };
  cudaError_t Result = order::isTracked()
                           ? order::submitCopy(C, Request, std::nullopt, Run)
                           : Run();
  // A blocking download waits for the kernels of the default stream.
  if (Result == cudaSuccess && Request.Direction == cudaMemcpyDeviceToHost &&
      !Request.isEmpty())
    markFinished(Latest, C.resolve(nullptr));
  return finishCopy(C, Request, Result);
}

cudaError_t copyAsync(ApiCall &C, const CopyRequest &Request,
                      cudaStream_t Stream, RealCall Real) {
  C.begin();
  Stream = C.resolve(Stream);
  cudaGraph_t Graph = captureOf(Stream).Graph;
  if (!checkCopy(C, Request, Graph))
    return Refused;
  auto Run = [&] {
    if (!Graph)
      shadowCopy(C, Request, Stream);
    return Real();
  };
  cudaError_t Result =
      order::isTracked() ? order::submitCopy(C, Request, Stream, Run) : Run();
  if (Graph && Result == cudaSuccess && !Request.isEmpty())
    noteCapturedCopy(C, Request, Stream);
  return finishCopy(C, Request, Result);
}

cudaError_t copyBatch(ApiCall &C, const std::vector<CopyRequest> &Requests,
                      cudaStream_t Stream, RealCall Real) {
  C.begin();
  cudaGraph_t Graph = captureOf(C.resolve(Stream)).Graph;
  for (const CopyRequest &Request : Requests)
    if (!checkCopy(C, Request, Graph))
      return Refused;
  if (!Graph)
    for (const CopyRequest &Request : Requests)
      shadowCopy(C, Request, C.resolve(Stream));
  return C.finish(order::isTracked()
                      ? order::submitBatch(C, Requests, C.resolve(Stream), Real)
                      : Real());
}

} // namespace cucheck
