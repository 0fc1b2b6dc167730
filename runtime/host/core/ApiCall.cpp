#include "core/ApiCall.h"

#include "core/Driver.h"
#include "core/Events.h"
#include "core/fault/Faults.h"
#include "report/Sink.h"

#include <dlfcn.h>
#include <span>

namespace cucheck {

template <auto Driver::*Describe> static const char *textOf(CUresult Error) {
  const char *Text = nullptr;
  (driver().*Describe)(Error, &Text);
  return Text ? Text : "unknown error";
}

void *ApiCall::helper(abi::Cudart Which) const {
  if (!isOfDriver())
    return Raw.CudartFunctions[static_cast<int>(Which)];
  switch (Which) {
  case abi::Cudart::cudaGetErrorName:
    return reinterpret_cast<void *>(textOf<&Driver::cuGetErrorName>);
  case abi::Cudart::cudaGetErrorString:
    return reinterpret_cast<void *>(textOf<&Driver::cuGetErrorString>);
  case abi::Cudart::cudaGetLastError:
  case abi::Cudart::cudaPeekAtLastError:
    return reinterpret_cast<void *>(+[] { return cudaSuccess; });
  case abi::Cudart::cudaGetFuncBySymbol:
    // The checks have kernels of their own among the program's.
    if (void *Shared = dlsym(RTLD_DEFAULT, "cudaGetFuncBySymbol"))
      return Shared;
    dlerror();
    [[fallthrough]];
  default:
    return reinterpret_cast<void *>(
        +[](void *, const void *) { return cudaErrorInvalidSymbol; });
  }
}

Place ApiCall::place() const {
  // A call by a framework has no line, and its callers keep no frame pointers.
  const abi::Site *Site = intern(*Source->Where);
  const ScriptStack *Script = currentScript();
  return {Site, Script && !Site->Line ? nullptr : walkFrames(Frame), Script};
}

const abi::Argument &ApiCall::argument(unsigned Index) const {
  return Place{intern(*Source->Where)}.argument(Index);
}

uintptr_t ApiCall::rootOf(uintptr_t Pointer) const {
  for (auto [Value, Base] : std::span(Source->Origins, Source->NumOrigins))
    if (addressOf(Value) == Pointer && !abi::isLineage(addressOf(Base)))
      return addressOf(Base);
  return Pointer;
}

abi::Lineage ApiCall::sliceEvidenceOf(uintptr_t Pointer, unsigned Count) const {
  uintptr_t Root = rootOf(Pointer);
  unsigned Described = 0;
  unsigned Slices = 0;
  for (uint64_t I = 0; I < Source->NumOrigins; ++I) {
    if (addressOf(Source->Origins[I].Value) != Pointer)
      continue;
    uintptr_t Base = addressOf(Source->Origins[I].Base);
    if (Base == static_cast<uintptr_t>(abi::Lineage::Slice))
      ++Slices;
    else if (Base == Root)
      ++Described;
    else
      return abi::Lineage::Pool;
  }
  if (Root != Pointer && Described < Count)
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
  if (!isOfDriver())
    requireSameDevice([&] { return cudaGetErrorName(cudaSuccess); });
  reportFaults();
  events::callBegins(*this);
}

void ApiCall::reportRejection(const Report &Misuse) {
  IsFailureReported = true;
  emit(Misuse);
}

} // namespace cucheck
