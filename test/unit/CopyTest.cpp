#include "ApiTest.h"

#include "core/memory/Arrays.h"

namespace cucheck::test {
namespace {

using CopyTest = ApiTest;

constexpr cudaChannelFormatDesc Floats{32, 0, 0, 0, cudaChannelFormatKindFloat};
constexpr auto OnDevice = cudaMemcpyDeviceToDevice;

TEST_F(CopyTest, TheLastRowNeedsNoPadding) {
  char *To = allocate(3 * 64 + 10);
  char *From = allocate(1000);
  EXPECT_EQ(IDLE(cudaMemcpy2D, To, 64, From, 10, 10, 4, OnDevice), cudaSuccess);
  EXPECT_NE(IDLE(cudaMemcpy2D, To, 64, From, 11, 11, 4, OnDevice), cudaSuccess);
  EXPECT_TRUE(reported({"writes 1 byte past the end", "4 rows of 11 bytes"}));
}

TEST_F(CopyTest, PositionsMoveA3DCopy) {
  cudaMemcpy3DParms P{};
  P.dstPtr = {allocate(16 * 4 * 3), 16, 16, 4};
  P.srcPtr = {allocate(1000), 8, 8, 2};
  P.extent = {8, 2, 2};
  P.dstPos = {8, 2, 1};
  P.kind = OnDevice;
  EXPECT_EQ(IDLE(cudaMemcpy3D, &P), cudaSuccess);
  ++P.dstPos.y;
  IDLE(cudaMemcpy3DAsync, &P, nullptr);
  EXPECT_TRUE(reported({"16 bytes past the end", "2 slices of 2 rows"}));
}

TEST_F(CopyTest, SizesThatWrapAroundAreTooLarge) {
  char *To = allocate(100);
  IDLE(cudaMemset, To + 50, 0, SIZE_MAX - 10);
  EXPECT_TRUE(reported({"far past the end", "negative"}));
  IDLE(cudaMemset2D, To, size_t{1} << 32, 0, 1, (size_t{1} << 32) + 1);
  EXPECT_TRUE(reported({"copy-out-of-bounds"}));
}

TEST_F(CopyTest, InterleavedRowsDoNotOverlap) {
  char *Matrix = allocate(64 * 8);
  EXPECT_EQ(IDLE(cudaMemcpy2D, Matrix + 32, 64, Matrix, 64, 32, 8, OnDevice),
            cudaSuccess);
  IDLE(cudaMemcpy2D, Matrix + 31, 64, Matrix, 64, 32, 8, OnDevice);
  EXPECT_TRUE(reported({"copy-overlap"}));
}

TEST_F(CopyTest, ShortPitchesAndSlicesExplainAFailure) {
  char *To = allocate(100);
  char *From = allocate(4000);
  FAILING(cudaErrorInvalidPitchValue, cudaMemcpy2D, To, 10, From, 40, 40, 100,
          OnDevice);
  EXPECT_TRUE(reported({"api-error", "destination's pitch is 10 bytes"}));
  FAILING(cudaErrorInvalidValue, cudaMemset3D, {From, 10, 10, 2}, 0,
          {10, 3, 2});
  EXPECT_TRUE(reported({"api-error", "slices are 2 rows apart"}));
}

TEST_F(CopyTest, NullParametersAreLeftToCuda) {
  EXPECT_EQ(FAILING(cudaErrorInvalidValue, cudaMemcpy3D, nullptr),
            cudaErrorInvalidValue);
  EXPECT_TRUE(reported({"cudaMemcpy3D failed", "api-error"}));
}

TEST_F(CopyTest, PeerCopiesAreHeldToBothDevices) {
  char *Near = allocate(100);
  cudaSetDevice(1);
  char *Far = allocate(60);
  EXPECT_EQ(IDLE(cudaMemcpyPeer, Near, 0, Far, 1, 60), cudaSuccess);
  IDLE(cudaMemcpyPeerAsync, Near, 0, Far, 1, 100, nullptr);
  EXPECT_TRUE(reported({"reads 40 bytes past the end"}));
  cudaMemcpy3DPeerParms P{};
  P.dstPtr = {Far, 10, 10, 10};
  P.srcPtr = {Near, 10, 10, 10};
  P.extent = {10, 10, 1};
  IDLE(cudaMemcpy3DPeer, &P);
  EXPECT_TRUE(reported({"writes 40 bytes past the end"}));
}

#if CUDART_VERSION >= 13000
TEST_F(CopyTest, EachCopyOfABatchIsChecked) {
  void *To[] = {allocate(100), allocate(10)};
  const void *From[] = {allocate(100), allocate(100)};
  size_t Sizes[] = {100, 11};
  EXPECT_EQ(IDLE(cudaMemcpyBatchAsync, To, From, Sizes, 1, nullptr, nullptr, 0,
                 nullptr),
            cudaSuccess);
  IDLE(cudaMemcpyBatchAsync, To, From, Sizes, 2, nullptr, nullptr, 0, nullptr);
  EXPECT_TRUE(reported({"writes 1 byte past the end"}));

  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
  cudaMemcpy3DBatchOp Copy{};
  Copy.dst.type = Copy.src.type = cudaMemcpyOperandTypePointer;
  Copy.dst.op.ptr.ptr = To[0];
  Copy.src.op.ptr.ptr = const_cast<void *>(From[0]);
  Copy.extent = {5, 5, 4};
  EXPECT_EQ(IDLE(cudaMemcpy3DBatchAsync, 1, &Copy, 0, nullptr), cudaSuccess);
  Copy.src.op.ptr.layerHeight = 6;
  IDLE(cudaMemcpy3DBatchAsync, 1, &Copy, 0, nullptr);
  EXPECT_TRUE(reported({"reads 15 bytes past the end"}));
}
#endif

TEST_F(CopyTest, AMemsetValueMustFitAByteOrRepeatOne) {
  char *To = allocate(64);
  for (int Honest : {0, 1, -1, 255, -128, 0xffff, 0x3f3f3f3f, ~0x01010101})
    IDLE(cudaMemset, To, Honest, 64);
  EXPECT_EQ(IDLE(cudaMemset, To, INT32_MAX, 64), cudaSuccess);
  EXPECT_TRUE(reported({"warning", "2147483647", "0xff", "type-mismatch"}));
}

TEST_F(CopyTest, A3DCopyWithAnArrayCountsElements) {
  auto *Array = newHandle<cudaArray_t>();
  IDLE(cudaMalloc3DArray, &Array, &Floats, {8, 4, 2}, 0);
  cudaMemcpy3DParms P{};
  P.dstArray = Array;
  P.srcPtr = {allocate(32 * 4 * 2 - 1), 32, 8, 4};
  P.extent = {8, 4, 2};
  P.kind = cudaMemcpyDefault;
  IDLE(cudaMemcpy3D, &P);
  EXPECT_TRUE(reported({"reads 1 byte past the end"}));

  P.srcPtr = {allocate(4000), 128, 32, 4};
  P.extent.width = 8 * sizeof(float);
  FAILING(cudaErrorInvalidValue, cudaMemcpy3D, &P);
  EXPECT_TRUE(reported({"copy-out-of-bounds", "2 slices of 4 rows of 32 bytes",
                        "in elements and not in bytes"}));
}

TEST_F(CopyTest, AnArrayIsAccusedOnlyIfCudaAgrees) {
  auto *Array = newHandle<cudaArray_t>();
  char *From = allocate(4000);
  IDLE(cudaMallocArray, &Array, &Floats, 8, 4, 0);
  EXPECT_EQ(liveArrays().size(), 1U);
  FAILING(cudaErrorInvalidValue, cudaMemcpy2DToArray, Array, 4, 0, From, 32, 32,
          4, OnDevice);
  EXPECT_TRUE(reported({"reaches outside", "from byte 4 of row 0"}));

  IDLE(cudaFreeArray, Array);
  EXPECT_TRUE(liveArrays().empty());
  // Unchecked code may have been given the same handle since.
  IDLE(cudaMemcpy2DToArray, Array, 0, 0, From, 64, 64, 9, OnDevice);
  IDLE(cudaFreeArray, Array);
  FAILING(cudaErrorInvalidResourceHandle, cudaMemcpy2DFromArray, From, 32,
          Array, 0, 0, 32, 4, OnDevice);
  EXPECT_TRUE(reported({"use-after-free", "freed here by cudaFreeArray"}));
  FAILING(cudaErrorInvalidValue, cudaFreeArray, Array);
  EXPECT_TRUE(reported({"double-free"}));
}

TEST_F(CopyTest, ArraysHaveDeallocatorsOfTheirOwn) {
  auto *Levels = newHandle<cudaMipmappedArray_t>();
  IDLE(cudaMallocMipmappedArray, &Levels, &Floats, {8, 8, 0}, 2, 0);
  IDLE(cudaFreeArray, reinterpret_cast<cudaArray_t>(Levels));
  EXPECT_TRUE(reported({"invalid-free", "with cudaFreeMipmappedArray"}));
  CALL(cudaFree, Levels);
  EXPECT_TRUE(reported({"cudaFree cannot release"}));
  IDLE(cudaFreeArray, reinterpret_cast<cudaArray_t>(allocate(8)));
  EXPECT_TRUE(reported({"cudaFreeArray cannot release", "with cudaFree\n"}));
  CALL(cudaDeviceReset);
  EXPECT_TRUE(liveArrays().empty());
}

} // namespace
} // namespace cucheck::test
