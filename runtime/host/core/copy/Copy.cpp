// Carries out copies and memsets.

#include "core/Operation.h"
#include "core/launch/LaunchLog.h"

namespace cucheck {

/// The graph that \p Op goes into, or null if it runs now.
static cudaGraph_t graphOf(const op::Copy &Op) {
  // The graph of a node that is changed is not known, and has no allocations.
  static char Unknown;
  if (!Op.Node)
    return nullptr;
  return Op.Node->Into ? Op.Node->Into
                       : reinterpret_cast<cudaGraph_t>(&Unknown);
}

void op::lookUp(ApiCall &C, Copy &Op) {
  C.begin();
  if (Op.Stream) {
    Op.Stream = C.resolve(*Op.Stream);
    Op.Node = capturedNode(*Op.Stream);
  }
  for (const CopyRequest &Request : Op.Requests) {
    if (!Request.isEmpty())
      Op.Transfers.emplace_back(C, Request, graphOf(Op));
    // It may look empty only because an array's element size is not known.
    else if (Request.To.What == CopyEnd::Form::Array ||
             Request.From.What == CopyEnd::Form::Array)
      forgetUsage();
  }
}

void op::perform(ApiCall &C, Copy &Op) {
  uint64_t Latest = latestLaunch();
  if (!C.run() || Op.IsBatch)
    return;
  const CopyRequest &Request = Op.Requests.front();
  if (Op.Node) {
    for (const CopyEnd *End : {&Request.To, &Request.From})
      if (End->What == CopyEnd::Form::Pointer && !Request.isEmpty())
        Op.Node->New.Accesses.push_back(
            {addressOf(End->Handle), End == &Request.To,
             C.argument(End->Argument).Name, C.place()});
    applyEdit(std::move(*Op.Node), /*IsCopy=*/true);
  } else if (!Op.Stream && Request.Direction == cudaMemcpyDeviceToHost &&
             !Request.isEmpty()) {
    // A blocking download waits for the kernels of the default stream.
    markFinished(Latest, C.resolve(nullptr));
  }
}

} // namespace cucheck
