// Launches, and the attributes of kernels.

#include "api/Api.h"

#include <cstdio>

namespace cucheck::cpu {

cudaFuncAttributes attributesOf(const Function &F) {
  cudaFuncAttributes A{};
  A.sharedSizeBytes = F.Code->StaticSharedBytes;
  A.localSizeBytes = F.Code->LocalBytes;
  A.maxThreadsPerBlock = static_cast<int>(F.maxThreads());
  // So few that they never limit a launch.
  A.numRegs = 32;
  A.ptxVersion = A.binaryVersion = ComputeCapability;
  A.maxDynamicSharedSizeBytes = F.MaxDynamicSharedBytes;
  A.preferredShmemCarveout = F.Carveout;
  return A;
}

void setAttribute(Function &F, int Which, int Value) {
  if (Which == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    require(static_cast<unsigned>(Value) <=
            MaxSharedBytes - F.Code->StaticSharedBytes);
    F.MaxDynamicSharedBytes = Value;
  } else {
    require(Which == cudaFuncAttributePreferredSharedMemoryCarveout &&
            Value >= -1 && Value <= 100);
    F.Carveout = Value;
  }
}

static int occupancy(const Function &F, int Threads, size_t DynamicShared) {
  const cudaDeviceProp &P = properties();
  require(Threads > 0);
  if (static_cast<uint32_t>(Threads) > F.maxThreads() ||
      DynamicShared > static_cast<size_t>(F.MaxDynamicSharedBytes))
    return 0;
  size_t Shared =
      F.Code->StaticSharedBytes + DynamicShared + P.reservedSharedMemPerBlock;
  return static_cast<int>(
      std::min({static_cast<size_t>(P.maxBlocksPerMultiProcessor),
                P.maxThreadsPerMultiProcessor / alignUp(Threads, WarpSize),
                P.sharedMemPerMultiprocessor / Shared}));
}

static void refuseCooperativeLaunch() {
  std::fputs("cucheck: the CPU device cannot run a cooperative launch, which "
             "grid.sync() needs; build without --device=cpu, for a GPU\n",
             stderr);
  require(false, cudaErrorNotSupported);
}

void checkLaunchAttribute(const cudaLaunchAttribute &A) {
  if (A.id == cudaLaunchAttributeCooperative && A.val.cooperative)
    refuseCooperativeLaunch();
  // These only affect scheduling and caches.
  require(A.id == cudaLaunchAttributeIgnore ||
              A.id == cudaLaunchAttributePriority ||
              A.id == cudaLaunchAttributeAccessPolicyWindow ||
              A.id == cudaLaunchAttributeProgrammaticStreamSerialization ||
              A.id == cudaLaunchAttributeCooperative,
          cudaErrorNotSupported);
}

// clang-format off
CUCHECK_STREAMED(cudaLaunchKernel, _ptsz, (const void *Stub, dim3 GridSize, dim3 BlockSize, void **Arguments, size_t Shared, cudaStream_t Stream),
  launch(modules().function(Stub), GridSize, BlockSize, Arguments, Shared, On(Stream)))
CUCHECK_STREAMED(cudaLaunchKernelExC, _ptsz, (const cudaLaunchConfig_t *Config, const void *Stub, void **Arguments),
  std::for_each_n(deref(Config).attrs, deref(Config).numAttrs, checkLaunchAttribute);
  launch(modules().function(Stub), Config->gridDim, Config->blockDim, Arguments, Config->dynamicSmemBytes, On(Config->stream)))
CUCHECK_STREAMED(cudaLaunchCooperativeKernel, _ptsz, (const void *, dim3, dim3, void **, size_t, cudaStream_t Stream),
  On(Stream); refuseCooperativeLaunch())
CUCHECK_CUDART(cudaGetFuncBySymbol, (cudaFunction_t *Out, const void *Stub),
  deref(Out) = reinterpret_cast<cudaFunction_t>(&modules().function(Stub)))
CUCHECK_CUDART(cudaFuncGetAttributes, (cudaFuncAttributes *Out, const void *Stub),
  deref(Out) = attributesOf(modules().function(Stub)))
CUCHECK_CUDART(cudaFuncSetAttribute, (const void *Stub, cudaFuncAttribute Which, int Value),
  setAttribute(modules().function(Stub), Which, Value))
CUCHECK_CUDART(cudaFuncSetCacheConfig, (const void *Stub, cudaFuncCache), modules().function(Stub))
CUCHECK_CUDART(cudaFuncGetName, (const char **Out, const void *Stub),
  deref(Out) = modules().function(Stub).Code->Name)
CUCHECK_CUDART(cudaFuncGetParamInfo, (const void *Stub, size_t Index, size_t *Offset, size_t *Size),
  const Kernel &Code = *modules().function(Stub).Code;
  require(Index < Code.NumParameters);
  deref(Offset) = Code.Parameters[Index].Offset;
  if (Size) *Size = Code.Parameters[Index].Size)
CUCHECK_CUDART(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int *Out, const void *Stub, int Threads, size_t Shared),
  deref(Out) = occupancy(modules().function(Stub), Threads, Shared))
CUCHECK_CUDART(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int *Out, const void *Stub, int Threads, size_t Shared, unsigned),
  deref(Out) = occupancy(modules().function(Stub), Threads, Shared))
// clang-format on

} // namespace cucheck::cpu
