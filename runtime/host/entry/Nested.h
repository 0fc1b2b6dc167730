// CUDA calls that the program's malloc or free makes while the runtime is using
// the C library. They are passed on unchecked.

#ifndef CUCHECK_HOST_ENTRY_NESTED_H
#define CUCHECK_HOST_ENTRY_NESTED_H

#include "core/ErrorCodes.h"

extern "C" void *__libc_malloc(size_t Size);

namespace cucheck {

/// Once a kernel has been stopped, every call fails. The allocator must not see
/// that, or it may abort before the kernel's report is out.
template <typename... Types>
cudaError_t finishNested(cudaError_t Result, Types...) {
  return killsContext(Result) ? cudaSuccess : Result;
}

/// An allocation then gets host memory.
template <typename... Types>
cudaError_t finishNested(cudaError_t Result, void **Out, size_t Size,
                         Types...) {
  return killsContext(Result) && (*Out = __libc_malloc(Size)) ? cudaSuccess
                                                              : Result;
}

} // namespace cucheck

#endif
