// Freed blocks that are kept from the allocator for a while.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_QUARANTINES_H
#define CUCHECK_HOST_SUPPORT_HEAP_QUARANTINES_H

#include "support/heap/Guarded.h"

#include <array>
#include <pthread.h>

namespace cucheck::heap {

/// One lock-free ring for each size class. The number of slots bounds the bytes
/// held, to 7.5 MiB, without a shared counter. A thread claims a run of slots
/// at a time but owns no blocks, so its exit or a fork needs no care.
class SmallQuarantine {
public:
  /// Returns the block that this one displaces, or 0.
  uintptr_t hold(uintptr_t Base, size_t Size, uintptr_t FreedAt) {
    constexpr uint32_t RunSlots = 32;
    // Threads that share a cursor may displace a block early, and do no harm.
    uint64_t Thread = pthread_self() * 0x9e3779b97f4a7c15;
    Cursors &Own = ByThread[(Thread >> 32) % ByThread.size()];

    unsigned Class = unsigned{Size > 64} + (Size > 256) + (Size > 1024);
    uint32_t Cursor = Own.Next[Class].load(std::memory_order_relaxed);
    if (Cursor % RunSlots == 0)
      Cursor = Unclaimed[Class].fetch_add(RunSlots, std::memory_order_relaxed);
    Own.Next[Class].store(Cursor + 1, std::memory_order_relaxed);

    size_t RingSlots = FirstRingSlots >> Class;
    size_t RingStart = Slots.size() - (2 * RingSlots);
    Slot &S = Slots[RingStart + (Cursor & (RingSlots - 1))];
    uintptr_t Displaced = S.Base.exchange(Base, std::memory_order_acq_rel);
    S.FreedAt.store(FreedAt, std::memory_order_relaxed);
    return Displaced;
  }

  /// Returns false if the block is not held. Takes linear time.
  bool remove(uintptr_t Base) {
    for (Slot &S : Slots)
      if (S.Base.load(std::memory_order_relaxed) == Base)
        return S.Base.compare_exchange_strong(Base, 0);
    return false;
  }

  /// Returns 0 if the block is not held. Takes linear time.
  uintptr_t freedAt(uintptr_t Base) const {
    for (const Slot &S : Slots)
      if (S.Base.load(std::memory_order_relaxed) == Base)
        return S.FreedAt.load(std::memory_order_relaxed);
    return 0;
  }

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

/// A queue bounded in blocks and in bytes. Blocks are released with no lock
/// held, because unmapping one is slow.
template <size_t BlockLimit, size_t ByteLimit> class LargeQuarantine {
public:
  static constexpr size_t MaxBytes = ByteLimit;

  /// \p Size must be at most MaxBytes.
  template <typename Function>
  void hold(uintptr_t Base, size_t Size, Function Release) {
    bool Held = false;
    while (!Held) {
      uintptr_t Displaced = Blocks.with([&](Queue &Q) {
        uintptr_t Oldest = Q.hasRoom(Size) ? 0 : Q.pop();
        Held = Q.hasRoom(Size);
        if (Held)
          Q.push({Base, Size});
        return Oldest;
      });
      if (Displaced)
        Release(Displaced);
    }
  }

  /// Returns false if the block is not held. Takes linear time.
  bool remove(uintptr_t Base) {
    return Blocks.with([&](Queue &Q) {
      bool Found = false;
      for (size_t Left = Q.Count; Left; --Left) {
        Entry Oldest = Q.Ring[Q.Head];
        if (Q.pop() == Base)
          Found = true;
        else
          Q.push(Oldest);
      }
      return Found;
    });
  }

  template <typename Function> void drain(Function Release) {
    // Bounded, because other threads can keep refilling the queue.
    for (size_t I = 0; I != BlockLimit; ++I) {
      uintptr_t Base = Blocks.with([](Queue &Q) { return Q.pop(); });
      if (!Base)
        return;
      Release(Base);
    }
  }

  void recoverInChild() { Blocks.recoverInChild(); }

private:
  struct Entry {
    uintptr_t Base;
    size_t Size;
  };

  struct Queue {
    bool hasRoom(size_t Size) const {
      return Count < BlockLimit && Size <= ByteLimit - Bytes;
    }

    void push(Entry Newest) {
      Ring[(Head + Count++) % BlockLimit] = Newest;
      Bytes += Newest.Size;
    }

    /// Returns 0 if the queue is empty.
    uintptr_t pop() {
      if (Count == 0)
        return 0;
      Entry Oldest = Ring[Head];
      Head = (Head + 1) % BlockLimit;
      --Count;
      Bytes -= Oldest.Size;
      return Oldest.Base;
    }

    std::array<Entry, BlockLimit> Ring{};
    size_t Head = 0;
    size_t Count = 0;
    size_t Bytes = 0;
  };

  Guarded<Queue> Blocks;
};

} // namespace cucheck::heap

#endif
