// What a program says of a kernel must reach each of its clones.

#ifndef CUCHECK_HOST_CORE_LAUNCH_ATTRIBUTES_H
#define CUCHECK_HOST_CORE_LAUNCH_ATTRIBUTES_H

#include "core/launch/Kernels.h"

namespace cucheck {

cudaError_t setKernelAttribute(ApiCall &C, const void *Stub,
                               cudaFuncAttribute Which, int Value,
                               RealCall Real);
cudaError_t setCacheConfig(ApiCall &C, const void *Stub, cudaFuncCache Config,
                           cudaError_t Result);

/// Before a clone is launched, finds the attributes that were set through the
/// driver or by unchecked code. Needs the state lock.
void catchUpWithAttributes(const Kernel &Code, size_t SharedBytes);

/// For a call that has loaded a kernel. Programs make such calls ahead of time,
/// because loading at the launch may wait for the kernels that are running.
cudaError_t preloadKernel(ApiCall &C, const void *Stub, cudaError_t Result);

cudaError_t noteKernelHandle(ApiCall &C, const cudaKernel_t *Handle,
                             const void *Stub, cudaError_t Result);

} // namespace cucheck

#endif
