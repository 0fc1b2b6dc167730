// cudart's copies and memsets.

#include "api/Api.h"
#include "device/Transfers.h"

using namespace cucheck::cpu;

static Side at(const void *Pointer, size_t Pitch = 0) {
  return {addressOf(Pointer), Pitch};
}

static Side at(const cudaPitchedPtr &Pointer, cudaPos Place,
               cudaExtent Extent) {
  require(Extent.height * Extent.depth <= 1 ||
              Place.x + Extent.width <= Pointer.pitch,
          cudaErrorInvalidPitchValue);
  require(Extent.depth <= 1 || Place.y + Extent.height <= Pointer.ysize);
  uint64_t Slice = Pointer.pitch * Pointer.ysize;
  return {addressOf(Pointer.ptr) + Place.z * Slice + Place.y * Pointer.pitch +
              Place.x,
          Pointer.pitch, Slice};
}

/// \p Across is the cudaMemcpyKind that this copy has if its other end is on
/// the host.
static Side inSymbol(const void *Symbol, size_t Offset, size_t Size,
                     cudaMemcpyKind Kind, cudaMemcpyKind Across) {
  const Variable &V = modules().variable(Symbol);
  require(holds(0, V.Size, Offset, Size));
  require(Kind == Across || Kind == cudaMemcpyDeviceToDevice ||
              Kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  return {V.Address + Offset};
}

static void copy2D(Side To, Side From, size_t Width, size_t Height,
                   cudaMemcpyKind Kind, cudaStream_t Stream, Returns When) {
  require(!Height || (Width <= To.Pitch && Width <= From.Pitch),
          cudaErrorInvalidPitchValue);
  copy(To, From, {Width, Height, 1}, Kind, Stream, When);
}

static void copy3D(const cudaMemcpy3DParms &P, cudaStream_t Stream,
                   Returns When) {
  require(!P.srcArray && !P.dstArray);
  copy(at(P.dstPtr, P.dstPos, P.extent), at(P.srcPtr, P.srcPos, P.extent),
       P.extent, P.kind, Stream, When);
}

#define CUCHECK_LIST(...) __VA_ARGS__

/// Defines Name and NameAsync. The body has Stream and When.
#define CUCHECK_TRANSFER(Name, Parameters, ...)                                \
  CUCHECK_STREAMED(Name, _ptds, Parameters, cudaStream_t Stream = On();        \
                   Returns When = Returns::WhenDone; __VA_ARGS__)              \
  CUCHECK_STREAMED(Name##Async, _ptsz,                                         \
                   (CUCHECK_LIST Parameters, cudaStream_t Stream),             \
                   Stream = On(Stream);                                        \
                   Returns When = Returns::AtOnce; __VA_ARGS__)

// clang-format off
CUCHECK_TRANSFER(cudaMemcpy, (void *To, const void *From, size_t Size, cudaMemcpyKind Kind),
  copy(at(To), at(From), {Size, 1, 1}, Kind, Stream, When))
CUCHECK_TRANSFER(cudaMemcpy2D, (void *To, size_t ToPitch, const void *From, size_t FromPitch, size_t Width, size_t Height, cudaMemcpyKind Kind),
  copy2D(at(To, ToPitch), at(From, FromPitch), Width, Height, Kind, Stream, When))
CUCHECK_TRANSFER(cudaMemcpy3D, (const cudaMemcpy3DParms *Request),
  copy3D(deref(Request), Stream, When))
CUCHECK_TRANSFER(cudaMemcpyPeer, (void *To, int ToDevice, const void *From, int FromDevice, size_t Size),
  requireDevice(ToDevice | FromDevice);
  copy(at(To), at(From), {Size, 1, 1}, cudaMemcpyDeviceToDevice, Stream, When))
CUCHECK_TRANSFER(cudaMemcpyToSymbol, (const void *Symbol, const void *From, size_t Size, size_t Offset, cudaMemcpyKind Kind),
  copy(inSymbol(Symbol, Offset, Size, Kind, cudaMemcpyHostToDevice), at(From), {Size, 1, 1}, Kind, Stream, When))
CUCHECK_TRANSFER(cudaMemcpyFromSymbol, (void *To, const void *Symbol, size_t Size, size_t Offset, cudaMemcpyKind Kind),
  copy(at(To), inSymbol(Symbol, Offset, Size, Kind, cudaMemcpyDeviceToHost), {Size, 1, 1}, Kind, Stream, When))

CUCHECK_TRANSFER(cudaMemset, (void *To, int Value, size_t Size),
  fill(at(To), Value, 1, {Size, 1, 1}, Stream, When))
CUCHECK_TRANSFER(cudaMemset2D, (void *To, size_t Pitch, int Value, size_t Width, size_t Height),
  fill(at(To, Pitch), Value, 1, {Width, Height, 1}, Stream, When))
CUCHECK_TRANSFER(cudaMemset3D, (cudaPitchedPtr To, int Value, cudaExtent Extent),
  fill(at(To, {}, Extent), Value, 1, Extent, Stream, When))

CUCHECK_CUDART(cudaGetSymbolAddress, (void **Out, const void *Symbol),
  deref(Out) = pointerTo(modules().variable(Symbol).Address))
CUCHECK_CUDART(cudaGetSymbolSize, (size_t *Out, const void *Symbol),
  deref(Out) = modules().variable(Symbol).Size)
// clang-format on
