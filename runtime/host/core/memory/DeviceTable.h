// The host's original of the table in which kernels look pointers up.
// abi/Device.h describes the format. Each context has a copy, brought up to
// date on demand.

#ifndef CUCHECK_HOST_CORE_MEMORY_DEVICETABLE_H
#define CUCHECK_HOST_CORE_MEMORY_DEVICETABLE_H

#include "cucheck/abi/Device.h"
#include "support/Basics.h"

#include <cstddef>
#include <map>
#include <set>
#include <vector>

namespace cucheck {

class DeviceTable : NonCopyable {
public:
  /// Half for nodes, half for records.
  static constexpr uint32_t DefaultWords = 8 << 20;

  /// What one copy of the table lacks.
  class Changes {
    friend class DeviceTable;
    bool Everything = true;
    std::set<uint32_t> Chunks;
    std::set<uint32_t> Records;
  };

  explicit DeviceTable(uint32_t Words = DefaultWords);
  ~DeviceTable();

  /// Enters an object that is not empty and overlaps no other. Returns its
  /// index, or 0 if the table is full.
  uint32_t insert(const abi::TableRecord &Record);
  void erase(uint32_t Index);

  /// Gives a pointer to \p Lo the bounds of this part of an object, if the
  /// shortcut entry for that address is free. Parts that overlap become one,
  /// and one that starts with the object has the object's bounds. Both return
  /// whether a device's copy may now have bounds that are too narrow.
  bool addPart(uint32_t Index, uint64_t Lo, uint64_t Length);
  bool dropParts(uint32_t Index);
  /// The parts that start in these bytes lose their bounds until they are added
  /// again. Returns whether there was any.
  bool hideParts(uint64_t Lo, uint64_t Length);

  void markFreed(uint32_t Index);

  /// As abi/Tensors.h has it.
  void enterTensorMap(uint64_t Key, uint64_t Summary);

  /// While it is pinned, a stream may overwrite the record in a copy. It has no
  /// shortcut, and its index is not reused even if it is erased. Pins add up.
  void pin(uint32_t Index);
  void unpin(uint32_t Index);

  /// The record of the object that \p Address lies in, or in whose padding it
  /// lies; else zeroes. Like a kernel, it may run while the table changes.
  abi::TableRecord find(uint64_t Address) const;

  /// The same, but as a kernel looks a pointer up: by its shortcut first.
  abi::TableRecord lookUp(uint64_t Pointer) const;

  /// Whether a copy may hold the record.
  bool isPublished(uint32_t Index) const;

  /// \p Copy must stay where it is until it is detached.
  void attach(Changes &Copy) { Copies.push_back(&Copy); }
  void detach(Changes &Copy) { std::erase(Copies, &Copy); }

  /// Calls \p Write with each range of words that a copy, zeroed at first,
  /// lacks. Returns whether there was any.
  bool publish(Changes &Copy, FunctionRef<void(uint32_t, uint32_t)> Write);

  const uint32_t *data() const { return Words; }

private:
  static constexpr uint32_t RecordWords = sizeof(abi::TableRecord) / 4;
  static constexpr uint32_t ChunkWords = 256;

  struct Span {
    uint64_t First;
    uint64_t Last;
  };

  abi::TableRecord &record(uint32_t Index) const;
  Span spanOf(uint32_t Index) const;
  bool place(uint32_t Node, unsigned Level, Span Bytes, uint32_t Index);
  void clear(uint32_t Node, unsigned Level, Span Bytes, uint32_t Index);
  bool split(uint32_t Cell, unsigned Level, Span Covered);
  void setCell(uint32_t Cell, uint32_t Value);
  void setShortcut(uint64_t Address, const abi::TableRecord &Value);
  void dropShortcut(uint32_t Index);
  void touchRecord(uint32_t Index);

  uint32_t *Words;
  uint32_t Capacity;
  uint32_t NodesEnd = abi::table::FixedWords;
  uint32_t RecordsEnd;
  std::vector<uint32_t> FreeRecords;
  struct Pin {
    unsigned Count = 0;
    bool IsErased = false;
  };
  std::map<uint32_t, Pin> Pins;
  uint64_t Publications = 0;
  /// For each record, the value of Publications when it was entered.
  std::vector<uint64_t> EnteredAt;
  /// From the start of each part to its end.
  std::map<uint64_t, uint64_t> Parts;
  /// The starts of those that have a shortcut.
  std::set<uint64_t> Shown;
  std::vector<Changes *> Copies;
};

} // namespace cucheck

#endif
