// Freed small blocks that are kept from the allocator for a while.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_SMALLQUARANTINE_H
#define CUCHECK_HOST_SUPPORT_HEAP_SMALLQUARANTINE_H

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace cucheck::heap {

/// One lock-free ring for each size class. The number of slots bounds the bytes
/// held, to 7.5 MiB, without a shared counter. A thread claims a run of slots
/// at a time but owns no blocks, so its exit or a fork needs no care.
class SmallQuarantine {
public:
  /// Returns the block that this one displaces, or 0.
  uintptr_t hold(uintptr_t Base, size_t Size, uintptr_t FreedAt);

  /// Returns false if the block is not held. Takes linear time.
  bool remove(uintptr_t Base);

  /// Returns 0 if the block is not held. Takes linear time.
  uintptr_t freedAt(uintptr_t Base) const;

  template <typename Function> void drain(Function Release) {
    for (Slot &S : Slots)
      if (S.Base.load(std::memory_order_relaxed))
        if (uintptr_t Base = S.Base.exchange(0))
          Release(Base);
  }

private:
  static constexpr unsigned ClassCount = 4;
  static constexpr uint32_t FirstRingSlots = 8192;

  struct Slot {
    std::atomic<uintptr_t> Base;
    std::atomic<uintptr_t> FreedAt;
  };

  struct alignas(64) Cursors {
    std::array<std::atomic<uint32_t>, ClassCount> Next;
  };

  std::array<Cursors, 256> ByThread{};
  alignas(64) std::array<std::atomic<uint32_t>, ClassCount> Unclaimed{};
  /// The rings, end to end; each is half as long as the one before.
  alignas(64) std::array<Slot, size_t{2} * FirstRingSlots> Slots{};
};

} // namespace cucheck::heap

#endif
