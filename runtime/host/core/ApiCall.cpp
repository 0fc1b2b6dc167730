#include "core/ApiCall.h"

#include "checks/errors/Failures.h"
#include "checks/order/Calls.h"
#include "checks/order/Tracking.h"
#include "checks/usage/Mistakes.h"
#include "core/Driver.h"
#include "core/Lifecycle.h"
#include "core/fault/Faults.h"
#include "report/Sink.h"

namespace cucheck {

Place ApiCall::place() const {
  return {intern(*Source->Where), walkFrames(Frame)};
}

const abi::Argument &ApiCall::argument(unsigned Index) const {
  return Place{intern(*Source->Where)}.argument(Index);
}

uintptr_t ApiCall::originOf(uintptr_t Pointer) const {
  for (uint64_t I = 0; I < Source->NumOrigins; ++I)
    if (addressOf(Source->Origins[I].Value) == Pointer &&
        !abi::isLineage(addressOf(Source->Origins[I].Base)))
      return addressOf(Source->Origins[I].Base);
  return Pointer;
}

abi::Lineage ApiCall::lineageOf(uintptr_t Pointer, unsigned Count) const {
  uintptr_t Origin = originOf(Pointer);
  unsigned Described = 0;
  unsigned Slices = 0;
  for (uint64_t I = 0; I < Source->NumOrigins; ++I) {
    if (addressOf(Source->Origins[I].Value) != Pointer)
      continue;
    uintptr_t Base = addressOf(Source->Origins[I].Base);
    if (Base == static_cast<uintptr_t>(abi::Lineage::Slice))
      ++Slices;
    else if (Base == Origin)
      ++Described;
    else
      return abi::Lineage::Pool;
  }
  if (Origin != Pointer && Described < Count)
    return abi::Lineage::Pool;
  return Slices >= std::max(Described, Count) ? abi::Lineage::Slice
                                              : abi::Lineage::Unknown;
}

cudaStream_t ApiCall::resolve(cudaStream_t Stream) const {
  return !Stream && Raw.Where->Flags & abi::Site::PerThreadStream
             ? cudaStreamPerThread
             : Stream;
}

void ApiCall::begin() const {
  requireSameDevice(cudaGetErrorName(cudaSuccess));
  reportFaults();
  noticeUncheckedFetches();
  reportMistake(*this, *Source->Where);
}

cudaError_t ApiCall::finish(cudaError_t Result, Explanation Explain) const {
  watchForExit();
  reportFaults();
  if (order::isTracked())
    order::finishCall(*this);
  if (Result != cudaSuccess)
    noteFailure(*this, Result, std::move(Explain));
  return Result;
}

cudaError_t ApiCall::finishReported(cudaError_t Result,
                                    const Report &Misuse) const {
  finish(cudaSuccess);
  emit(Misuse);
  return Result;
}

} // namespace cucheck
