// The CUDA driver. The runtime uses it rather than cudart wherever it can,
// because it leaves the program's last error alone.

#ifndef CUCHECK_HOST_CORE_DRIVER_H
#define CUCHECK_HOST_CORE_DRIVER_H

#include "support/Basics.h"

#include <cuda.h>

// Before CUDA 13, the plain names stand for versions with fewer parameters.
extern "C" CUresult cuStreamGetCaptureInfo_v3(CUstream, CUstreamCaptureStatus *,
                                              cuuint64_t *, CUgraph *,
                                              const CUgraphNode **,
                                              const CUgraphEdgeData **,
                                              size_t *);
extern "C" CUresult cuGraphNodeGetDependencies_v2(CUgraphNode, CUgraphNode *,
                                                  CUgraphEdgeData *, size_t *);
// Older headers lack these.
extern "C" CUresult cuFuncGetName(const char **, CUfunction);
extern "C" CUresult cuFuncGetParamInfo(CUfunction, size_t, size_t *, size_t *);

namespace cucheck {

inline void **asPointers(CUdeviceptr *Addresses) {
  return reinterpret_cast<void **>(Addresses);
}

// cuda.h's macros turn each name into its current version.
#define CUCHECK_DRIVER_FUNCTIONS(X)                                            \
  X(cuCtxGetCurrent)                                                           \
  X(cuCtxGetDevice)                                                            \
  X(cuCtxGetId)                                                                \
  X(cuCtxGetLimit)                                                             \
  X(cuCtxPopCurrent)                                                           \
  X(cuCtxPushCurrent)                                                          \
  X(cuCtxRecordEvent)                                                          \
  X(cuCtxSetLimit)                                                             \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDeviceGetName)                                                           \
  X(cuEventCreate)                                                             \
  X(cuEventDestroy)                                                            \
  X(cuEventQuery)                                                              \
  X(cuEventRecord)                                                             \
  X(cuEventSynchronize)                                                        \
  X(cuFuncGetAttribute)                                                        \
  X(cuFuncGetModule)                                                           \
  X(cuFuncGetName)                                                             \
  X(cuFuncGetParamInfo)                                                        \
  X(cuFuncSetAttribute)                                                        \
  X(cuFuncSetCacheConfig)                                                      \
  X(cuGetErrorName)                                                            \
  X(cuGetErrorString)                                                          \
  X(cuGraphChildGraphNodeGetGraph)                                             \
  X(cuGraphDestroy)                                                            \
  X(cuGraphExecGetFlags)                                                       \
  X(cuGraphExecKernelNodeSetParams)                                            \
  X(cuGraphGetNodes)                                                           \
  X(cuGraphKernelNodeGetAttribute)                                             \
  X(cuGraphKernelNodeGetParams)                                                \
  X(cuGraphMemAllocNodeGetParams)                                              \
  X(cuGraphMemFreeNodeGetParams)                                               \
  X(cuGraphNodeGetDependencies_v2)                                             \
  X(cuGraphNodeGetType)                                                        \
  X(cuKernelGetFunction)                                                       \
  X(cuLaunchKernel)                                                            \
  X(cuLaunchKernelEx)                                                          \
  X(cuMemAlloc)                                                                \
  X(cuMemFree)                                                                 \
  X(cuMemFreeHost)                                                             \
  X(cuMemGetAddressRange)                                                      \
  X(cuMemGetAllocationPropertiesFromHandle)                                    \
  X(cuMemGetInfo)                                                              \
  X(cuMemHostGetDevicePointer)                                                 \
  X(cuMemHostRegister)                                                         \
  X(cuMemRelease)                                                              \
  X(cuMemRetainAllocationHandle)                                               \
  X(cuMemcpyDtoHAsync)                                                         \
  X(cuMemcpyHtoDAsync)                                                         \
  X(cuMemsetD32Async)                                                          \
  X(cuModuleGetFunction)                                                       \
  X(cuModuleGetGlobal)                                                         \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                               \
  X(cuPointerGetAttributes)                                                    \
  X(cuStreamCreate)                                                            \
  X(cuStreamGetCaptureInfo_v3)                                                 \
  X(cuStreamGetFlags)                                                          \
  X(cuStreamIsCapturing)                                                       \
  X(cuStreamQuery)                                                             \
  X(cuStreamSynchronize)                                                       \
  X(cuStreamWaitEvent)                                                         \
  X(cuSurfObjectGetResourceDesc)                                               \
  X(cuTexObjectGetResourceDesc)                                                \
  X(cuThreadExchangeStreamCaptureMode)

/// A function that the driver lacks, or all if there is none, fail cleanly.
struct Driver {
#define CUCHECK_MEMBER(Name) decltype(&::Name) Name;
  CUCHECK_DRIVER_FUNCTIONS(CUCHECK_MEMBER)
#undef CUCHECK_MEMBER
  Driver();
};

const Driver &driver();

/// Makes the CPU device the driver. \p SuccessName is what its cudaGetErrorName
/// returns for cudaSuccess, a string that tells each cudart from the others.
void useCpuDevice(const char *SuccessName);
/// Ends the process, with a message, if a cudart is not the driver's.
void requireSameDevice(FunctionRef<const char *()> SuccessName);

/// Ends the process, with a message, if the driver cannot serve the checks.
void requireSupportedDriver(CUcontext Current);

/// Whether work given to \p Stream goes into a graph, or that cannot be told.
bool isCapturing(CUstream Stream);

/// The driver's id of \p Handle, which is never reused, or 0 if it is gone.
uint64_t contextId(CUcontext Handle);
/// 0 if the thread has none.
uint64_t currentContextId();

/// Lets the current context's kernels reach host memory. Returns its address
/// there, or 0.
CUdeviceptr mapToDevice(void *Host, size_t Size);

/// These give 0 if the driver does not know.
int deviceAttribute(CUdevice_attribute Which, CUdevice Device);
int functionAttribute(CUfunction_attribute Which, CUfunction Function);
/// How many blocks a multiprocessor holds.
int residentBlocks(CUfunction Function, int Threads, size_t SharedBytes);

/// While it lives, this thread's calls cannot spoil a stream capture.
class RelaxedCapture : NonCopyable {
public:
  RelaxedCapture() { driver().cuThreadExchangeStreamCaptureMode(&Mode); }
  ~RelaxedCapture() { driver().cuThreadExchangeStreamCaptureMode(&Mode); }

private:
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

} // namespace cucheck

#endif
