#include "support/heap/SmallQuarantine.h"

#include <pthread.h>

namespace cucheck::heap {

uintptr_t SmallQuarantine::hold(uintptr_t Base, size_t Size,
                                uintptr_t FreedAt) {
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

bool SmallQuarantine::remove(uintptr_t Base) {
  for (Slot &S : Slots)
    if (S.Base.load(std::memory_order_relaxed) == Base)
      return S.Base.compare_exchange_strong(Base, 0);
  return false;
}

uintptr_t SmallQuarantine::freedAt(uintptr_t Base) const {
  for (const Slot &S : Slots)
    if (S.Base.load(std::memory_order_relaxed) == Base)
      return S.FreedAt.load(std::memory_order_relaxed);
  return 0;
}

} // namespace cucheck::heap
