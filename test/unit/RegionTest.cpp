#include "core/memory/Region.h"
#include "support/Basics.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

using namespace cucheck;

namespace {

__extension__ using Wide = unsigned __int128;

/// Near 0, near the top, or near the middle, where sums wrap around or not.
uint64_t edgy(std::mt19937_64 &Random) {
  return (Random() % 2 ? 0 : uint64_t{1} << 63) + Random() % 9 - 4;
}

TEST(HoldsTest, AgreesWithWideArithmetic) {
  std::mt19937_64 Random(1);
  for (int I = 0; I < 100000; ++I) {
    uint64_t Base = edgy(Random);
    uint64_t Length = edgy(Random);
    uint64_t Address = edgy(Random);
    uint64_t Size = edgy(Random);
    // No object wraps around.
    if (Wide{Base} + Length > UINT64_MAX)
      continue;
    ASSERT_EQ(holds(Base, Length, Address, Size),
              Address >= Base && Wide{Address} + Size <= Wide{Base} + Length)
        << Base << ' ' << Length << ' ' << Address << ' ' << Size;
  }
}

TEST(MultiplyAddTest, Saturates) {
  std::mt19937_64 Random(2);
  for (int I = 0; I < 100000; ++I) {
    uint64_t A = edgy(Random);
    uint64_t B = edgy(Random);
    uint64_t C = edgy(Random);
    ASSERT_EQ(multiplyAdd(A, B, C), static_cast<uint64_t>(std::min<Wide>(
                                        Wide{A} * B + C, UINT64_MAX)));
  }
}

Region anyRegion(std::mt19937_64 &Random) {
  Region R{1000 + Random() % 60, Random() % 5, 1 + Random() % 4,
           1 + Random() % 3};
  R.Pitch = R.Width + Random() % 8;
  R.SliceRows = R.Height + Random() % 3;
  return R;
}

std::set<uintptr_t> bytesOf(const Region &R) {
  std::set<uintptr_t> Bytes;
  for (size_t Z = 0; Z < R.Depth; ++Z)
    for (size_t Y = 0; Y < R.Height; ++Y)
      for (size_t X = 0; X < R.Width; ++X)
        Bytes.insert(R.Address + (Z * R.SliceRows + Y) * R.Pitch + X);
  return Bytes;
}

TEST(RegionTest, SpanAndOverlapAgreeWithSetsOfBytes) {
  std::mt19937_64 Random(3);
  for (int I = 0; I < 5000; ++I) {
    Region One = anyRegion(Random);
    Region Other = anyRegion(Random);
    std::set<uintptr_t> Own = bytesOf(One);
    ASSERT_EQ(One.span(), Own.empty() ? 0 : *Own.rbegin() + 1 - One.Address);
    bool Shared = false;
    for (uintptr_t Byte : bytesOf(Other))
      Shared |= Own.count(Byte) != 0;
    ASSERT_EQ(overlap(One, Other), Shared) << "in round " << I;
  }
}

} // namespace
