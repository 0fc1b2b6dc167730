// Table records for memory that no wrapper has seen allocated. A kernel in a
// graph looks its arguments up, and could not find such memory otherwise.

#include "core/framework/Buffers.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"

namespace cucheck {

/// Bounds the time that a launch spends on confirming them.
static constexpr size_t MaxUntrackedRecords = 256;

static bool haveSameBytes(const Allocation &One, const Allocation &Other) {
  return One.Base == Other.Base && One.Size == Other.Size;
}

bool UntrackedRecords::add(const AllocationRef &Seen, bool IsOpen) {
  for (const AllocationRef &Tracked : registry().overlapping(*Seen))
    if (Tracked->TableIndex && registry().confirm(*Tracked))
      return Tracked->Base == Seen->Base && !Tracked->isFreed();
  for (Entry &Each : Entries)
    if (haveSameBytes(*Each.Object, *Seen) && (Each.IsOpen || !IsOpen)) {
      Each.Object = Seen;
      return true;
    }
  if (!Seen->Size || orderedFrees().isContested(*Seen) ||
      buffers().overlaps(*Seen))
    return false;
  dropOverlapping(*Seen);
  DeviceTable &Table = registry().table();
  if (Entries.size() == MaxUntrackedRecords)
    return false;
  uint32_t Index = Table.insert(
      {Seen->Base, Seen->Size | (IsOpen ? abi::TableRecord::Open : 0)});
  if (Index)
    Entries.push_back({Seen, Index, IsOpen});
  return Index;
}

void UntrackedRecords::dropOverlapping(const Allocation &New) {
  std::erase_if(Entries, [&](const Entry &Each) {
    bool Overlaps = Each.Object->Base < New.Base + New.reach() &&
                    New.Base < Each.Object->end();
    if (Overlaps)
      registry().table().erase(Each.Index);
    return Overlaps;
  });
}

void UntrackedRecords::refresh() {
  auto IsUnchanged = [](const Allocation &Old) {
    if (Old.Foreign && !Old.IsReservation)
      return bufferIdAt(Old.Base) == Old.BufferId;
    AllocationRef Now =
        Old.Foreign ? askDriver(Old.Base) : findHostObject(Old.Base);
    return Now && !Now->isFreed() && haveSameBytes(*Now, Old);
  };
  std::vector<AllocationRef> Changed;
  for (const Entry &Each : Entries)
    if (!IsUnchanged(*Each.Object))
      Changed.push_back(Each.Object);
  for (const AllocationRef &Old : Changed)
    dropOverlapping(*Old);
}

AllocationRef UntrackedRecords::find(uintptr_t Address) const {
  for (const Entry &Each : Entries)
    if (holds(Each.Object->Base, Each.Object->Size, Address, 1))
      return Each.Object;
  return nullptr;
}

} // namespace cucheck
