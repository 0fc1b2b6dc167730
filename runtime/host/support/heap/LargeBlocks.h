// An ordered record of the blocks that are too big for the shadow.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_LARGEBLOCKS_H
#define CUCHECK_HOST_SUPPORT_HEAP_LARGEBLOCKS_H

#include "support/heap/Guarded.h"
#include "support/heap/HostHeap.h"

#include <map>
#include <memory_resource>

namespace cucheck::heap {

/// Memory for the nodes of a container that is updated inside malloc. Not
/// thread-safe.
class NodePool : public std::pmr::memory_resource, NonCopyable {
public:
  static constexpr size_t NodeBytes = 80;

  ~NodePool() override {
    while (Slabs)
      unmapPages(std::exchange(Slabs, Slabs->Next), SlabBytes);
  }

  /// Must succeed before each allocation. That could only report failure by
  /// throwing, and throwing calls malloc.
  bool reserve() {
    if (FreeNodes)
      return true;
    auto *Slab = static_cast<char *>(mapPages(SlabBytes));
    if (!Slab)
      return false;
    Slabs = new (Slab) Link{Slabs};
    for (size_t At = NodeBytes; At != SlabBytes; At += NodeBytes)
      deallocate(Slab + At, NodeBytes);
    return true;
  }

private:
  static constexpr size_t SlabBytes = 4096 * NodeBytes;
  struct Link {
    Link *Next;
  };

  void *do_allocate(size_t, size_t) override {
    return std::exchange(FreeNodes, FreeNodes->Next);
  }
  void do_deallocate(void *Node, size_t, size_t) override {
    FreeNodes = new (Node) Link{FreeNodes};
  }
  bool do_is_equal(const memory_resource &Other) const noexcept override {
    return this == &Other;
  }

  Link *FreeNodes = nullptr;
  Link *Slabs = nullptr;
};

class LargeBlocks {
public:
  /// Leaves the block unknown if there is no memory for its record.
  void insert(uintptr_t Base, size_t Size) {
    Records.with([&](Table &T) {
      // Any record within the block is of one that was freed unseen.
      T.ByBase.erase(T.ByBase.lower_bound(Base),
                     T.ByBase.lower_bound(Base + Size));
      if (T.Pool.reserve())
        T.ByBase.insert_or_assign(Base, HeapBlock{Base, Size});
    });
  }

  void erase(uintptr_t Base) {
    Records.with([&](Table &T) { T.ByBase.erase(Base); });
  }

  void tag(uintptr_t Base, const void *Tag) {
    Records.with([&](Table &T) {
      if (auto It = T.ByBase.find(Base); It != T.ByBase.end())
        It->second.Tag = Tag;
    });
  }

  /// Returns the block at \p Base as it was before.
  std::optional<HeapBlock> markFreed(uintptr_t Base, uintptr_t FreedAt) {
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

  /// The last block that starts at or before \p Address.
  std::optional<HeapBlock> atOrBefore(uintptr_t Address) {
    return Records.with([&](Table &T) -> std::optional<HeapBlock> {
      const auto *Found = cucheck::atOrBefore(T.ByBase, Address);
      return Found ? std::optional(Found->second) : std::nullopt;
    });
  }

  void recoverInChild() { Records.recoverInChild(); }

private:
  // A node has three links, a colour and the key besides.
  static_assert(sizeof(HeapBlock) + 5 * sizeof(void *) <= NodePool::NodeBytes);
  struct Table {
    NodePool Pool;
    std::pmr::map<uintptr_t, HeapBlock> ByBase{&Pool};
  };
  Guarded<Table> Records;
};

} // namespace cucheck::heap

#endif
