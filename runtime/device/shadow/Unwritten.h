// Finds unwritten bytes in global or shared memory, and reports their use.

#ifndef CUCHECK_DEVICE_SHADOW_UNWRITTEN_H
#define CUCHECK_DEVICE_SHADOW_UNWRITTEN_H

#include "Reports.h"
#include "SharedShadow.h"

namespace cucheck::device {

/// A thread's latest read of unwritten bytes. A report names it as their
/// source.
struct LastRead {
  const Descriptor *Site;
  /// The address of the first unwritten byte.
  uint64_t Address;
  uint64_t Size;
};
static_assert(sizeof(LastRead) == LastReadBytes);

/// A value's shadow is lost when it escapes into a shuffle or a call. On
/// re-entry it counts as unwritten if it equals the pattern, but only if an
/// unwritten value has escaped in the same grid. This records the latest one.
struct Escape {
  uint64_t Grid;
  LastRead Read;
};
static_assert(sizeof(Escape) == sizeof(ShadowState::Escape));

CUCHECK_INLINE volatile Escape &latestEscape() {
  return *reinterpret_cast<Escape *>(shadowState().Escape);
}

CUCHECK_INLINE void recordEscape(const LastRead &Last) {
  volatile Escape &Latest = latestEscape();
  Latest.Read.Site = Last.Site;
  Latest.Read.Address = Last.Address;
  Latest.Read.Size = Last.Size;
  __nvvm_membar_gl();
  Latest.Grid = ~gridId();
}

/// Whether \p Bits, on re-entry, are an unwritten word that escaped. If so,
/// sets \p Last to the read that it came from.
CUCHECK_INLINE bool matchEscape(uint32_t Bits, LastRead &Last) {
  if (Bits != Pattern || !__cucheck_state || latestEscape().Grid != ~gridId())
    return false;
  __nvvm_membar_gl();
  volatile LastRead &Read = latestEscape().Read;
  Last = {Read.Site, Read.Address, Read.Size};
  return true;
}

/// \p Intact has the bytes of \p P that hold the pattern. Returns those of them
/// that are unwritten.
CUCHECK_INLINE uint32_t unwrittenIn(Block *B, Piece P, uint32_t Intact) {
  if (!Intact)
    return 0;
  if (isShared(P.Address))
    return unwrittenShared(B, P, Intact);
  Granule G(P.Address);
  return G.narrow(G.marked()) & Intact ? G.narrow(G.unwritten()) & Intact : 0;
}

/// Like unwrittenIn, but reads the memory itself. It reads only memory that has
/// a shadow, so a wild address does not fault here.
CUCHECK_INLINE uint32_t unwrittenAt(Block *B, Piece P) {
  if (!isShared(P.Address))
    return unwrittenIn(B, P, P.bytes());
  if (!variableAt(B, P.Address))
    return 0;
  uint32_t Word = loadFresh(*reinterpret_cast<uint32_t *>(P.word()));
  __nvvm_membar_cta();
  return unwrittenShared(B, P, patternBytes(Word) & P.bytes());
}

CUCHECK_INLINE void markWritten(Block *B, uint64_t Address, uint64_t Size) {
  // Do not loop over a huge size: the bounds check is about to report it.
  constexpr uint64_t MaxSize = uint64_t{1} << 32;
  if (isShared(Address))
    return assignShared(B, Address, Size, false);
#pragma nounroll
  for (uint64_t Start = Address & -GranuleBytes;
       Size < MaxSize && Start < Address + Size; Start += GranuleBytes)
    Granule(Start).write(bytesWithin(Start, Address, Address + Size), 0);
}

CUCHECK_INLINE void updateShadow(Block *B, Piece P, uint32_t Unwritten) {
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
