// Checks the mask of a warp function whose lanes are not all there yet.
//
// Each lane enters what it waits for in a table, and then reads the entries of
// the lanes in its mask. Two lanes that wait for each other in different ways
// would hang, and the later one sees that before it waits.

#ifndef CUCHECK_DEVICE_OPTIONAL_WARPS_H
#define CUCHECK_DEVICE_OPTIONAL_WARPS_H

#include "Tables.h"

namespace cucheck::device {

/// The lanes that this warp has.
CUCHECK_INLINE uint32_t existingLanes() {
  uint32_t Left = blockThreads() - (ownRank() & ~31U);
  return Left < 32 ? (1U << Left) - 1 : ~0U;
}

/// Returns the lanes of \p Mask that have come. \p Operation numbers the warp
/// function, and \p Passing has lanes that are known to be alive.
CUCHECK_INLINE uint32_t meetLanes(uint32_t Mask, uint32_t Operation,
                                  uint32_t Passing, const char *Text,
                                  uint32_t Site, uint32_t Words,
                                  uint32_t Launch) {
  constexpr unsigned OperationShift = 32, KeyShift = 36;
  const WarpFindings &Findings = *describedAt<WarpFindings>(Text, Words);
  const Descriptor *Here = describedAt(Text, Site);
  if (!(Mask >> ownLane() & 1)) {
    reportWith(Here, describedAt(Text, Findings.LeavesOutCaller), Launch, Mask,
               ownLane());
    return Mask;
  }
  if (!hasTables())
    return __nvvm_vote_ballot_sync(Mask, true);

  uint64_t Warp = ownBlock() * ((blockThreads() + 31) / 32) + ownRank() / 32;
  auto &Waits = tables().Waits[(Warp + gridId() * 0x9e37) % Tables::NumWarps];
  uint64_t Own = (mix(gridId() * Odd, Warp) >> KeyShift | 1) << KeyShift |
                 uint64_t{Operation} << OperationShift |
                 (Mask & existingLanes());
  storeNow(Waits[ownLane()][1], reinterpret_cast<uint64_t>(Here));
  __nvvm_membar_cta();
  storeNow(Waits[ownLane()][0], Own);
  __nvvm_membar_cta();
#pragma nounroll
  for (uint32_t Left = Mask & existingLanes(); Left; Left &= Left - 1) {
    uint32_t Lane = __builtin_ctz(Left);
    uint64_t Theirs = loadFresh(Waits[Lane][0]);
    if (Theirs == Own || (Theirs ^ Own) >> KeyShift ||
        !(Theirs >> ownLane() & 1))
      continue;
    const auto *There =
        reinterpret_cast<const Descriptor *>(loadFresh(Waits[Lane][1]));
    // The report goes on the warp function, and not on the barrier.
    if (Operation == BlockBarrier)
      reportWith(There, describedAt(Text, Findings.WaitsAtBarrier), Launch,
                 static_cast<uint32_t>(Theirs), ownLane(), 0, Here);
    else
      reportWith(
          Here,
          describedAt(Text, (Theirs >> OperationShift & 15) == BlockBarrier
                                ? Findings.WaitsAtBarrier
                                : Findings.WaitsElsewhere),
          Launch, Mask, Lane, static_cast<uint32_t>(Theirs), There);
    break;
  }
  uint32_t Present = __nvvm_vote_ballot_sync(Mask, true);
  storeNow(Waits[ownLane()][0], uint64_t{0});
  __nvvm_bar_warp_sync(Mask);
  if (uint32_t Missing = Mask & Passing & ~Present)
    reportWith(Here, describedAt(Text, Findings.GoesPast), Launch, Mask,
               __builtin_ctz(Missing));
  return Present;
}

} // namespace cucheck::device

#endif
