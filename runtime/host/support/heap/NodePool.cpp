#include "support/heap/NodePool.h"

#include "support/heap/System.h"

#include <new>
#include <utility>

namespace cucheck::heap {

constexpr size_t NodesPerSlab = 4096;
constexpr size_t SlabBytes = NodesPerSlab * NodePool::NodeBytes;

NodePool::~NodePool() {
  while (Link *Slab = Slabs) {
    Slabs = Slab->Next;
    unmapPages(Slab, SlabBytes);
  }
}

bool NodePool::reserve() {
  if (FreeNodes)
    return true;
  auto *Slab = static_cast<char *>(mapPages(SlabBytes));
  if (!Slab)
    return false;
  Slabs = new (Slab) Link{Slabs};
  for (size_t I = 1; I != NodesPerSlab; ++I)
    give(Slab + (I * NodeBytes));
  return true;
}

void *NodePool::take() { return std::exchange(FreeNodes, FreeNodes->Next); }

void NodePool::give(void *Node) { FreeNodes = new (Node) Link{FreeNodes}; }

} // namespace cucheck::heap
