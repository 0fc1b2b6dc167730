#include "core/pool/SliceSet.h"

#include "support/Basics.h"

#include <cstring>

using cucheck::abi::Lineage;
using cucheck::abi::SliceSource;

namespace cucheck {

void markReleased(Slice &Old, const Place &At) {
  Old.State = Life::Quarantined;
  Old.Freed = At;
  Old.Slices.reset();
}

SliceRef SliceSet::containing(uintptr_t Address) const {
  const auto *Found = findRange(
      ByStart, Address, [](const auto &Each) { return Each.second->end(); });
  return Found ? Found->second : nullptr;
}

/// A pool that hands out the bytes of its own slice again has taken it back.
static bool isSamePool(const Slice &One, const Slice &Other) {
  return One.Owner == Other.Owner && One.Source == Other.Source &&
         !std::strcmp(One.Allocated.callee(), Other.Allocated.callee());
}

bool SliceSet::add(const SliceRef &New, unsigned Depth) {
  SliceRef Outer = containing(New->Base);
  if (Outer && !Outer->isFreed() && !isSamePool(*Outer, *New) &&
      holds(Outer->Base, Outer->Size, New->Base, New->Size)) {
    // A wrapper passes on the slice that it got.
    if (New->Size == Outer->Size && New->Source == SliceSource::Inferred) {
      Outer->Generation = Resets;
      if (Outer->Source == SliceSource::Inferred || Outer->Label.empty())
        Outer->Name = (Outer->Label = New->Label).c_str();
      return true;
    }
    if (Depth < MaxDepth) {
      if (!Outer->Slices)
        Outer->Slices = std::make_shared<SliceSet>();
      return Outer->Slices->add(New, Depth + 1);
    }
  }

  auto It = ByStart.lower_bound(Outer ? Outer->Base : New->Base);
  for (; It != ByStart.end() && It->first < New->end(); It = ByStart.erase(It))
    Resets += !It->second->isFreed() && It->second->Generation == Resets;
  if (ByStart.size() == MaxSlices)
    return false;
  New->Generation = Resets;
  ByStart.emplace_hint(It, New->Base, New);
  return true;
}

void SliceSet::addEmpty(const void *Owner, uintptr_t Start) {
  ++Empty[{Owner, Start}];
}

bool SliceSet::releaseEmpty(const void *Owner, uintptr_t Start) {
  auto Found = Empty.find({Owner, Start});
  if (Found == Empty.end())
    return false;
  if (!--Found->second)
    Empty.erase(Found);
  return true;
}

SliceRef SliceSet::findOwned(const void *Owner, uintptr_t Start) const {
  SliceRef Found = containing(Start);
  if (!Found || (Found->Base == Start && Found->Owner == Owner))
    return Found;
  return Found->Slices ? Found->Slices->findOwned(Owner, Start) : nullptr;
}

bool SliceSet::releaseAll(const void *Owner, const Place &At) {
  Empty.erase(Empty.lower_bound({Owner, 0}),
              Empty.upper_bound({Owner, UINTPTR_MAX}));
  bool HadAny = false;
  for (const auto &[Start, Each] : ByStart) {
    if (Each->Owner == Owner && !Each->isFreed()) {
      markReleased(*Each, At);
      HadAny = true;
    } else if (Each->Slices) {
      HadAny |= Each->Slices->releaseAll(Owner, At);
    }
  }
  return HadAny;
}

SliceMatch SliceSet::match(uintptr_t Root, Lineage From,
                           uintptr_t PoolBase) const {
  SliceRef Found = containing(Root);
  if (!Found)
    return {};
  if (Found->Base != Root)
    return Found->Slices ? Found->Slices->match(Root, From, PoolBase)
                         : SliceMatch();
  size_t Length = Found->isFreed() ? 0 : Found->Size;
  if (From == Lineage::Slice || Found->Source == SliceSource::Cached)
    return {Found, Root, Length};

  // A pool that was reset unseen may no longer have the slices from before.
  bool MayBeStale =
      Found->Source == SliceSource::Inferred && Found->Generation != Resets;
  if (From == Lineage::Pool || Root == PoolBase || MayBeStale)
    return {};
  SliceRef Before = containing(Root - 1);
  size_t Lead = Before && !Before->isFreed() ? Before->Size : 0;
  return {Found, Root - Lead, Lead + Length, this};
}

SliceRef SliceSet::innermost(uintptr_t Address) const {
  SliceRef Found = containing(Address);
  SliceRef Inner =
      Found && Found->Slices ? Found->Slices->innermost(Address) : nullptr;
  return Inner ? Inner : Found;
}

bool SliceSet::isRun(uintptr_t Start, uintptr_t End) const {
  auto Second = ByStart.upper_bound(Start);
  SliceRef Last = containing(End - 1);
  return Second != ByStart.end() && Second->second->end() <= End &&
         (!Last || Last->end() == End);
}

} // namespace cucheck
