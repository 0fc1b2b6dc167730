// The slices that have been cut from one allocation, or from one other slice.

#ifndef CUCHECK_HOST_CORE_POOL_SLICESET_H
#define CUCHECK_HOST_CORE_POOL_SLICESET_H

#include "core/memory/Allocation.h"
#include "cucheck/abi/Pools.h"

#include <map>

namespace cucheck {

struct Slice : Allocation {
  /// Stands for the pool that handed it out.
  const void *Owner = nullptr;
  abi::SliceSource Source = abi::SliceSource::Inferred;
  /// The allocation that it lies in.
  std::weak_ptr<Allocation> Whole;
  /// What Name points to.
  std::string Label;
  /// It was released by itself, not along with the rest of its pool.
  bool WasReleasedAlone = false;
  /// How many resets its set had seen when it was added.
  uint64_t Generation = 0;
};

using SliceRef = std::shared_ptr<Slice>;

/// The slice that a pointer is held to.
struct SliceMatch {
  SliceRef Object;
  /// The bytes that the pointer may reach. They include the slice before if
  /// the pointer may be that one's end.
  uintptr_t Lo = 0;
  size_t Length = 0;
  /// Null if the pointer is known to be the slice's; else the set that the
  /// slice is in.
  const SliceSet *DoubtedIn = nullptr;

  explicit operator bool() const { return Object != nullptr; }
};

/// No two of its slices overlap. A slice that serves as a pool has its own set.
class SliceSet {
public:
  static constexpr size_t MaxSlices = 1 << 18;
  static constexpr unsigned MaxDepth = 8;

  /// Adds \p New, which is not empty, in place of the slices that it overlaps,
  /// or within one of another pool's. False if the set is full.
  bool add(const SliceRef &New, unsigned Depth = 1);

  /// Records an empty slice, so that its release is not taken for that of the
  /// slice at the same address.
  void addEmpty(const void *Owner, uintptr_t Start);
  bool releaseEmpty(const void *Owner, uintptr_t Start);

  /// The slice that \p Owner has handed out at \p Start, live or not.
  SliceRef findOwned(const void *Owner, uintptr_t Start) const;
  /// Returns whether it had any.
  bool releaseAll(const void *Owner, const Place &At);

  /// The outermost slice that starts at \p Root, unless \p From says that the
  /// pointer may be the pool's own. \p PoolBase is where the allocation starts.
  SliceMatch match(uintptr_t Root, abi::Lineage From, uintptr_t PoolBase) const;

  /// The innermost slice that \p Address lies in, or null.
  SliceRef innermost(uintptr_t Address) const;

  /// Whether a range that begins with one slice is just a run of several.
  bool isRun(uintptr_t Start, uintptr_t End) const;

  uint64_t resets() const { return Resets; }

private:
  SliceRef containing(uintptr_t Address) const;

  std::map<uintptr_t, SliceRef> ByStart;
  std::map<std::pair<const void *, uintptr_t>, size_t> Empty;
  /// How often a pool has handed out bytes of a slice that seemed live.
  uint64_t Resets = 0;
};

void markReleased(Slice &Old, const Place &At);

} // namespace cucheck

#endif
