// Finds the cell of an address. The pool is a cache of pages of cells, and a
// launch takes its pages from earlier launches as it goes.

#ifndef CUCHECK_DEVICE_OPTIONAL_RACES_PAGES_H
#define CUCHECK_DEVICE_OPTIONAL_RACES_PAGES_H

#include "../Launches.h"

namespace cucheck::device {

/// A page's tag rises each time that it is taken, which empties its cells: one
/// with another tag counts as empty. They are cleared when the tags run out.
constexpr unsigned TagBits = 5;
constexpr uint32_t TagMask = (1U << TagBits) - 1;

/// Which memory a page stands for, in which launch. The tag is 0 while the page
/// is being cleared.
struct PageOwner {
  uint64_t Bits;

  CUCHECK_INLINE static PageOwner of(uint32_t Key, uint32_t Serial) {
    return {uint64_t{Key} << 32 | Serial << TagBits};
  }
  CUCHECK_INLINE uint32_t tag() const { return Bits & TagMask; }
  CUCHECK_INLINE uint32_t serial() const {
    return static_cast<uint32_t>(Bits) >> TagBits;
  }
};

struct CellPlace {
  /// Null if the pool has no room.
  uint64_t *Cell;
  uint32_t Tag;
};

/// Whether this is the first of the lanes that are here for the same \p Word.
/// The others wait for it, which spares the memory 31 atomic operations.
CUCHECK_INLINE bool isFirstLaneFor(const uint64_t *Word) {
  uint32_t Same = __nvvm_match_any_sync_i32(
      __nvvm_activemask(),
      static_cast<uint32_t>(reinterpret_cast<uint64_t>(Word)));
  return static_cast<uint32_t>(__builtin_ctz(Same)) == ownLane();
}

/// Returns the page's new tag, or 0 if another thread was quicker.
CUCHECK_INLINE uint32_t takePage(uint64_t *Word, PageOwner Seen, PageOwner Own,
                                 uint64_t *Cells) {
  using Pair = __attribute__((ext_vector_type(2))) uint64_t;
  uint32_t Tag = Seen.Bits ? (Seen.tag() + 1) & TagMask : 0;
  if (!__atomic_compare_exchange_n(Word, &Seen.Bits, Own.Bits | Tag, false,
                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return 0;
  if (Tag)
    return Tag;
#pragma unroll 4
  for (uint32_t I = 0; I < CellPool::PageBytes / sizeof(Pair); ++I)
    reinterpret_cast<Pair *>(Cells)[I] = 0;
  __nvvm_membar_gl();
  storeNow(*Word, Own.Bits | 1);
  return 1;
}

/// \p Number is an address, shifted right by \p Shift. A page only ever passes
/// to a later launch, so all threads that search a set end at the same page.
CUCHECK_INLINE CellPlace findCell(uint64_t Number, uint32_t Shift,
                                  uint32_t Serial, bool IsOnCpu) {
  auto Pool = __builtin_bit_cast(CellPool, global(__cucheck_state)->Cells);
  uint32_t NumWays = Pool.NumWays, SetBits = Pool.SetBits;
  uint64_t Page = Number >> CellPool::PageShift;
  // Consecutive pages fill one way of all the sets, and then the next way.
  auto Round = static_cast<uint32_t>(Page >> SetBits);
  uint32_t Hash = Round * 0x9e3779b1U;
  uint32_t Set =
      (static_cast<uint32_t>(Page) + (Hash >> 8)) & ((1U << SetBits) - 1);
  uint32_t Way = NumWays ? Round % NumWays : 0;
  PageOwner Own = PageOwner::of(Round | 1U << 31 >> Shift, Serial);
#pragma nounroll
  for (uint32_t Tried = 0; Tried < NumWays;) {
    uint64_t Slot = uint64_t{Way} << SetBits | Set;
    uint64_t *Word = globalAt<uint64_t>(Pool.Address) + Slot;
    auto *Cells = globalAt<uint64_t>(Pool.Address + Pool.headBytes() +
                                     Slot * CellPool::PageBytes);
    PageOwner Seen{loadFresh(*Word)};
    uint32_t Tag = 0;
    if ((Seen.Bits ^ Own.Bits) <= TagMask) {
      Tag = Seen.tag();
    } else if (Seen.Bits &&
               (Seen.serial() == Serial || isLater(Seen.serial(), Serial))) {
      ++Tried;
      Way += 1U << (Hash >> 30);
      Way -= Way >= NumWays ? NumWays : 0;
    } else if ((Seen.tag() || !Seen.Bits) &&
               (IsOnCpu || isFirstLaneFor(Word))) {
      Tag = takePage(Word, Seen, Own, Cells);
    }
    if (Tag)
      return {Cells + Number % (1U << CellPool::PageShift), Tag};
  }
  // The mailbox is slow to reach.
  if (DeviceState &State = *global(__cucheck_state); !State.LacksCells) {
    State.LacksCells = 1;
    storeNow(global(State.Mail)->LacksCells, 1U);
  }
  return {};
}

} // namespace cucheck::device

#endif
