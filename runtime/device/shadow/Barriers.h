// Checks that a block's threads meet at the same barrier. The plugin makes each
// barrier one that any thread may reach from anywhere, so that none hangs.

#ifndef CUCHECK_DEVICE_SHADOW_BARRIERS_H
#define CUCHECK_DEVICE_SHADOW_BARRIERS_H

#include "Races.h"

namespace cucheck::device {

CUCHECK_INLINE Meeting &nextMeeting(const Thread &T) {
  return global(T.Own)->Meetings[T.Turn];
}

inline CUCHECK_OUTLINE void reportBarrier(const Block *B, uint32_t Arrival,
                                          uint32_t Absence,
                                          const Descriptor *Site,
                                          uint32_t Launch) {
  Finding F(Site, Launch);
  F.setOther(*B, Absence ? Absence & RankMask : Arrival);
  F.report(Absence ? Problem::MissedBarrier : Problem::OtherBarrier);
}

/// Returns whether the epochs have run out, and the cells have been emptied for
/// them to start again. The block must then meet once more.
CUCHECK_INLINE bool passBarrier(Thread &T, const Descriptor *Site,
                                uint32_t Launch) {
  Meeting Said = nextMeeting(T);
  if (T.Barrier && (Said.Absence || Said.Arrival >> RankBits != T.Barrier))
    reportBarrier(T.Own, Said.Arrival, Said.Absence, Site, Launch);
  T.Barrier = T.Group = 0;
  T.Turn ^= 1;
  T.HasWorked = true;
  T.Limit = T.Bytes;
  T.Stamp = (T.Stamp | (stamp::First - 1)) + 1;
  if (T.Stamp >> stamp::Bits == 0)
    return false;
  // Any of the other threads may have ended.
  clearCells(*global(T.Own), 0, 1);
  T.Stamp = stamp::First;
  return true;
}

} // namespace cucheck::device

#endif
