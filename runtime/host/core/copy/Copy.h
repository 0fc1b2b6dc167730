// Calls that copy or set memory.

#ifndef CUCHECK_HOST_CORE_COPY_COPY_H
#define CUCHECK_HOST_CORE_COPY_COPY_H

#include "core/ApiCall.h"
#include "core/copy/CopyRequest.h"

namespace cucheck {

/// For the forms that take no stream.
cudaError_t copy(ApiCall &C, const CopyRequest &Request, RealCall Real);
cudaError_t copyAsync(ApiCall &C, const CopyRequest &Request,
                      cudaStream_t Stream, RealCall Real);
cudaError_t copyBatch(ApiCall &C, const std::vector<CopyRequest> &Requests,
                      cudaStream_t Stream, RealCall Real);

} // namespace cucheck

#endif
