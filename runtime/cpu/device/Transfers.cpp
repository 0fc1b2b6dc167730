#include "device/Transfers.h"

#include "device/Memory.h"
#include "device/Properties.h"
#include "device/Streams.h"

namespace cucheck::cpu {

static bool isEmpty(cudaExtent Extent) {
  return !Extent.width || !Extent.height || !Extent.depth;
}

static uint64_t span(Side S, cudaExtent Extent) {
  using Wide = unsigned __int128;
  require(Extent.height == 1 ||
              (Extent.width <= S.Pitch && S.Pitch <= MaxPitch),
          cudaErrorInvalidPitchValue);
  Wide Bytes = Wide{Extent.depth - 1} * S.SlicePitch +
               Wide{Extent.height - 1} * S.Pitch + Extent.width;
  require(Bytes <= INT64_MAX);
  return static_cast<uint64_t>(Bytes);
}

/// The allocation that holds all of \p S, or nothing for pageable memory.
static std::optional<Allocation> locate(Side S, cudaExtent Extent,
                                        bool MustBeKnown) {
  uint64_t Bytes = span(S, Extent);
  std::optional<Allocation> Found = memory().find(S.Address);
  if (Found)
    require(Found->holds(S.Address, Bytes));
  else
    require(!MustBeKnown && S.Address && !arena().contains(S.Address));
  return Found;
}

static uint64_t rowAddress(Side S, cudaExtent Extent, uint64_t Row) {
  return S.Address + Row / Extent.height * S.SlicePitch +
         Row % Extent.height * S.Pitch;
}

static void copyNow(Side To, Side From, cudaExtent Extent) {
  for (uint64_t Row = 0; Row < Extent.height * Extent.depth; ++Row)
    std::memmove(arena().usable(rowAddress(To, Extent, Row)),
                 arena().usable(rowAddress(From, Extent, Row)), Extent.width);
}

/// Fails the context if \p S is no longer mapped: a graph can outlive its
/// memory.
static cudaError_t checkPresent(Side S, cudaExtent Extent) {
  if (!arena().contains(S.Address) ||
      arena().isPresent(S.Address, span(S, Extent)))
    return cudaSuccess;
  queue().fail(cudaErrorIllegalAddress);
  return queue().firstError();
}

void copy(Side To, Side From, cudaExtent Extent, cudaMemcpyKind Kind,
          cudaStream_t Stream, Returns When) {
  require(static_cast<unsigned>(Kind) <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  if (isEmpty(Extent))
    return;
  bool IsWithin = Kind == cudaMemcpyDeviceToDevice;
  auto Target = locate(To, Extent, IsWithin || Kind == cudaMemcpyHostToDevice);
  auto Source =
      locate(From, Extent, IsWithin || Kind == cudaMemcpyDeviceToHost);

  // A copy from pageable memory must read its source before the call returns,
  // but without waiting for the stream. So the source is staged in a buffer.
  std::shared_ptr<std::vector<char>> Staged;
  if (When == Returns::AtOnce && Target && !Source &&
      streams().captureStatus(Stream) == cudaStreamCaptureStatusNone) {
    Staged = std::make_shared<std::vector<char>>(Extent.width * Extent.height *
                                                 Extent.depth);
    Side Packed{addressOf(Staged->data()), Extent.width,
                Extent.width * Extent.height};
    copyNow(Packed, std::exchange(From, Packed), Extent);
  }
  JobRef Job =
      streams().submit(Stream, {Work::Transfer, [To, From, Extent, Staged] {
                                  for (Side S : {To, From})
                                    if (cudaError_t E = checkPresent(S, Extent))
                                      return E;
                                  copyNow(To, From, Extent);
                                  return cudaSuccess;
                                }});
  bool StaysOnDevice =
      Target && Source && Target->isDeviceOnly() && Source->isDeviceOnly();
  if (When == Returns::WhenDone && !StaysOnDevice)
    synchronize(Job);
  else if (!Target)
    queue().wait(Job);
}

static void fillRow(uint64_t Address, uint32_t Value, unsigned Unit,
                    uint64_t Bytes) {
  char *Start = arena().usable(Address);
  if (!Value)
    arena().zero(Address, Bytes);
  else if (Unit == 1)
    std::memset(Start, static_cast<int>(Value), Bytes);
  else
    std::fill_n(reinterpret_cast<uint32_t *>(Start), Bytes / Unit, Value);
}

void fill(Side To, uint32_t Value, unsigned Unit, cudaExtent Extent,
          cudaStream_t Stream, Returns When) {
  if (isEmpty(Extent))
    return;
  require(Extent.height == 1 || Extent.width <= To.Pitch);
  bool IsDevice = locate(To, Extent, /*MustBeKnown=*/true)->isDeviceOnly();
  auto Run = [=] {
    cudaError_t Error = checkPresent(To, Extent);
    for (uint64_t Row = 0; !Error && Row < Extent.height * Extent.depth; ++Row)
      fillRow(rowAddress(To, Extent, Row), Value, Unit, Extent.width);
    return Error;
  };
  JobRef Job = streams().submit(Stream, {Work::Transfer, Run});
  if (When == Returns::WhenDone && !IsDevice)
    synchronize(Job);
}

} // namespace cucheck::cpu
