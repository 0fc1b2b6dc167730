// Allocation and release.

#include "api/Api.h"

namespace cucheck::cpu {

void *allocate(MemoryKind Kind, size_t Size, unsigned Flags) {
  streams().forbidDuringCapture();
  if (!Size)
    return nullptr;
  AllocationRef New = memory().allocate(Kind, Size, Flags);
  require(New != nullptr, cudaErrorMemoryAllocation);
  return pointerTo(New->Base);
}

static void release(const void *Pointer, MemoryKind Kind,
                    cudaError_t IfUnknown = cudaErrorInvalidValue) {
  synchronize(streams().endOfAll());
  memory().retire(
      addressOf(Pointer),
      [&](const Allocation &A) { return A.Kind == Kind && !A.From; },
      IfUnknown);
}

void freeDevice(const void *Pointer) {
  streams().forbidDuringCapture();
  if (!Pointer)
    return;
  std::optional<Allocation> Found = memory().find(addressOf(Pointer));
  if (Found && Found->From)
    return freeFromPool(Pointer);
  release(Pointer, Found && Found->Kind == MemoryKind::Managed
                       ? MemoryKind::Managed
                       : MemoryKind::Device);
}

void freeHost(const void *Pointer) {
  if (!Pointer)
    return;
  streams().forbidDuringCapture();
  release(Pointer, MemoryKind::Pinned);
}

void *devicePointer(void *Host) {
  std::optional<Allocation> Found = memory().find(addressOf(Host));
  require(Found && !Found->isDeviceOnly());
  return Host;
}

static cudaPitchedPtr allocatePitched(cudaExtent Extent) {
  size_t Pitch = alignUp(Extent.width, PitchAlignment);
  size_t Size = 0;
  require(Pitch >= Extent.width &&
              !__builtin_mul_overflow(Pitch, Extent.height, &Size) &&
              !__builtin_mul_overflow(Size, Extent.depth, &Size),
          cudaErrorMemoryAllocation);
  return {allocate(MemoryKind::Device, Size), Pitch, Extent.width,
          Extent.height};
}

static cudaPointerAttributes describePointer(const void *Pointer) {
  cudaPointerAttributes Result{};
  std::optional<Allocation> Found = memory().find(addressOf(Pointer));
  Result.device = Found ? 0 : cudaInvalidDeviceId;
  if (!Found || !Found->isDeviceOnly())
    Result.hostPointer = const_cast<void *>(Pointer);
  if (Found) {
    Result.type = Found->isDeviceOnly()                ? cudaMemoryTypeDevice
                  : Found->Kind == MemoryKind::Managed ? cudaMemoryTypeManaged
                                                       : cudaMemoryTypeHost;
    Result.devicePointer = const_cast<void *>(Pointer);
  }
  return Result;
}

/// Managed memory never moves here, so advice about it has no effect beyond
/// this check of its arguments.
static void requireManaged(const void *Pointer, size_t Size) {
  std::optional<Allocation> Found = memory().find(addressOf(Pointer));
  require(Found && Found->Kind == MemoryKind::Managed &&
          Found->holds(addressOf(Pointer), Size));
}

// clang-format off
CUCHECK_CUDART(cudaMalloc, (void **Out, size_t Size),
  deref(Out) = nullptr; *Out = allocate(MemoryKind::Device, Size))
CUCHECK_CUDART(cudaMallocManaged, (void **Out, size_t Size, unsigned Flags),
  require(Out && (Flags == cudaMemAttachGlobal || Flags == cudaMemAttachHost));
  *Out = nullptr; *Out = allocate(MemoryKind::Managed, Size))
CUCHECK_CUDART(cudaMallocHost, (void **Out, size_t Size),
  deref(Out) = nullptr; *Out = allocate(MemoryKind::Pinned, Size))
CUCHECK_CUDART(cudaHostAlloc, (void **Out, size_t Size, unsigned Flags),
  require(Out && Flags < 2 * cudaHostAllocWriteCombined);
  *Out = nullptr; *Out = allocate(MemoryKind::Pinned, Size, Flags))
CUCHECK_CUDART(cudaMallocPitch, (void **Out, size_t *Pitch, size_t Width, size_t Height),
  require(Out && Pitch); *Out = nullptr;
  cudaPitchedPtr New = allocatePitched({Width, Height, 1});
  *Out = New.ptr; *Pitch = New.pitch)
CUCHECK_CUDART(cudaMalloc3D, (cudaPitchedPtr *Out, cudaExtent Extent),
  require(Out); *Out = allocatePitched(Extent))
CUCHECK_CUDART(cudaFree, (void *Pointer), freeDevice(Pointer))
CUCHECK_CUDART(cudaFreeHost, (void *Pointer), freeHost(Pointer))

CUCHECK_CUDART(cudaHostRegister, (void *Pointer, size_t Size, unsigned Flags),
  require(Flags < 2 * cudaHostRegisterReadOnly);
  streams().forbidDuringCapture();
  memory().registerHost(addressOf(Pointer), Size, Flags))
CUCHECK_CUDART(cudaHostUnregister, (void *Pointer),
  streams().forbidDuringCapture();
  release(Pointer, MemoryKind::Registered, cudaErrorHostMemoryNotRegistered))
CUCHECK_CUDART(cudaHostGetDevicePointer, (void **Out, void *Host, unsigned Flags),
  require(!Flags); deref(Out) = devicePointer(Host))
CUCHECK_CUDART(cudaHostGetFlags, (unsigned *Flags, void *Host),
  deref(Flags) = memory().find(addressOf(devicePointer(Host)))->Flags | cudaHostAllocMapped)
CUCHECK_CUDART(cudaPointerGetAttributes, (cudaPointerAttributes *Out, const void *Pointer),
  deref(Out) = describePointer(Pointer))

CUCHECK_STREAMED(cudaStreamAttachMemAsync, _ptsz, (cudaStream_t Stream, void *Pointer, size_t Size, unsigned),
  requireManaged(Pointer, Size); streams().submit(On(Stream), {}))
#if CUDART_VERSION >= 13000
CUCHECK_CUDART(cudaMemAdvise, (const void *Pointer, size_t Size, cudaMemoryAdvise, cudaMemLocation),
  requireManaged(Pointer, Size))
CUCHECK_STREAMED(cudaMemPrefetchAsync, _ptsz, (const void *Pointer, size_t Size, cudaMemLocation, unsigned, cudaStream_t Stream),
  requireManaged(Pointer, Size); streams().submit(On(Stream), {}))
#else
CUCHECK_CUDART(cudaMemAdvise, (const void *Pointer, size_t Size, cudaMemoryAdvise, int),
  requireManaged(Pointer, Size))
CUCHECK_STREAMED(cudaMemPrefetchAsync, _ptsz, (const void *Pointer, size_t Size, int, cudaStream_t Stream),
  requireManaged(Pointer, Size); streams().submit(On(Stream), {}))
#endif
// clang-format on

} // namespace cucheck::cpu
