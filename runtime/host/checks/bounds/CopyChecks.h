// What can be wrong with a copy or a memset: an end, the direction, or overlap.

#ifndef CUCHECK_HOST_CHECKS_BOUNDS_COPYCHECKS_H
#define CUCHECK_HOST_CHECKS_BOUNDS_COPYCHECKS_H

#include "core/copy/CopySide.h"

namespace cucheck {

/// A request with both ends looked up.
struct Transfer {
  const CopyRequest &Request;
  CopySide To;
  CopySide From;

  Transfer(const ApiCall &C, const CopyRequest &Request, cudaGraph_t Graph)
      : Request(Request),
        To(C, Request.To, Request.Shape, /*IsWritten=*/true, Graph),
        From(C, Request.From, Request.Shape, /*IsWritten=*/false, Graph) {}
};

/// Reports what is wrong with \p Request, which runs now, or else goes into
/// \p Graph. False if it must not be carried out.
bool checkCopy(const ApiCall &C, const CopyRequest &Request,
               cudaGraph_t Graph = nullptr);

/// ApiCall::finish, with what \p Request shows of why CUDA rejected it.
cudaError_t finishCopy(const ApiCall &C, const CopyRequest &Request,
                       cudaError_t Result);

} // namespace cucheck

#endif
