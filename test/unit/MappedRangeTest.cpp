#include "ApiTest.h"

#include "core/launch/Arguments.h"
#include "core/memory/Untracked.h"

namespace cucheck::test {
namespace {

constexpr size_t Page = fake::MappingBytes;

struct MappedRangeTest : ApiTest {
  /// Reserves \p Count pages at \p At, and maps the first \p Mapped.
  static char *reserve(char *At, size_t Count, size_t Mapped) {
    fake::Reservations[addressOf(At)] = Count * Page;
    for (size_t I = 0; I < Mapped; ++I)
      fake::Mappings[addressOf(At + I * Page)] = CU_MEM_LOCATION_TYPE_DEVICE;
    return At;
  }

  /// Addresses that no other test has used.
  static char *freshAddresses() {
    static uintptr_t Next = uintptr_t{1} << 40;
    return reinterpret_cast<char *>(Next += 64 * Page);
  }

  static abi::Bounds boundsOf(const char *Pointer) {
    return boundsOfForeign(*askDriver(addressOf(Pointer)), addressOf(Pointer));
  }
};

TEST_F(MappedRangeTest, MappingsMayBeCrossedButNotReservations) {
  char *First = reserve(freshAddresses(), 2, 2);
  reserve(First + 2 * Page, 1, 1);
  EXPECT_EQ(boundsOf(First).Length, 2 * Page);
  EXPECT_EQ(abi::kindOf(boundsOf(First).Origin), abi::OriginKind::Exact);
  EXPECT_EQ(boundsOf(First + Page).Lo, addressOf(First));
  EXPECT_EQ(IDLE(cudaMemset, First, 0, 2 * Page), cudaSuccess);
  IDLE(cudaMemset, First, 0, 2 * Page + 1);
  EXPECT_TRUE(reported({"1 byte past the end"}));
}

TEST_F(MappedRangeTest, WhatIsNotMappedYetIsLeftToTheHardware) {
  char *Range = reserve(freshAddresses(), 4, 2);
  EXPECT_EQ(boundsOf(Range).Length, 2 * Page);
  EXPECT_EQ(abi::kindOf(boundsOf(Range).Origin), abi::OriginKind::Lenient);
  reserve(Range, 4, 4);
  EXPECT_EQ(boundsOf(Range).Length, 4 * Page);
  fake::Mappings.erase(addressOf(Range));
  EXPECT_EQ(boundsOf(Range + 2 * Page).Lo, addressOf(Range + Page));
}

TEST_F(MappedRangeTest, AnArrayInUseGrowsByTheReservationsBehindIt) {
  char *Array = reserve(freshAddresses(), 1, 1);
  EXPECT_EQ(boundsOf(Array).Length, Page);
  reserve(Array + Page, 1, 1);
  reserve(Array + 2 * Page, 2, 2);
  EXPECT_EQ(boundsOf(Array).Length, 4 * Page);
  EXPECT_EQ(boundsOf(Array + 3 * Page).Lo, addressOf(Array));
}

TEST_F(MappedRangeTest, HostMemoryMayStandOnTheHostsSideOfACopy) {
  char *Range = reserve(freshAddresses(), 1, 1);
  fake::Mappings[addressOf(Range)] = CU_MEM_LOCATION_TYPE_HOST_NUMA;
  char *Device = allocate(100);
  EXPECT_EQ(IDLE(cudaMemcpy, Device, Range, 100, cudaMemcpyHostToDevice),
            cudaSuccess);
  fake::Mappings[addressOf(Range)] = CU_MEM_LOCATION_TYPE_DEVICE;
  IDLE(cudaMemcpy, Device, Range, 100, cudaMemcpyHostToDevice);
  EXPECT_TRUE(reported({"copy-direction"}));
}

} // namespace
} // namespace cucheck::test
