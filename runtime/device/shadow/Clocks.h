// What a thread knows of the order of accesses within its block.

#ifndef CUCHECK_DEVICE_SHADOW_CLOCKS_H
#define CUCHECK_DEVICE_SHADOW_CLOCKS_H

#include "Blocks.h"

namespace cucheck::device {

/// From the top: the block's barriers so far, its epoch, from 1 on; the
/// meetings of the whole warp since then; and those of some lanes since then.
/// The last two stick at their maximum, where they prove no race.
namespace stamp {
constexpr unsigned PartBits = 3, WholeBits = 7, EpochBits = 10;
constexpr unsigned EpochShift = PartBits + WholeBits;
constexpr unsigned Bits = EpochShift + EpochBits;
constexpr uint32_t PartMask = (1U << PartBits) - 1;
constexpr uint32_t WholeMask = ((1U << WholeBits) - 1) << PartBits;
constexpr uint32_t First = 1U << EpochShift;

CUCHECK_INLINE bool sameEpoch(uint32_t A, uint32_t B) {
  return (A ^ B) >> EpochShift == 0;
}
CUCHECK_INLINE bool isStuck(uint32_t Stamp) {
  return (Stamp & WholeMask) == WholeMask;
}
} // namespace stamp

/// What an access was made by, and when.
struct Moment {
  /// The site's number, above the thread's rank.
  uint32_t Who;
  uint32_t Stamp;
  /// The lanes that the thread has met since the whole warp last did.
  uint32_t Group;

  CUCHECK_INLINE bool isThread(uint32_t Other) const {
    return !((Who ^ Other) & RankMask);
  }
  CUCHECK_INLINE bool sharesWarpWith(uint32_t Other) const {
    return !((Who ^ Other) & RankMask & ~31U);
  }

  /// Whether an access that \p Other made at \p Then may have come first.
  CUCHECK_INLINE bool follows(uint32_t Other, uint32_t Then) const {
    using namespace stamp;
    if (!sameEpoch(Stamp, Then) || isThread(Other))
      return true;
    if (!sharesWarpWith(Other))
      return false;
    if (isStuck(Stamp) || (Stamp ^ Then) & WholeMask)
      return true;
    return Group >> Other % 32 & 1 &&
           (Then < Stamp || (Stamp & PartMask) == PartMask);
  }
};

/// A kernel keeps it in registers, unless it calls functions that need it.
struct Thread {
  /// Null if the block has no state.
  Block *Own;
  uint64_t *Cells;
  /// The size of the variables, or 0 until the next barrier if the thread has
  /// synchronised in a way that is not followed.
  uint32_t Limit;
  uint32_t Bytes;
  uint32_t CellShift;
  uint32_t Rank;
  uint32_t Stamp;
  uint32_t Group;
  /// Which of the block's meetings is next.
  uint16_t Turn;
  /// Whether it has stored anything, or passed a barrier.
  uint16_t HasWorked;
  /// The number of the barrier that it is at, or 0.
  uint32_t Barrier;
};
static_assert(sizeof(Thread) == ThreadBytes);

/// Follows a meeting of the lanes in \p Mask, all of which call it.
CUCHECK_INLINE void meetLanes(Thread &T, uint32_t Mask, bool MayBeBlind) {
  using namespace stamp;
  if (MayBeBlind && __nvvm_vote_any_sync(Mask, !T.Limit))
    T.Limit = 0;
  if (Mask == ~0U) {
    T.Stamp = isStuck(T.Stamp) ? T.Stamp : (T.Stamp | PartMask) + 1;
    T.Group = 0;
    return;
  }
  uint32_t Latest = 0;
  for (uint32_t Bit = 1U << (PartBits - 1); Bit; Bit >>= 1)
    if (__nvvm_vote_any_sync(Mask, (T.Stamp & PartMask) >= (Latest | Bit)))
      Latest |= Bit;
  T.Stamp = (T.Stamp & ~PartMask) | (Latest + (Latest != PartMask));
  T.Group = __nvvm_vote_any_sync(Mask, T.Group & ~Mask) ? ~0U : Mask;
}

} // namespace cucheck::device

#endif
