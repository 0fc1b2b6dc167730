// Asks about unwritten bytes in either space, and reports their use.

#ifndef CUCHECK_DEVICE_SHADOW_UNWRITTEN_H
#define CUCHECK_DEVICE_SHADOW_UNWRITTEN_H

#include "Reports.h"
#include "SharedShadow.h"

namespace cucheck::device {

/// The latest read by which a thread has met unwritten bytes.
struct LastRead {
  const Descriptor *Site;
  /// Of the first such byte.
  uint64_t Address;
  uint64_t Size;
};
static_assert(sizeof(LastRead) == LastReadBytes);

/// A value that is out of sight is known again by the pattern, but only in a
/// grid that has handed over an unwritten one.
struct Escape {
  uint64_t Grid;
  LastRead Read;
};
static_assert(sizeof(Escape) == sizeof(ShadowState::Escape));

CUCHECK_INLINE volatile Escape &latestEscape() {
  return *reinterpret_cast<Escape *>(shadowState().Escape);
}

CUCHECK_INLINE void handOver(const LastRead &Last) {
  volatile Escape &Latest = latestEscape();
  Latest.Read.Site = Last.Site;
  Latest.Read.Address = Last.Address;
  Latest.Read.Size = Last.Size;
  __nvvm_membar_gl();
  Latest.Grid = ~gridId();
}

/// Whether \p Bits, which have no shadow, are a word that was handed over. If
/// so, \p Last is set to where it came from.
CUCHECK_INLINE bool takeOver(uint32_t Bits, LastRead &Last) {
  if (Bits != Pattern || !__cucheck_state || latestEscape().Grid != ~gridId())
    return false;
  __nvvm_membar_gl();
  volatile LastRead &Read = latestEscape().Read;
  Last = {Read.Site, Read.Address, Read.Size};
  return true;
}

/// Those bytes of \p P that are unwritten, of the \p Intact ones.
CUCHECK_INLINE uint32_t unwrittenIn(Block *B, Piece P, uint32_t Intact) {
  if (!Intact)
    return 0;
  if (isShared(P.Address))
    return unwrittenShared(B, P, Intact);
  Granule G(P.Address);
  return G.narrow(G.marked()) & Intact ? G.narrow(G.unwritten()) & Intact : 0;
}

/// The same for memory as it is now. It reads only what has a shadow.
CUCHECK_INLINE uint32_t unwrittenAt(Block *B, Piece P) {
  if (!isShared(P.Address))
    return unwrittenIn(B, P, P.bytes());
  if (!variableAt(B, P.Address))
    return 0;
  uint32_t Word = loadFresh(*reinterpret_cast<uint32_t *>(P.word()));
  __nvvm_membar_cta();
  return unwrittenShared(B, P, patternBytes(Word) & P.bytes());
}

CUCHECK_INLINE void noteWritten(Block *B, uint64_t Address, uint64_t Size) {
  // A size that is wildly out of bounds is about to be reported.
  constexpr uint64_t MaxSize = uint64_t{1} << 32;
  if (isShared(Address))
    return assignShared(B, Address, Size, false);
#pragma nounroll
  for (uint64_t Start = Address & -GranuleBytes;
       Size < MaxSize && Start < Address + Size; Start += GranuleBytes)
    Granule(Start).write(bytesWithin(Start, Address, Address + Size), 0);
}

CUCHECK_INLINE void noteStore(Block *B, Piece P, uint32_t Unwritten) {
  if (isShared(P.Address))
    storeShared(B, P, Unwritten);
  else
    storeGlobal(P, Unwritten);
}

inline CUCHECK_OUTLINE void reportUse(const Descriptor *Site,
                                      const LastRead *Last, const Block *B,
                                      uint32_t Launch) {
  Finding F(Site, Launch);
  F.setAccess(Last->Address, Last->Size, variableAt(B, Last->Address));
  F.Asked.Freed = Last->Site;
  F.report(Problem::UnwrittenUse);
}

} // namespace cucheck::device

#endif
