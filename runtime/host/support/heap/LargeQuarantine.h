// Freed large blocks that are kept from the allocator for a while.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_LARGEQUARANTINE_H
#define CUCHECK_HOST_SUPPORT_HEAP_LARGEQUARANTINE_H

#include "support/heap/Guarded.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace cucheck::heap {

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
