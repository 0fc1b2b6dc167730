// The wrappers that checked host code calls in place of CUDA's functions.

#include "checks/errors/Failures.h"
#include "checks/order/Calls.h"
#include "checks/order/Graphs.h"
#include "checks/order/HostCode.h"
#include "core/Devices.h"
#include "core/copy/Copy.h"
#include "core/graph/GraphMemory.h"
#include "core/graph/Graphs.h"
#include "core/launch/Attributes.h"
#include "core/launch/Launch.h"
#include "core/launch/LaunchLog.h"
#include "core/launch/Residency.h"
#include "core/launch/Stack.h"
#include "core/memory/Allocate.h"
#include "core/memory/Arrays.h"
#include "core/memory/Release.h"
#include "core/memory/Sharing.h"
#include "entry/Nested.h"
#include "support/Reentry.h"

using namespace cucheck;

// clang-format off
#define CUCHECK_LEADING(...) __VA_ARGS__ __VA_OPT__(,)
// clang-format on
#define CUCHECK_LATER(...) [&] { return __VA_ARGS__; }
#define CUCHECK_REAL(...) CUCHECK_LATER(Real(__VA_ARGS__))
#define CUCHECK_AS(Name, ...) check##Name(C, __VA_ARGS__)

// A row cannot list its own arguments, which a call from within the runtime has
// to pass on untouched. So the wrapper is defined as the friend of a template,
// where they are a pack.
#define CUCHECK_WRAPPER(Name, Parameters, ...)                                 \
  extern "C" __attribute__((visibility("default"))) cudaError_t                \
  __cucheck_##Name(CUCHECK_LEADING Parameters const cucheck::abi::Call *);     \
  template <typename Callable>                                                 \
  static cudaError_t check##Name(ApiCall &C,                                   \
                                 CUCHECK_LEADING Parameters Callable Real) {   \
    return __VA_ARGS__;                                                        \
  }                                                                            \
  template <typename> struct Wrap##Name;                                       \
  template <typename... Types> struct Wrap##Name<cudaError_t(Types...)> {      \
    friend cudaError_t __cucheck_##Name(Types... Arguments,                    \
                                        const cucheck::abi::Call *Raw) {       \
      auto Real = reinterpret_cast<cudaError_t (*)(Types...)>(Raw->Real);      \
      RuntimeScope Scope;                                                      \
      if (Scope.isNested())                                                    \
        return finishNested(Real(Arguments...), Arguments...);                 \
      ApiCall C(*Raw, __builtin_frame_address(0));                             \
      return check##Name(C, Arguments..., Real);                               \
    }                                                                          \
  };                                                                           \
  template struct Wrap##Name<cudaError_t Parameters>;                          \
  [[gnu::used]] static const auto Keep##Name = &__cucheck_##Name;

#define CUCHECK_API CUCHECK_WRAPPER
#include "cucheck/abi/Api.def"
#define CUCHECK_API CUCHECK_WRAPPER
#include "cucheck/abi/ApiCuda12.def"

// The rows of Api.def have the parameters of CUDA 13.
#if CUDART_VERSION / 1000 == 13
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define CUCHECK_API(Name, Parameters, ...)                                     \
  static_assert(std::is_same_v<decltype(&::Name), cudaError_t(*) Parameters>);
#include "cucheck/abi/Api.def"
#endif
