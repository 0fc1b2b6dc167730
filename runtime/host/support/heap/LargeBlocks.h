// An ordered record of the blocks that are too big for the shadow.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_LARGEBLOCKS_H
#define CUCHECK_HOST_SUPPORT_HEAP_LARGEBLOCKS_H

#include "support/heap/Guarded.h"
#include "support/heap/HostHeap.h"
#include "support/heap/NodePool.h"

#include <functional>
#include <map>

namespace cucheck::heap {

class LargeBlocks {
public:
  /// Leaves the block unknown if there is no memory for its record.
  void insert(uintptr_t Base, size_t Size);
  void erase(uintptr_t Base);
  void tag(uintptr_t Base, const void *Tag);

  /// Returns the block at \p Base as it was before.
  std::optional<HeapBlock> markFreed(uintptr_t Base, uintptr_t FreedAt);

  /// The last block that starts at or before \p Address.
  std::optional<HeapBlock> atOrBefore(uintptr_t Address);

  void recoverInChild() { Records.recoverInChild(); }

private:
  using Nodes = NodeAllocator<std::pair<const uintptr_t, HeapBlock>>;
  struct Table {
    NodePool Pool;
    std::map<uintptr_t, HeapBlock, std::less<>, Nodes> ByBase{Nodes(Pool)};
  };
  Guarded<Table> Records;
};

} // namespace cucheck::heap

#endif
