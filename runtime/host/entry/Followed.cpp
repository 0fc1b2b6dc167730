// Takes the place of some of a shared cudart's functions, so that the runtime
// sees what a framework's unchecked code does. Checked code gets here too, but
// from within its own wrapper, and is then passed straight on.

#include "checks/Checks.h"
#include "core/framework/Buffers.h"
#include "cucheck/framework.h"
#include "report/RunCounts.h"
#include "support/Rebinding.h"
#include "support/Reentry.h"

#include <dlfcn.h>
#include <unordered_set>

#define CUCHECK_LEADING(...) __VA_ARGS__ __VA_OPT__(, )
#define CUCHECK_API(Name, Parameters, ...)                                     \
  extern "C" cudaError_t __cucheck_##Name(                                     \
      CUCHECK_LEADING Parameters const cucheck::abi::Call *);                  \
  using Type##Name = cudaError_t Parameters;
#include "cucheck/abi/Api.def"

namespace cucheck {

static void *Cudart;
static std::array<void *, static_cast<size_t>(abi::Cudart::Count)>
    CudartFunctions;

namespace {

/// Stands in for one function: calls Handler with a description of the call,
/// and the arguments. \p Key tells the instances apart.
template <int Key, typename Signature, auto Handler> struct StandIn;
template <int Key, typename... Types, auto Handler>
struct StandIn<Key, cudaError_t(Types...), Handler> {
  static inline abi::Site Where;
  static inline abi::Call Raw;

  static cudaError_t call(Types... Arguments) {
    if (RuntimeScope::isActive())
      return reinterpret_cast<cudaError_t (*)(Types...)>(Raw.Real)(
          Arguments...);
    return Handler(Arguments..., &Raw);
  }

  static void addTo(std::vector<Rebinding> &List, const char *Name,
                    uint32_t Flags = 0) {
    void *Real = dlsym(Cudart, Name);
    if (!Real)
      return;
    // What the framework does about a failure is its own affair.
    Where = linelessSite(Name, Flags | abi::Site::ResultUsed |
                                   abi::Site::ChecksRaces);
    Raw = {&Where, Real, CudartFunctions.data(), 0, nullptr};
    List.push_back({Name, Real, reinterpret_cast<void *>(&call)});
  }
};

} // namespace

template <typename... Types>
static cudaError_t callReal(const abi::Call *Raw, Types... Arguments) {
  return reinterpret_cast<cudaError_t (*)(Types...)>(Raw->Real)(Arguments...);
}

/// Lets \p Visit ask cudart and the call for more, if the race check is on.
static void tellRaceCheck(const abi::Call *Raw,
                          FunctionRef<void(const ApiCall &)> Visit) {
  if (!hasRaceCheck())
    return;
  RuntimeScope Scope;
  auto Nothing = [] { return cudaSuccess; };
  Visit(ApiCall(*Raw, nullptr, Nothing, nullptr));
}

/// The aligned words of a kernel's parameters, any of which may be a pointer.
static std::vector<uintptr_t> wordsOf(const ApiCall &C, const void *Kernel,
                                      void **Arguments) {
  using Query = cudaError_t(const void *, size_t, size_t *, size_t *);
  static auto *Ask =
      reinterpret_cast<Query *>(dlsym(Cudart, "cudaFuncGetParamInfo"));
  std::vector<uintptr_t> Words;
  // Only a failure tells where the parameters end.
  if (!Ask || !Arguments || C.cudaPeekAtLastError() != cudaSuccess)
    return Words;
  size_t Offset = 0, Size = 0;
  for (unsigned I = 0; Ask(Kernel, I, &Offset, &Size) == cudaSuccess; ++I)
    for (size_t At = 0; At + sizeof(uintptr_t) <= Size; At += sizeof(uintptr_t))
      Words.push_back(pointerAt(Arguments, I, At));
  C.cudaGetLastError();
  return Words;
}

static void recordLaunch(const abi::Call *Raw, const void *Kernel,
                         void **Arguments, cudaStream_t Stream) {
  struct Seen : std::unordered_set<const void *> {};
  if (RunCounts *Counts = runCounts()) {
    RuntimeScope Scope;
    ++Counts->UncheckedLaunches;
    if (Locked<Seen>()->insert(Kernel).second)
      ++Counts->UncheckedKernels;
  }
  tellRaceCheck(Raw, [&](const ApiCall &C) {
    order::checkUnseenWork(C, Stream,
                           [&] { return wordsOf(C, Kernel, Arguments); });
  });
}

static cudaError_t launch(const void *Kernel, dim3 Grid, dim3 Block,
                          void **Arguments, size_t Shared, cudaStream_t Stream,
                          const abi::Call *Raw) {
  cudaError_t Result =
      callReal(Raw, Kernel, Grid, Block, Arguments, Shared, Stream);
  if (Result == cudaSuccess)
    recordLaunch(Raw, Kernel, Arguments, Stream);
  return Result;
}

static cudaError_t launchWith(const cudaLaunchConfig_t *Config,
                              const void *Kernel, void **Arguments,
                              const abi::Call *Raw) {
  cudaError_t Result = callReal(Raw, Config, Kernel, Arguments);
  if (Result == cudaSuccess)
    recordLaunch(Raw, Kernel, Arguments, Config->stream);
  return Result;
}

static void recordWrite(const ApiCall &C, void *To, cudaStream_t Stream) {
  order::checkUnseenWork(C, Stream, [&] { return std::vector{addressOf(To)}; });
}

static cudaError_t fill(void *To, int Value, size_t Size, cudaStream_t Stream,
                        const abi::Call *Raw) {
  cudaError_t Result = callReal(Raw, To, Value, Size, Stream);
  if (Result == cudaSuccess && Size)
    tellRaceCheck(Raw, [&](const ApiCall &C) { recordWrite(C, To, Stream); });
  return Result;
}

static cudaError_t copy(void *To, const void *From, size_t Size,
                        cudaMemcpyKind Kind, cudaStream_t Stream,
                        const abi::Call *Raw) {
  cudaError_t Result = callReal(Raw, To, From, Size, Kind, Stream);
  if (Result == cudaSuccess && Size)
    tellRaceCheck(Raw, [&](const ApiCall &C) {
      // A copy to pageable memory waits for its stream.
      if (askDriver(addressOf(To)))
        recordWrite(C, To, Stream);
      else
        order::OrderCheck::after(C, op::Synchronize{Stream});
    });
  return Result;
}

/// For a call that may wait for the device, or tell the host of its progress.
constexpr auto Synchronize = [](auto... All) {
  std::tuple Values(All...);
  constexpr size_t Count = sizeof...(All) - 1;
  const abi::Call *Raw = std::get<Count>(Values);
  cudaError_t Result = [&]<size_t... I>(std::index_sequence<I...>) {
    return callReal(Raw, std::get<I>(Values)...);
  }(std::make_index_sequence<Count>());
  tellRaceCheck(Raw, [](const ApiCall &) { order::assumeFinished(); });
  return Result;
};

static cudaError_t giveBack(void *Pointer, const abi::Call *Raw) {
  cucheck_forget_buffers(Pointer, 1);
  return Synchronize(Pointer, Raw);
}

static cudaError_t allocateInStream(void **Out, size_t Size,
                                    cudaStream_t Stream, const abi::Call *Raw) {
  cudaError_t Result = callReal(Raw, Out, Size, Stream);
  RuntimeScope Scope;
  if (Result != cudaSuccess)
    return Result;
  declareBuffer(addressOf(*Out), Size, Stream, BufferSource::CudaPool);
  // CUDA may have made the stream wait for the free of these bytes.
  if (hasRaceCheck())
    order::assumeOrderOfPool(addressOf(*Out), Size, Stream);
  return Result;
}

static cudaError_t freeInStream(void *Pointer, cudaStream_t Stream,
                                const abi::Call *Raw) {
  {
    RuntimeScope Scope;
    releaseBuffer(addressOf(Pointer));
  }
  return callReal(Raw, Pointer, Stream);
}

static std::vector<Rebinding> listStandIns() {
  std::vector<Rebinding> List;
#define CUCHECK_FOLLOW_AS(Name, Row, ...)                                      \
  StandIn<__COUNTER__, Type##Row, __VA_ARGS__>::addTo(List, Name);
#define CUCHECK_FOLLOW(Name, ...) CUCHECK_FOLLOW_AS(#Name, Name, __VA_ARGS__)
// With its variant for per-thread default streams.
#define CUCHECK_FOLLOW_BOTH(Name, Suffix, ...)                                 \
  CUCHECK_FOLLOW(Name, __VA_ARGS__)                                            \
  StandIn<__COUNTER__, Type##Name, __VA_ARGS__>::addTo(                        \
      List, #Name #Suffix, abi::Site::PerThreadStream);
// These go through the same wrappers as checked code's calls.
#define CUCHECK_WRAP(Name) CUCHECK_FOLLOW(Name, __cucheck_##Name)
#define CUCHECK_WRAP_BOTH(Name)                                                \
  CUCHECK_FOLLOW_BOTH(Name, _ptsz, __cucheck_##Name)
#include "entry/Followed.def"
  return List;
}

} // namespace cucheck

int cucheck_follow_cudart(const void *Function) {
  using namespace cucheck;
  RuntimeScope Scope;
  static const bool IsFollowed = [&] {
    if (!(Cudart = libraryAt(Function)))
      return false;
    auto *Next = CudartFunctions.begin();
#define CUCHECK_LOAD(Name) *Next++ = dlsym(Cudart, #Name);
    CUCHECK_CUDART_FUNCTIONS(CUCHECK_LOAD)
    bool IsDone =
        !std::ranges::count(CudartFunctions, nullptr) && rebind(listStandIns());
    dlerror();
    return IsDone;
  }();
  return IsFollowed;
}
