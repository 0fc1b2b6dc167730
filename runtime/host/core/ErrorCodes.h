// Classifies CUDA's error codes.

#ifndef CUCHECK_HOST_CORE_ERRORCODES_H
#define CUCHECK_HOST_CORE_ERRORCODES_H

#include <cuda_runtime_api.h>

namespace cucheck {

/// Why a kernel stops with \p Error, or null if none does.
inline const char *whyKernelStopped(cudaError_t Error) {
  switch (Error) {
  case cudaErrorLaunchFailure:
    return "the kernel was stopped part-way, for example by __trap()";
  case cudaErrorLaunchTimeout:
    return "the display's watchdog stopped the kernel; split the work into "
           "shorter launches";
  case cudaErrorAssert:
    return "an assert in the kernel failed";
  case cudaErrorIllegalAddress:
  case cudaErrorInvalidAddressSpace:
  case cudaErrorMisalignedAddress:
    return "the kernel made a bad access in code that is not checked, or ran "
           "out of stack";
  case cudaErrorHardwareStackError:
    return "the kernel ran out of stack; cudaLimitStackSize sets its size";
  case cudaErrorIllegalInstruction:
  case cudaErrorInvalidPc:
    return "the kernel ran a bad instruction, or called a bad function pointer";
  default:
    return nullptr;
  }
}

/// Whether \p Error comes from a kernel and leaves the context unusable.
inline bool killsContext(cudaError_t Error) { return whyKernelStopped(Error); }

/// Whether \p Error says that a call's own arguments are at fault.
inline bool rejectsArguments(cudaError_t Error) {
  return Error == cudaErrorInvalidValue ||
         Error == cudaErrorInvalidPitchValue ||
         Error == cudaErrorInvalidResourceHandle ||
         Error == cudaErrorContextIsDestroyed;
}

} // namespace cucheck

#endif
