#include "ApiTest.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace cucheck::test {
namespace {

/// An array of 4 rows of 32 bytes, and a buffer of the same size.
class ArrayCopyTest : public ApiTest {
protected:
  void SetUp() override {
    ApiTest::SetUp();
    IDLE(cudaMallocArray, &Array, &Floats, 8, 4, 0);
    Buffer = allocate(Size);
  }

  /// \p Copy fits if it is given 0, and is a byte too long if it is given 1.
  template <typename Function>
  static testing::AssertionResult isHeldTo(const char *Message, Function Copy) {
    if (Copy(0) != cudaSuccess || Copy(1) == cudaSuccess)
      return testing::AssertionFailure() << "the wrong copy was refused";
    return reported({Message, "copy-out-of-bounds"});
  }

  static constexpr cudaChannelFormatDesc Floats{32, 0, 0, 0,
                                                cudaChannelFormatKindFloat};
  static constexpr auto Across = cudaMemcpyDeviceToDevice;
  static constexpr size_t Size = 128;
  static constexpr const char *Reads = "reads 1 byte past the end";
  static constexpr const char *Writes = "writes 1 byte past the end";
  cudaArray_t Array = newHandle<cudaArray_t>();
  char *Buffer = nullptr;
};

TEST_F(ArrayCopyTest, TheLinearEndIsHeldToItsBuffer) {
  EXPECT_TRUE(isHeldTo(Reads, [&](int Skip) {
    return IDLE(cudaMemcpy2DToArrayAsync, Array, 0, 0, Buffer + Skip, 32, 32, 4,
                Across, nullptr);
  }));
  EXPECT_TRUE(isHeldTo(Writes, [&](int Skip) {
    return IDLE(cudaMemcpy2DFromArrayAsync, Buffer + Skip, 32, Array, 0, 0, 32,
                4, Across, nullptr);
  }));
  EXPECT_TRUE(isHeldTo(Reads, [&](int Skip) {
    return IDLE(cudaMemcpyToArray, Array, 0, 0, Buffer + Skip, Size, Across);
  }));
  EXPECT_TRUE(isHeldTo(Reads, [&](int Skip) {
    return IDLE(cudaMemcpyToArrayAsync, Array, 0, 0, Buffer + Skip, Size,
                Across, nullptr);
  }));
  EXPECT_TRUE(isHeldTo(Writes, [&](int Skip) {
    return IDLE(cudaMemcpyFromArray, Buffer + Skip, Array, 0, 0, Size, Across);
  }));
  EXPECT_TRUE(isHeldTo(Writes, [&](int Skip) {
    return IDLE(cudaMemcpyFromArrayAsync, Buffer + Skip, Array, 0, 0, Size,
                Across, nullptr);
  }));
  EXPECT_TRUE(isHeldTo(Reads, [&](int Skip) {
    cudaMemcpy3DPeerParms Copy{};
    Copy.dstArray = Array;
    Copy.srcPtr = {Buffer + Skip, 32, 8, 4};
    Copy.extent = {8, 4, 1};
    return IDLE(cudaMemcpy3DPeerAsync, &Copy, nullptr);
  }));
}

TEST_F(ArrayCopyTest, EitherArrayOfTwoMayBeTooSmall) {
  auto *Large = newHandle<cudaArray_t>();
  IDLE(cudaMallocArray, &Large, &Floats, 64, 64, 0);
  EXPECT_EQ(
      IDLE(cudaMemcpy2DArrayToArray, Large, 0, 0, Array, 0, 0, 32, 4, Across),
      cudaSuccess);
  FAILING(cudaErrorInvalidValue, cudaMemcpy2DArrayToArray, Large, 0, 0, Array,
          0, 1, 32, 4, Across);
  EXPECT_TRUE(reported({"reaches outside", "from byte 0 of row 1"}));

  EXPECT_EQ(
      IDLE(cudaMemcpyArrayToArray, Array, 0, 0, Large, 0, 0, Size, Across),
      cudaSuccess);
  FAILING(cudaErrorInvalidValue, cudaMemcpyArrayToArray, Array, 4, 0, Large, 0,
          0, Size, Across);
  EXPECT_TRUE(reported({"reaches outside", "from byte 4 of row 0"}));
}

TEST_F(ArrayCopyTest, APartOfAnotherObjectMayHaveAFreedArraysHandle) {
  auto Borrowing = [&](auto Borrow) {
    IDLE(cudaMallocArray, &Array, &Floats, 8, 4, 0);
    IDLE(cudaFreeArray, Array);
    Borrow();
    return Array;
  };
#define REJECTED(Handle)                                                       \
  FAILING(cudaErrorInvalidValue, cudaMemcpyToArray, Handle, 0, 0, Buffer,      \
          Size, Across)
  REJECTED(Borrowing([] {}));
  EXPECT_TRUE(reported({"use-after-free"}));
  REJECTED(
      Borrowing([&] { IDLE(cudaGetMipmappedArrayLevel, &Array, nullptr, 1); }));
  EXPECT_TRUE(reported({"api-error"}));
  REJECTED(Borrowing([&] { IDLE(cudaArrayGetPlane, &Array, nullptr, 1); }));
  EXPECT_TRUE(reported({"api-error"}));
  REJECTED(Borrowing([&] {
    IDLE(cudaGraphicsSubResourceGetMappedArray, &Array, nullptr, 0, 0);
  }));
  EXPECT_TRUE(reported({"api-error"}));
#undef REJECTED
}

TEST_F(ArrayCopyTest, AMipmappedArrayIsFreedOnceAndByItsOwnFunction) {
  auto *Levels = newHandle<cudaMipmappedArray_t>();
  IDLE(cudaMallocMipmappedArray, &Levels, &Floats, {8, 8, 0}, 2, 0);
  EXPECT_EQ(IDLE(cudaFreeMipmappedArray, Levels), cudaSuccess);
  FAILING(cudaErrorInvalidValue, cudaFreeMipmappedArray, Levels);
  EXPECT_TRUE(reported({"double-free"}));
  IDLE(cudaFreeMipmappedArray, reinterpret_cast<cudaMipmappedArray_t>(Array));
  EXPECT_TRUE(reported({"invalid-free", "with cudaFreeArray"}));
}

TEST_F(ArrayCopyTest, FreedMemoryCannotBackATextureOrBeExported) {
  cudaResourceDesc Resource{};
  Resource.resType = cudaResourceTypeLinear;
  Resource.res.linear = {Buffer, Floats, Size};
  cudaTextureObject_t Texture = 0;
  cudaMemPoolPtrExportData Exported{};
  EXPECT_EQ(
      IDLE(cudaCreateTextureObject, &Texture, &Resource, nullptr, nullptr),
      cudaSuccess);
  EXPECT_EQ(IDLE(cudaMemPoolExportPointer, &Exported, Buffer), cudaSuccess);

  Resource.res.linear.devPtr = Buffer = allocate(Size);
  CALL(cudaFree, Buffer);
  IDLE(cudaCreateTextureObject, &Texture, &Resource, nullptr, nullptr);
  EXPECT_TRUE(reported({"cudaCreateTextureObject is given", "use-after-free"}));
  IDLE(cudaMemPoolExportPointer, &Exported, Buffer);
  EXPECT_TRUE(
      reported({"cudaMemPoolExportPointer is given", "use-after-free"}));
}

} // namespace
} // namespace cucheck::test
