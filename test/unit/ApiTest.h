// Calls the runtime's wrappers as checked code does, on the fake GPUs.

#ifndef CUCHECK_TEST_UNIT_APITEST_H
#define CUCHECK_TEST_UNIT_APITEST_H

#include "FakeCuda.h"
#include "checks/Checks.h"
#include "core/copy/CopyRequest.h"
#include "cucheck/abi/Calls.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <initializer_list>

#define CUCHECK_LEADING(...) __VA_ARGS__ __VA_OPT__(, )
#define CUCHECK_API(Name, Parameters, ...)                                     \
  extern "C" cudaError_t __cucheck_##Name(                                     \
      CUCHECK_LEADING Parameters const cucheck::abi::Call *);
#include "cucheck/abi/Api.def"

namespace cucheck::test {

/// Reports are to be looked at, and not to end the tests.
inline const int OptionsAreSet =
    setenv("CUCHECK_OPTIONS", "halt_on_error=0", /*overwrite=*/1);

#define CUCHECK_ADDRESS(Name) reinterpret_cast<void *>(&Name),
inline void *const CudartFunctions[] = {
    CUCHECK_CUDART_FUNCTIONS(CUCHECK_ADDRESS)};

/// The same with one function replaced. The macros below use whatever is named
/// CudartFunctions where they stand.
template <typename Function>
auto cudartWith(abi::Cudart Which, Function *Replacement) {
  std::array<void *, std::size(CudartFunctions)> Functions{};
  std::copy_n(CudartFunctions, Functions.size(), Functions.begin());
  Functions[static_cast<int>(Which)] = reinterpret_cast<void *>(Replacement);
  return Functions;
}

template <cudaError_t Result, typename Function> struct Answer;
template <cudaError_t Result, typename... Parameters>
struct Answer<Result, cudaError_t (*)(Parameters...)> {
  static cudaError_t give(Parameters...) { return Result; }
};

inline const abi::Call *addressOfCall(const abi::Call &Call) { return &Call; }

inline abi::Site makeSite(const char *File, uint32_t Line, const char *Callee) {
  abi::Site Site{};
  Site.File = File;
  Site.Line = Line;
  Site.Column = 1;
  Site.Callee = Callee;
  return Site;
}

#define CUCHECK_WRAP(Real, Name, ...)                                          \
  __cucheck_##Name(CUCHECK_LEADING(__VA_ARGS__) addressOfCall(                 \
      {[] {                                                                    \
         static auto Site = makeSite(__FILE__, __LINE__, #Name);               \
         return &Site;                                                         \
       }(),                                                                    \
       reinterpret_cast<void *>(Real), CudartFunctions, 0, nullptr}))

/// A call, whose result the program ignores, of a function that FakeCuda has.
#define CALL(Name, ...) CUCHECK_WRAP(&::Name, Name, __VA_ARGS__)
/// The same for one that does nothing but return \p Result, or succeed.
#define FAILING(Result, Name, ...)                                             \
  CUCHECK_WRAP((&Answer<Result, decltype(&::Name)>::give), Name, __VA_ARGS__)
#define IDLE(Name, ...) FAILING(cudaSuccess, Name, __VA_ARGS__)

inline uintptr_t LastHandle = 0x1000;

/// A handle that differs from all others, of any type.
template <typename Handle> Handle newHandle() {
  return reinterpret_cast<Handle>(LastHandle += 16);
}

/// What checked code does after a call of a function that has no wrapper.
inline void observe(const char *Function) {
  abi::Site Site = makeSite(__FILE__, __LINE__, Function);
  abi::Call Raw{&Site, nullptr, CudartFunctions, 0, nullptr};
  auto Succeed = [] { return cudaSuccess; };
  ApiCall C(Raw, __builtin_frame_address(0), Succeed, nullptr);
  submit(C, op::Other{});
}

/// Fails a test that causes a report and does not expect it.
class ApiTest : public testing::Test {
protected:
  void SetUp() override { testing::internal::CaptureStderr(); }

  void TearDown() override {
    fake::limitMemory(SIZE_MAX);
    fake::CapturedStream = nullptr;
    for (int Device : {1, 0}) {
      cudaSetDevice(Device);
      CALL(cudaDeviceReset);
    }
    reportIgnoredFailures();
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  }

  /// Whether there has been just one report since the last look, with all of
  /// \p Parts in it.
  static testing::AssertionResult
  reported(std::initializer_list<const char *> Parts) {
    CALL(cudaFree, nullptr);
    reportIgnoredFailures();
    std::string Text = testing::internal::GetCapturedStderr();
    testing::internal::CaptureStderr();
    if (Text.find("[cucheck-") != Text.rfind("[cucheck-"))
      return testing::AssertionFailure() << "several reports:\n" << Text;
    for (const char *Part : Parts)
      if (Text.find(Part) == std::string::npos)
        return testing::AssertionFailure() << "no '" << Part << "' in:\n"
                                           << Text;
    return testing::AssertionSuccess();
  }

  static char *allocate(size_t Size) {
    void *Pointer = nullptr;
    EXPECT_EQ(CALL(cudaMalloc, &Pointer, Size), cudaSuccess);
    return static_cast<char *>(Pointer);
  }
};

} // namespace cucheck::test

#endif
