// One CUDA call on its way through the runtime.

#ifndef CUCHECK_HOST_CORE_APICALL_H
#define CUCHECK_HOST_CORE_APICALL_H

#include "cucheck/abi/Pools.h"
#include "report/Report.h"
#include "support/Basics.h"

#include <cuda_runtime_api.h>
#include <functional>
#include <optional>

namespace cucheck {

/// The program's own call, with its arguments bound.
using RealCall = FunctionRef<cudaError_t()>;

/// Builds the report of a failure, once it is known whether the program has
/// ignored it.
using Explanation = std::function<Report(bool WasIgnored)>;

/// What a call returns that was reported and not carried out.
constexpr cudaError_t Refused = cudaErrorInvalidValue;

class ApiCall {
public:
  /// \p Frame is the frame pointer of the wrapper.
  ApiCall(const abi::Call &Raw, const void *Frame)
      : Raw(Raw), Source(&Raw), Frame(Frame) {}

  /// Takes the site and the origins from the <<<>>> that led here.
  void adoptSource(const abi::Call &Launch) { Source = &Launch; }

  /// With its callers; for remembering.
  Place place() const;
  const abi::Argument &argument(unsigned Index) const;
  const char *callee() const { return Source->Where->Callee; }
  bool isResultUsed() const {
    return Source->Where->Flags & abi::Site::ResultUsed;
  }

  /// The pointer that the argument \p Pointer was computed from.
  uintptr_t originOf(uintptr_t Pointer) const;

  /// Where the arguments with the value \p Pointer come from, if they agree.
  /// There are at least \p Count of them.
  abi::Lineage lineageOf(uintptr_t Pointer, unsigned Count = 1) const;

  /// \p Stream, with the default stream spelled out if it is per thread.
  cudaStream_t resolve(cudaStream_t Stream) const;

  /// An allocator says where the program keeps the new pointer.
  void allocatesInto(void *const *Out) const { Target = Out; }
  /// What is there now; nothing for any other call.
  std::optional<uintptr_t> allocated() const {
    return Target ? std::optional(addressOf(*Target)) : std::nullopt;
  }

  /// For an allocation, copy, launch or free: reports what went wrong earlier.
  void begin() const;

  /// Reports what kernels have found, and notes a failure. Returns \p Result.
  cudaError_t finish(cudaError_t Result, Explanation Explain = nullptr) const;

  /// For a failure that shows \p Misuse, whether or not the program looks.
  cudaError_t finishReported(cudaError_t Result, const Report &Misuse) const;

  /// A function of the caller's own cudart.
#define CUCHECK_ACCESSOR(Name)                                                 \
  template <typename... Arguments> auto Name(Arguments... Each) const {        \
    return reinterpret_cast<decltype(&::Name)>(                                \
        Raw.CudartFunctions[static_cast<int>(abi::Cudart::Name)])(Each...);    \
  }
  CUCHECK_CUDART_FUNCTIONS(CUCHECK_ACCESSOR)
#undef CUCHECK_ACCESSOR

  /// That cudart's cudaPeekAtLastError, to call later.
  auto lastErrorPeek() const {
    return reinterpret_cast<cudaError_t (*)()>(
        Raw.CudartFunctions[static_cast<int>(
            abi::Cudart::cudaPeekAtLastError)]);
  }

private:
  const abi::Call &Raw;
  const abi::Call *Source;
  const void *Frame;
  mutable void *const *Target = nullptr;
};

/// Undoes what the runtime's own cudart calls do to the last error.
class LastErrorGuard {
public:
  explicit LastErrorGuard(const ApiCall &C)
      : C(C), WasClear(C.cudaPeekAtLastError() == cudaSuccess) {}
  void restore() const {
    if (WasClear)
      C.cudaGetLastError();
  }

private:
  const ApiCall &C;
  bool WasClear;
};

} // namespace cucheck

#endif
