#include "core/memory/AllocationMap.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

using namespace cucheck;

namespace {

constexpr size_t Space = 4096;

/// The model: who owns each byte.
struct Owners : std::vector<AllocationRef> {
  Owners() : vector(2 * Space) {}

  void erase(const AllocationRef &Old) {
    std::replace(begin(), end(), Old, AllocationRef());
  }

  std::set<AllocationRef> eraseRange(uintptr_t Base, size_t Size) {
    std::set<AllocationRef> Erased(&at(Base), &at(Base + Size));
    Erased.erase(nullptr);
    for (const AllocationRef &Old : Erased)
      erase(Old);
    return Erased;
  }
};

std::set<AllocationRef> asSet(const std::vector<AllocationRef> &List) {
  return {List.begin(), List.end()};
}

AllocationRef anyAllocation(std::mt19937 &Random) {
  auto New = std::make_shared<Allocation>();
  New->OwnsTail = Random() % 3 == 0;
  New->Base = Random() % Space & (New->OwnsTail ? ~255U : ~0U);
  New->Size = 1 + Random() % (Random() % 8 ? 40 : 700);
  return New;
}

TEST(AllocationMapTest, AgreesWithATableOfBytes) {
  std::mt19937 Random(1);
  AllocationMap Map;
  Owners Model;
  std::vector<AllocationRef> Made;
  for (int Step = 0; Step < 600; ++Step) {
    AllocationRef New = anyAllocation(Random);
    if (Step % 5 == 3) {
      // It may have been displaced already.
      const AllocationRef &Old = Made[Random() % Made.size()];
      Map.erase(*Old);
      Model.erase(Old);
    } else if (Step % 5 == 4) {
      ASSERT_EQ(asSet(Map.eraseRange(New->Base, New->Size)),
                Model.eraseRange(New->Base, New->Size));
    } else {
      ASSERT_EQ(asSet(Map.insert(New)),
                Model.eraseRange(New->Base, New->reach()));
      std::fill_n(&Model[New->Base], New->reach(), New);
      Made.push_back(New);
    }
    for (size_t Byte = Step % 7; Byte < Model.size(); Byte += 7)
      ASSERT_EQ(Map.find(Byte), Model[Byte]) << "at step " << Step;
  }
  EXPECT_EQ(asSet(Map.all()), Model.eraseRange(0, Model.size() - 1));
}

TEST(AllocationMapTest, RoundsVisitEachEntryOnce) {
  std::mt19937 Random(2);
  AllocationMap Map;
  EXPECT_EQ(Map.next(0), nullptr);
  for (int I = 0; I < 100; ++I)
    Map.insert(anyAllocation(Random));
  std::set<AllocationRef> Visited;
  uintptr_t At = Space / 2;
  for (size_t I = 0; I < Map.size(); ++I)
    At = (*Visited.insert(Map.next(At)).first)->Base;
  EXPECT_EQ(Visited, asSet(Map.all()));
}

} // namespace
