#include "ApiTest.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace cucheck::test {
namespace {

using KernelCallsTest = ApiTest;

std::vector<const void *> Loaded;

TEST_F(KernelCallsTest, SettingTheBankSizeLoadsTheKernelIfCudaDoes) {
  auto Functions = cudartWith(
      abi::Cudart::cudaGetFuncBySymbol,
      +[](cudaFunction_t *, const void *Stub) {
        Loaded.push_back(Stub);
        return cudaErrorInvalidDeviceFunction;
      });
  void *const *CudartFunctions = Functions.data();
  const auto *Stub = newHandle<const void *>();

  FAILING(cudaErrorInvalidValue, cudaFuncSetSharedMemConfig, Stub,
          cudaSharedMemBankSizeEightByte);
  EXPECT_TRUE(reported({"cudaFuncSetSharedMemConfig failed", "api-error"}));
  EXPECT_TRUE(Loaded.empty());
  IDLE(cudaFuncSetSharedMemConfig, Stub, cudaSharedMemBankSizeFourByte);
  EXPECT_EQ(Loaded, std::vector{Stub});
}

} // namespace
} // namespace cucheck::test
