#include "core/memory/DeviceTable.h"

#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <random>

using namespace cucheck;
using cucheck::abi::TableRecord;

namespace {

namespace table = cucheck::abi::table;

uint64_t reachOf(const TableRecord &R) {
  uint64_t Length = R.LengthAndFlags & TableRecord::LengthMask;
  return R.LengthAndFlags & TableRecord::OwnsTail
             ? (Length | (TableRecord::TailAlignment - 1)) + 1
             : Length;
}

using Found = std::pair<uint64_t, uint64_t>;

Found ifWithin(const TableRecord &R, uint64_t Address) {
  return Address - R.Lo < reachOf(R) ? Found(R.Lo, R.LengthAndFlags) : Found();
}

/// What a device has of the table, read as kernels read it.
class Copy {
public:
  Copy(DeviceTable &Table, uint32_t Size) : Table(Table), Words(Size) {
    Table.attach(Missing);
  }
  ~Copy() { Table.detach(Missing); }
  Copy(const Copy &) = delete;
  Copy &operator=(const Copy &) = delete;

  /// Returns how many words it took.
  size_t refresh() {
    size_t Total = 0;
    Table.publish(Missing, [&](uint32_t First, uint32_t Count) {
      ASSERT_LE(size_t{First} + Count, Words.size());
      std::copy_n(Table.data() + First, Count, &Words[First]);
      Total += Count;
    });
    return Total;
  }

  Found find(uint64_t Address) const {
    uint32_t Cell = 1;
    for (unsigned Level = 0; Level < table::NumLevels && Cell & 1; ++Level)
      Cell = Words.at((Cell >> 1) +
                      (Address >> table::shift(Level)) % table::fanOut(Level));
    TableRecord R{};
    if (Cell)
      std::memcpy(&R, &Words.at(Cell >> 1), sizeof(R));
    TableRecord Short{};
    std::memcpy(&Short, &Words.at(table::shortcut(Address)), sizeof(Short));
    if (Address && Short.Lo == Address) {
      EXPECT_EQ(R.Lo, Address);
      EXPECT_EQ(Short.LengthAndFlags,
                R.LengthAndFlags &
                    (TableRecord::LengthMask | TableRecord::Freed));
    }
    return ifWithin(R, Address);
  }

private:
  DeviceTable &Table;
  DeviceTable::Changes Missing;
  std::vector<uint32_t> Words;
};

/// Applies each change both to a table and to a plain map.
class Model {
public:
  Model(uint32_t Words, unsigned Seed) : Table(Words), Random(Seed) {}

  /// False if the table is full.
  bool change() {
    TableRecord New = anyRecord();
    auto After = Live.lower_bound(New.Lo);
    if (After != Live.end() && After->first - New.Lo < reachOf(New)) {
      Table.erase(After->second.Index);
      Live.erase(After);
    } else if (After != Live.end() && Random() % 8 == 0) {
      Table.markFreed(After->second.Index);
      After->second.Record.LengthAndFlags |= TableRecord::Freed;
    } else if (!find(New.Lo).first) {
      Edges.insert(Edges.end(),
                   {New.Lo - 1, New.Lo, New.Lo + reachOf(New) / 2,
                    New.Lo + reachOf(New) - 1, New.Lo + reachOf(New)});
      uint32_t Index = Table.insert(New);
      if (!Index)
        return false;
      Live[New.Lo] = {New, Index};
    }
    return true;
  }

  void compare(Copy &Device) const {
    Device.refresh();
    for (uint64_t Address : Edges)
      ASSERT_EQ(Device.find(Address), find(Address)) << "at " << Address;
  }

  DeviceTable Table;

private:
  struct Entry {
    TableRecord Record;
    uint32_t Index;
  };

  /// From single bytes to gigabytes, around a boundary of every level.
  TableRecord anyRecord() {
    uint64_t Spread = uint64_t{1} << (6 + Random() % 30);
    uint64_t Lo = (uint64_t{0x7f} << 40) - Spread / 2 + Random() % Spread;
    uint64_t Length = 1 + Random() % (Spread / 16);
    if (Random() % 2)
      return {Lo, Length};
    return {Lo & -TableRecord::TailAlignment, Length | TableRecord::OwnsTail};
  }

  Found find(uint64_t Address) const {
    auto After = Live.upper_bound(Address);
    return After == Live.begin()
               ? Found()
               : ifWithin(std::prev(After)->second.Record, Address);
  }

  std::mt19937_64 Random;
  std::map<uint64_t, Entry> Live;
  /// Of every object there has ever been.
  std::vector<uint64_t> Edges;
};

TEST(DeviceTableTest, CopiesAgreeWithAMapHoweverLateTheyAre) {
  constexpr uint32_t Words = DeviceTable::DefaultWords;
  Model M(Words, 1);
  Copy Eager(M.Table, Words);
  Copy Late(M.Table, Words);
  for (int Step = 1; Step <= 1000; ++Step) {
    ASSERT_TRUE(M.change());
    if (Step % 20 == 0)
      M.compare(Eager);
    if (Step % 250 == 0)
      M.compare(Late);
    ASSERT_FALSE(HasFailure()) << "at step " << Step;
  }
}

TEST(DeviceTableTest, AFullTableLeavesOutWhatDoesNotFitAndKeepsTheRest) {
  constexpr uint32_t Words = 1 << 17;
  for (unsigned Seed = 0; Seed < 5; ++Seed) {
    Model M(Words, Seed);
    Copy Device(M.Table, Words);
    int Refusals = 0;
    for (int Step = 0; Step < 500; ++Step)
      Refusals += !M.change();
    EXPECT_GT(Refusals, 0);
    M.compare(Device);
  }
}

TEST(DeviceTableTest, OneChangeIsCheapToPublish) {
  DeviceTable Table;
  Copy Device(Table, DeviceTable::DefaultWords);
  for (uint64_t I = 1; I <= 10000; ++I)
    Table.insert({I * 512, 100});
  Device.refresh();
  EXPECT_EQ(Device.refresh(), 0U);
  uint32_t Index = Table.insert({10001 * 512, 100});
  EXPECT_FALSE(Table.isPublished(Index));
  EXPECT_LT(Device.refresh(), 300U);
  EXPECT_TRUE(Table.isPublished(Index));
}

TEST(DeviceTableTest, PartsOnlyGrowAndEndWithTheirObject) {
  constexpr uint64_t Base = 1 << 20;
  DeviceTable Table;
  Copy Device(Table, DeviceTable::DefaultWords);
  auto LengthAt = [&](uint64_t Offset) {
    TableRecord Short{};
    std::memcpy(&Short, Table.data() + table::shortcut(Base + Offset),
                sizeof(Short));
    return Short.Lo == Base + Offset ? Short.LengthAndFlags : 0;
  };
  uint32_t Index = Table.insert({Base, 4096});
  for (uint64_t Offset : {0, 16, 32, 48})
    EXPECT_FALSE(Table.addPart(Index, Base + Offset, 16));
  Device.refresh();
  EXPECT_EQ(LengthAt(0), 4096U);
  EXPECT_FALSE(Table.addPart(Index, Base + 16, 4));
  EXPECT_EQ(LengthAt(16), 16U);

  EXPECT_TRUE(Table.addPart(Index, Base + 16, 20));
  EXPECT_EQ(LengthAt(16), 32U);
  EXPECT_EQ(LengthAt(32), 0U);

  EXPECT_TRUE(Table.hideParts(Base + 16, 32));
  EXPECT_EQ(LengthAt(16), 0U);
  Table.addPart(Index, Base + 16, 1);
  EXPECT_EQ(LengthAt(16), 32U);

  EXPECT_EQ(LengthAt(48), 16U);
  Table.markFreed(Index);
  EXPECT_EQ(LengthAt(16) + LengthAt(48), 0U);
}

TEST(DeviceTableTest, AddressesBeyondItsRangeAreRefused) {
  DeviceTable Table;
  EXPECT_EQ(Table.insert({uint64_t{1} << table::AddressBits, 1}), 0U);
  EXPECT_EQ(Table.insert({4096, uint64_t{1} << table::AddressBits}), 0U);
}

} // namespace
