#include "checks/order/Footprint.h"

#include "cucheck/abi/Order.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace cucheck::order {
namespace {

/// A footprint, and the same as a list of bytes.
struct Model {
  Footprint Tested;
  std::set<uintptr_t> Bytes;
};

Model randomModel(std::mt19937 &Random) {
  auto Below = [&](size_t Limit) { return Random() % Limit; };
  Model M;
  if (Below(2)) {
    Region R{1000 + Below(200), 1 + Below(4), 1 + Below(4), 1 + Below(4)};
    R.Pitch = R.Width + Below(9);
    R.SliceRows = R.Height + Below(3);
    for (size_t Slice = 0; Slice < R.Depth; ++Slice)
      for (size_t Row = 0; Row < R.Height; ++Row)
        for (size_t Byte = 0; Byte < R.Width; ++Byte)
          M.Bytes.insert(R.Address + R.offsetOf(Byte, Row, Slice));
    M.Tested = Footprint(R);
    return M;
  }
  std::vector<Piece> Pieces(Below(12));
  for (Piece &Each : Pieces) {
    Each.Lo = 1000 + Below(300);
    Each.Hi = Each.Lo + (1U << Below(4));
    for (uintptr_t Byte = Each.Lo; Byte < Each.Hi; ++Byte)
      M.Bytes.insert(Byte);
  }
  M.Tested = Footprint(Pieces);
  return M;
}

TEST(Footprint, FindsTheLowestSharedByteAndNoOther) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  for (int Round = 0; Round < 20000; ++Round) {
    Model A = randomModel(Random);
    Model B = randomModel(Random);
    auto Shared = std::find_if(A.Bytes.begin(), A.Bytes.end(),
                               [&](uintptr_t X) { return B.Bytes.count(X); });
    std::optional<Witness> Found = A.Tested.share(B.Tested);
    ASSERT_EQ(Found ? Found->Byte : 0, Shared == A.Bytes.end() ? 0 : *Shared)
        << "round " << Round;
  }
}

TEST(Footprint, ARankGivesItsAddressBack) {
  using namespace abi::order;
  for (Table In : {Table::Top, Table::Bottom, Table::Sample})
    for (uint64_t Address = 1; Address <= AddressMask;
         Address = 3 * Address + 1)
      ASSERT_EQ(addressOfRank(In, rankOf(In, Address)), Address);
}

} // namespace
} // namespace cucheck::order
