// The wrappers that checked host code calls in place of CUDA's functions.

#include "api/Allocate.h"
#include "api/Arrays.h"
#include "api/Copy.h"
#include "api/Devices.h"
#include "api/Failures.h"
#include "api/Release.h"
#include "api/Sharing.h"
#include "graph/GraphMemory.h"
#include "graph/Graphs.h"
#include "launch/Attributes.h"
#include "launch/Launch.h"
#include "launch/LaunchLog.h"
#include "launch/Residency.h"
#include "launch/Stack.h"
#include "order/Calls.h"
#include "order/Graphs.h"
#include "order/HostCode.h"

using namespace cucheck;

// clang-format off
#define CUCHECK_LEADING(...) __VA_ARGS__ __VA_OPT__(,)
// clang-format on
#define CUCHECK_LATER(...) [&] { return __VA_ARGS__; }
#define CUCHECK_REAL(...) CUCHECK_LATER(Real(__VA_ARGS__))

#define CUCHECK_API(Name, Parameters, ...)                                     \
  extern "C" __attribute__((visibility("default"))) cudaError_t                \
  __cucheck_##Name(CUCHECK_LEADING Parameters const cucheck::abi::Call *Raw) { \
    ApiCall C(*Raw, __builtin_frame_address(0));                               \
    auto Real = reinterpret_cast<cudaError_t(*) Parameters>(Raw->Real);        \
    return __VA_ARGS__;                                                        \
  }
#include "cucheck/abi/Api.def"

// The rows have the parameters of CUDA 13. The plugin leaves alone a function
// that has others in the program's release.
#if CUDART_VERSION / 1000 == 13
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define CUCHECK_API(Name, Parameters, ...)                                     \
  static_assert(std::is_same_v<decltype(&::Name), cudaError_t(*) Parameters>);
#include "cucheck/abi/Api.def"
#endif
