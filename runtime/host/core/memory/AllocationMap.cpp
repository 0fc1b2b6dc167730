#include "core/memory/AllocationMap.h"

#include "support/Basics.h"

namespace cucheck {

std::vector<AllocationRef> AllocationMap::insert(const AllocationRef &New) {
  std::vector<AllocationRef> Displaced = eraseRange(New->Base, New->reach());
  ByStart[New->Base] = Entries.emplace(New->Base, New).first;
  return Displaced;
}

std::vector<AllocationRef> AllocationMap::overlapping(uintptr_t Base,
                                                      size_t Size) const {
  std::vector<AllocationRef> Found;
  auto It = Entries.lower_bound(Base);
  if (It != Entries.begin()) {
    const Allocation &Before = *std::prev(It)->second;
    if (Base - Before.Base < Before.reach())
      --It;
  }
  for (; It != Entries.end() && (It->first < Base || It->first - Base < Size);
       ++It)
    Found.push_back(It->second);
  return Found;
}

std::vector<AllocationRef> AllocationMap::eraseRange(uintptr_t Base,
                                                     size_t Size) {
  std::vector<AllocationRef> Erased = overlapping(Base, Size);
  for (const AllocationRef &Each : Erased)
    erase(*Each);
  return Erased;
}

void AllocationMap::erase(const Allocation &Old) {
  auto Found = ByStart.find(Old.Base);
  if (Found == ByStart.end() || Found->second->second.get() != &Old)
    return;
  Entries.erase(Found->second);
  ByStart.erase(Found);
}

AllocationMap::Tree::const_iterator
AllocationMap::firstAbove(uintptr_t Address) const {
  auto Found =
      Address == UINTPTR_MAX ? ByStart.end() : ByStart.find(Address + 1);
  return Found == ByStart.end() ? Entries.upper_bound(Address) : Found->second;
}

const AllocationRef &AllocationMap::find(uintptr_t Address) const {
  const AllocationRef &None = singleton<AllocationRef>();
  if (auto Found = ByStart.find(Address); Found != ByStart.end())
    return Found->second->second;
  auto After = firstAbove(Address);
  if (After == Entries.begin())
    return None;
  const AllocationRef &Found = std::prev(After)->second;
  return Address - Found->Base < Found->reach() ? Found : None;
}

AllocationRef AllocationMap::next(uintptr_t Address) const {
  if (Entries.empty())
    return nullptr;
  auto After = Entries.upper_bound(Address);
  return (After == Entries.end() ? Entries.begin() : After)->second;
}

std::vector<AllocationRef> AllocationMap::all() const {
  std::vector<AllocationRef> List;
  List.reserve(Entries.size());
  for (const auto &Entry : Entries)
    List.push_back(Entry.second);
  return List;
}

} // namespace cucheck
