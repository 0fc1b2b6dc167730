#include "support/heap/LargeBlocks.h"

namespace cucheck::heap {

void LargeBlocks::insert(uintptr_t Base, size_t Size) {
  Records.with([&](Table &T) {
    // Any record within the block is of one that was freed unseen.
    T.ByBase.erase(T.ByBase.lower_bound(Base),
                   T.ByBase.lower_bound(Base + Size));
    if (T.Pool.reserve())
      T.ByBase.insert_or_assign(Base, HeapBlock{Base, Size});
  });
}

void LargeBlocks::erase(uintptr_t Base) {
  Records.with([&](Table &T) { T.ByBase.erase(Base); });
}

void LargeBlocks::tag(uintptr_t Base, const void *Tag) {
  Records.with([&](Table &T) {
    if (auto It = T.ByBase.find(Base); It != T.ByBase.end())
      It->second.Tag = Tag;
  });
}

std::optional<HeapBlock> LargeBlocks::markFreed(uintptr_t Base,
                                                uintptr_t FreedAt) {
  return Records.with([&](Table &T) -> std::optional<HeapBlock> {
    auto It = T.ByBase.find(Base);
    if (It == T.ByBase.end())
      return std::nullopt;
    HeapBlock Before = It->second;
    It->second.Freed = true;
    It->second.FreedAt = FreedAt;
    return Before;
  });
}

std::optional<HeapBlock> LargeBlocks::atOrBefore(uintptr_t Address) {
  return Records.with([&](Table &T) -> std::optional<HeapBlock> {
    const auto *Found = cucheck::atOrBefore(T.ByBase, Address);
    return Found ? std::optional(Found->second) : std::nullopt;
  });
}

} // namespace cucheck::heap
