// Memory for the nodes of a container that is updated inside malloc.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_NODEPOOL_H
#define CUCHECK_HOST_SUPPORT_HEAP_NODEPOOL_H

#include <cstddef>

namespace cucheck::heap {

/// Not thread-safe.
class NodePool {
public:
  static constexpr size_t NodeBytes = 80;

  NodePool() = default;
  ~NodePool();
  NodePool(const NodePool &) = delete;
  NodePool &operator=(const NodePool &) = delete;

  /// Must succeed before each take(). An allocator could only report failure by
  /// throwing, and throwing calls malloc.
  bool reserve();
  void *take();
  void give(void *Node);

private:
  struct Link {
    Link *Next;
  };
  Link *FreeNodes = nullptr;
  Link *Slabs = nullptr;
};

// NOLINTBEGIN(readability-identifier-naming): the standard fixes these names.
template <typename T> struct NodeAllocator {
  using value_type = T;

  explicit NodeAllocator(NodePool &Pool) : Pool(&Pool) {}
  template <typename U>
  NodeAllocator(const NodeAllocator<U> &Other) : Pool(Other.Pool) {}

  T *allocate(size_t) {
    static_assert(sizeof(T) <= NodePool::NodeBytes);
    return static_cast<T *>(Pool->take());
  }
  void deallocate(T *Node, size_t) { Pool->give(Node); }

  bool operator==(const NodeAllocator &RHS) const { return Pool == RHS.Pool; }
  bool operator!=(const NodeAllocator &RHS) const { return Pool != RHS.Pool; }

  NodePool *Pool;
};
// NOLINTEND(readability-identifier-naming)

} // namespace cucheck::heap

#endif
