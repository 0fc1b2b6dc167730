#include "core/pool/SliceBounds.h"

#include "core/memory/Registry.h"
#include "core/pool/SliceSet.h"

namespace cucheck {

void addSliceBounds(Allocation &Whole, uintptr_t Start, size_t Size) {
  if (Whole.TableIndex && !Whole.IsUsedWhole &&
      registry().table().addPart(Whole.TableIndex, Start, Size))
    registry().publishEverywhere();
}

void hideSliceBounds(const Allocation &Freed) {
  registry().table().hideParts(Freed.Base, Freed.Size);
}

void recordWholeUse(Allocation &Whole, uintptr_t Pointer) {
  // A pool is often cleared, from its start, before its first slice is cut.
  if ((!Whole.Slices && Pointer == Whole.Base) ||
      std::exchange(Whole.IsUsedWhole, true))
    return;
  if (Whole.TableIndex && registry().table().dropParts(Whole.TableIndex))
    registry().publishEverywhere();
}

AllocationRef findSliceByBounds(const AllocationRef &Whole, uintptr_t Start,
                                size_t Size) {
  if (!Whole || !Whole->Slices || Start == Whole->Base)
    return Whole;
  SliceRef Latest =
      Whole->Slices->match(Start, abi::Lineage::Slice, Whole->Base).Object;
  auto Found = makeAllocation<Slice>(Whole->Kind, Start, Size);
  Found->IsSlice = true;
  Found->Whole = Whole;
  if (Latest && Latest->Base == Start) {
    Found->Allocated = Latest->Allocated;
    Found->Name = (Found->Label = Latest->Label).c_str();
  }
  return Found;
}

} // namespace cucheck
