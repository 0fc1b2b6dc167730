// Errors: the last one, and their names.

#include "api/Api.h"

using namespace cucheck::cpu;

cudaError_t &cucheck::cpu::lastError() {
  static thread_local cudaError_t Last = cudaSuccess;
  return Last;
}

CUCHECK_EXPORT cudaError_t cudaPeekAtLastError() {
  cudaError_t Sticky = queue().stickyError();
  return Sticky ? Sticky : lastError();
}

CUCHECK_EXPORT cudaError_t cudaGetLastError() {
  cudaError_t Last = cudaPeekAtLastError();
  lastError() = cudaSuccess;
  return Last;
}

CUCHECK_EXPORT const char *cudaGetErrorName(cudaError_t Error) {
#define CUCHECK_ERROR(Name)                                                    \
  if (Error == Name)                                                           \
    return #Name;
#include "ErrorNames.def"
  return "unrecognized error code";
}

/// Gives cudart's own text for the errors that this device returns, and the
/// enumerator's name for any other.
CUCHECK_EXPORT const char *cudaGetErrorString(cudaError_t Error) {
  static constexpr std::pair<cudaError_t, const char *> Descriptions[] = {
      {cudaSuccess, "no error"},
      {cudaErrorInvalidValue, "invalid argument"},
      {cudaErrorMemoryAllocation, "out of memory"},
      {cudaErrorInitializationError, "initialization error"},
      {cudaErrorCudartUnloading, "driver shutting down"},
      {cudaErrorProfilerAlreadyStopped, "profiler already stopped"},
      {cudaErrorInvalidConfiguration, "invalid configuration argument"},
      {cudaErrorMissingConfiguration,
       "__global__ function call is not configured"},
      {cudaErrorInvalidPitchValue, "invalid pitch argument"},
      {cudaErrorInvalidSymbol, "invalid device symbol"},
      {cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"},
      {cudaErrorInvalidDeviceFunction, "invalid device function"},
      {cudaErrorNoDevice, "no CUDA-capable device is detected"},
      {cudaErrorInvalidDevice, "invalid device ordinal"},
      {cudaErrorNoKernelImageForDevice,
       "no kernel image is available for execution on the device"},
      {cudaErrorUnsupportedLimit,
       "limit is not supported on this architecture"},
      {cudaErrorInvalidResourceHandle, "invalid resource handle"},
      {cudaErrorIllegalState,
       "the operation cannot be performed in the present state"},
      {cudaErrorSymbolNotFound, "named symbol not found"},
      {cudaErrorNotReady, "device not ready"},
      {cudaErrorIllegalAddress, "an illegal memory access was encountered"},
      {cudaErrorLaunchOutOfResources,
       "too many resources requested for launch"},
      {cudaErrorAssert, "device-side assert triggered"},
      {cudaErrorHostMemoryAlreadyRegistered,
       "part or all of the requested memory range is already mapped"},
      {cudaErrorHostMemoryNotRegistered,
       "pointer does not correspond to a registered memory region"},
      {cudaErrorIllegalInstruction, "an illegal instruction was encountered"},
      {cudaErrorMisalignedAddress, "misaligned address"},
      {cudaErrorInvalidPc, "invalid program counter"},
      {cudaErrorLaunchFailure, "unspecified launch failure"},
      {cudaErrorNotSupported, "operation not supported"},
      {cudaErrorStreamCaptureUnsupported,
       "operation not permitted when stream is capturing"},
      {cudaErrorStreamCaptureInvalidated,
       "operation failed due to a previous error during capture"},
      {cudaErrorStreamCaptureMerge,
       "operation would result in a merge of separate capture sequences"},
      {cudaErrorStreamCaptureUnmatched,
       "capture was not ended in the same stream as it began"},
      {cudaErrorStreamCaptureUnjoined, "capturing stream has unjoined work"},
      {cudaErrorStreamCaptureIsolation,
       "dependency created on uncaptured work in another stream"},
      {cudaErrorStreamCaptureImplicit, "operation would make the legacy stream "
                                       "depend on a capturing blocking stream"},
      {cudaErrorCapturedEvent, "operation not permitted on an event last "
                               "recorded in a capturing stream"},
      {cudaErrorStreamCaptureWrongThread,
       "attempt to terminate a thread-local capture sequence from another "
       "thread"},
      {cudaErrorGraphExecUpdateFailure,
       "the graph update was not performed because it included changes which "
       "violated constraints specific to instantiated graph update"},
      {cudaErrorUnknown, "unknown error"},
  };
  for (auto [Code, Description] : Descriptions)
    if (Code == Error)
      return Description;
  return cudaGetErrorName(Error);
}
