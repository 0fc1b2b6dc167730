#include "ApiTest.h"

#include "core/memory/Registry.h"
#include "support/Options.h"

#include <random>
#include <thread>

namespace cucheck::test {
namespace {

using LifetimeTest = ApiTest;

constexpr size_t MiB = 1 << 20;

TEST_F(LifetimeTest, AFreedAddressIsNotHandedOutAgainAtOnce) {
  char *Old = allocate(100);
  CALL(cudaFree, Old);
  EXPECT_NE(allocate(100), Old);
  IDLE(cudaMemset, Old, 0, 1);
  EXPECT_TRUE(reported({"use-after-free"}));
}

TEST_F(LifetimeTest, ADriverThatIsTooOldIsRefused) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto UseOldDriver = [&] {
    fake::IsBeforeCuda12 = true;
    allocate(100);
  };
  // Only one party can capture stderr.
  testing::internal::GetCapturedStderr();
  EXPECT_EXIT(UseOldDriver(), testing::ExitedWithCode(1), "driver is too old");
  testing::internal::CaptureStderr();
}

TEST_F(LifetimeTest, NeitherQuarantineNorPaddingMakesAnAllocationFail) {
  CALL(cudaFree, allocate(1));
  fake::limitMemory(8 * MiB - 1);
  CALL(cudaFree, allocate(6 * MiB));
  EXPECT_NE(allocate(8 * MiB), nullptr);
  EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);

  void *None = nullptr;
  CALL(cudaMalloc, &None, 1000);
  EXPECT_TRUE(reported({"api-error", "it asked for 1000 bytes"}));
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
}

TEST_F(LifetimeTest, WhatIsHeldBackIsBounded) {
  CALL(cudaFree, allocate(1));
  size_t Before = fake::bytesInUse();
  for (size_t I = 0; I < 30000; ++I)
    CALL(cudaFree, allocate(I % 100 ? 1 + I % 5000 : 3 * MiB + 1));
  EXPECT_LE(fake::bytesInUse() - Before,
            (options().QuarantineSizeMb + 1) * MiB);
  EXPECT_LE(registry().size(), 21000U);
}

TEST_F(LifetimeTest, UncheckedCodeMayFreeAndReuseAnAddress) {
  char *Old = allocate(100);
  cudaFree(Old);
  void *New = nullptr;
  cudaMalloc(&New, 300);
  ASSERT_EQ(New, Old);
  EXPECT_EQ(IDLE(cudaMemset, New, 0, 300), cudaSuccess);
  IDLE(cudaMemset, New, 0, 301);
  EXPECT_TRUE(reported({"1 byte past the end", "code that is not checked"}));
  EXPECT_EQ(CALL(cudaFree, New), cudaSuccess);
}

TEST_F(LifetimeTest, AResetFreesOnlyItsOwnDevice) {
  char *Kept = allocate(100);
  cudaSetDevice(1);
  char *Lost = allocate(5000);
  CALL(cudaDeviceReset);
  EXPECT_EQ(IDLE(cudaMemset, Kept, 0, 100), cudaSuccess);
  CALL(cudaFree, Lost);
  EXPECT_TRUE(reported({"double-free", "freed here by cudaDeviceReset"}));
  EXPECT_EQ(CALL(cudaFree, Kept), cudaSuccess);
  CALL(cudaFree, Kept);
  EXPECT_TRUE(reported({"double-free", "freed here by cudaFree"}));
}

TEST_F(LifetimeTest, PoolMemoryIsFreedInEitherWayButOnce) {
  auto *Stream = newHandle<cudaStream_t>();
  void *Block = nullptr;
  CALL(cudaMallocAsync, &Block, 100, Stream);
  EXPECT_EQ(CALL(cudaFree, Block), cudaSuccess);
  CALL(cudaMallocAsync, &Block, 100, Stream);
  EXPECT_EQ(CALL(cudaFreeAsync, Block, Stream), cudaSuccess);
  CALL(cudaFreeAsync, Block, Stream);
  EXPECT_TRUE(reported({"double-free"}));
}

TEST_F(LifetimeTest, AnIpcMappingLastsUntilItsLastClose) {
  void *Mapped = nullptr;
  CALL(cudaIpcOpenMemHandle, &Mapped, {}, 0);
  CALL(cudaIpcOpenMemHandle, &Mapped, {}, 0);
  CALL(cudaFree, Mapped);
  EXPECT_TRUE(reported({"invalid-free", "with cudaIpcCloseMemHandle"}));
  CALL(cudaIpcCloseMemHandle, Mapped);
  EXPECT_EQ(IDLE(cudaMemset, Mapped, 0, fake::ImportedBytes), cudaSuccess);
  IDLE(cudaMemset, Mapped, 0, fake::ImportedBytes + 1);
  EXPECT_TRUE(reported({"1 byte past the end", "opened here"}));
  CALL(cudaIpcCloseMemHandle, Mapped);
  IDLE(cudaMemset, Mapped, 0, 1);
  EXPECT_TRUE(reported({"use-after-free", "by cudaIpcCloseMemHandle"}));
}

TEST_F(LifetimeTest, OwnMemoryIsNeitherClosedNorExportedOnceFreed) {
  char *Own = allocate(100);
  cudaIpcMemHandle_t Handle{};
  EXPECT_EQ(IDLE(cudaIpcGetMemHandle, &Handle, Own), cudaSuccess);
  CALL(cudaIpcCloseMemHandle, Own);
  EXPECT_TRUE(reported({"invalid-free"}));
  CALL(cudaFree, Own);
  IDLE(cudaIpcGetMemHandle, &Handle, Own);
  EXPECT_TRUE(reported({"use-after-free"}));
}

TEST_F(LifetimeTest, PaddingDoesNotSpoilAttachingAWholeAllocation) {
  void *Managed = nullptr;
  CALL(cudaMallocManaged, &Managed, 1024, cudaMemAttachGlobal);
  CALL(cudaStreamAttachMemAsync, nullptr, Managed, 1024, cudaMemAttachSingle);
  EXPECT_EQ(fake::AttachedLength, 0U);
  CALL(cudaStreamAttachMemAsync, nullptr, Managed, 512, cudaMemAttachSingle);
  EXPECT_EQ(fake::AttachedLength, 512U);
}

void workOnce(std::mt19937 &Random, cudaStream_t Stream) {
  static const char Stub = 0;
  size_t Size = 1 + Random() % 100000;
  void *One = nullptr;
  void *Other = nullptr;
  CALL(cudaMalloc, &One, Size);
  CALL(cudaMallocAsync, &Other, Size, Stream);
  EXPECT_EQ(IDLE(cudaMemsetAsync, One, 0, Size, Stream), cudaSuccess);
  EXPECT_EQ(IDLE(cudaMemcpy, Other, One, Size, cudaMemcpyDefault), cudaSuccess);
  IDLE(cudaLaunchKernel, &Stub, 1, 1, nullptr, 0, Stream);

  auto *Graph = static_cast<cudaGraph_t>(One);
  auto *Node = static_cast<cudaGraphNode_t>(One);
  auto *Exec = static_cast<cudaGraphExec_t>(One);
  IDLE(cudaGraphAddMemcpyNode1D, &Node, Graph, nullptr, 0, One, Other, Size,
       cudaMemcpyDefault);
  IDLE(cudaGraphInstantiate, &Exec, Graph, 0);
  EXPECT_EQ(IDLE(cudaGraphLaunch, Exec, Stream), cudaSuccess);
  IDLE(cudaGraphExecDestroy, Exec);
  IDLE(cudaGraphDestroy, Graph);

  FAILING(cudaErrorInvalidValue, cudaStreamSynchronize, Stream);
  FAILING(cudaErrorInvalidValue, cudaGetLastError);
  IDLE(cudaStreamSynchronize, Stream);
  cudaSetDevice(static_cast<int>(Random() % 2));
  EXPECT_EQ(CALL(cudaFreeAsync, Other, Stream), cudaSuccess);
  EXPECT_EQ(CALL(cudaFree, One), cudaSuccess);
}

TEST_F(LifetimeTest, ThreadsThatShareDevicesAccuseNoOne) {
  std::vector<std::thread> Threads;
  Threads.reserve(16);
  for (unsigned Seed = 0; Seed < 16; ++Seed)
    Threads.emplace_back([Seed, Stream = newHandle<cudaStream_t>()] {
      std::mt19937 Random(Seed);
      for (int I = 0; I < 250; ++I)
        workOnce(Random, Stream);
    });
  for (std::thread &Each : Threads)
    Each.join();
}

} // namespace
} // namespace cucheck::test
