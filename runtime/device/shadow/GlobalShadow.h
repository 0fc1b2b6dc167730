// Which bytes of global memory are unwritten.

#ifndef CUCHECK_DEVICE_SHADOW_GLOBALSHADOW_H
#define CUCHECK_DEVICE_SHADOW_GLOBALSHADOW_H

#include "Pattern.h"

namespace cucheck::device {

CUCHECK_INLINE ShadowState &shadowState() {
  return global(__cucheck_state)->Shadow;
}

CUCHECK_INLINE uint64_t pageTable() {
  return __cucheck_state ? shadowState().Pages : 0;
}

/// The granule that holds an address.
class Granule {
public:
  CUCHECK_INLINE Granule(uint64_t Address, uint64_t Table) : Address(Address) {
    if (Table)
      Entry = globalAt<const uint64_t>(Table)[pages::indexOf(Address)];
    if (Entry >> pages::TagShift != pages::tagOf(Address))
      Entry = 0;
  }
  CUCHECK_INLINE explicit Granule(uint64_t Address)
      : Granule(Address, pageTable()) {}

  /// The bytes that no checked code has written. Without a shadow, none.
  CUCHECK_INLINE uint32_t marked() const {
    return Entry ? loadFresh(*bits()) : 0;
  }

  /// The same, as of the thread's last synchronisation or later.
  CUCHECK_INLINE uint32_t markedLately() const { return Entry ? *bits() : 0; }

  /// Turns a set of bytes of the address's word into one of the granule's, and
  /// back.
  CUCHECK_INLINE uint32_t widen(uint32_t Nibble) const {
    return Nibble << (Address & (GranuleBytes - 4));
  }
  CUCHECK_INLINE uint32_t narrow(uint32_t Set) const {
    return Set >> (Address & (GranuleBytes - 4)) & 15;
  }

  /// The bytes that nothing has written, as far as is certain. A mark on any
  /// other is taken off.
  CUCHECK_INLINE uint32_t unwritten() const {
    uint32_t Marked = marked();
    uint32_t Intact = 0;
    const auto *Data =
        reinterpret_cast<const uint32_t *>(Address & -GranuleBytes);
#pragma nounroll
    for (uint32_t Shift = 0; Shift < 32; Shift += 4)
      if (Marked >> Shift & 15)
        Intact |= patternBytes(loadFresh(Data[Shift / 4])) << Shift;
    // A checked store takes its mark off first.
    if (Marked & ~Intact) {
      __nvvm_membar_gl();
      Marked &= marked();
    }
    if (!(Marked & ~Intact))
      return Entry & pages::HostWrites ? wholePieces(Marked, 4) : Marked;

    // Unchecked code has been here, and may have hit on the pattern by chance.
    uint32_t Words = wholePieces(Marked & Intact, 4);
    uint32_t Certain = Words & (Words >> 4 | Words << 4);
    __atomic_fetch_and(bits(), ~Marked | Certain, __ATOMIC_RELAXED);
    return Certain;
  }

  /// Of the bytes in \p Changed, marks those in \p Unwritten and no others.
  /// Returns all marks. The change has been made when it does.
  CUCHECK_INLINE uint32_t assign(uint32_t Changed, uint32_t Unwritten) const {
    if (!Entry)
      return 0;
    uint32_t Now = marked();
    if (Now & Changed & ~Unwritten)
      Now = __atomic_and_fetch(bits(), ~Changed | Unwritten, __ATOMIC_RELAXED);
    if (Unwritten & ~Now)
      Now = __atomic_or_fetch(bits(), Unwritten, __ATOMIC_RELAXED);
    return Now;
  }

  /// The same for a write, which may leave a word in pieces.
  CUCHECK_INLINE void write(uint32_t Changed, uint32_t Unwritten) const {
    uint32_t Now = assign(Changed, Unwritten);
    uint32_t Splits = Now != wholePieces(Now, 2)   ? Bytes
                      : Now != wholePieces(Now, 4) ? Halves
                                                   : 0;
    if (Splits && Splits & ~loadFresh(shadowState().Splits))
      __atomic_fetch_or(&shadowState().Splits, Splits, __ATOMIC_RELAXED);
  }

private:
  CUCHECK_INLINE uint32_t *bits() const {
    return globalAt<uint32_t>(Entry & pages::AddressMask) +
           Address % pages::Size / GranuleBytes;
  }

  uint64_t Address;
  uint64_t Entry = 0;
};

/// The bytes of the granule at \p Start that lie in [Lo, Hi).
CUCHECK_INLINE uint32_t bytesWithin(uint64_t Start, uint64_t Lo, uint64_t Hi) {
  if (Hi <= Start || Lo >= Start + GranuleBytes)
    return 0;
  return lowBits(Hi - Start < GranuleBytes ? Hi - Start : GranuleBytes) &
         ~lowBits(Lo > Start ? Lo - Start : 0);
}

/// For a store that is about to be made. \p Unwritten is what it moves.
CUCHECK_INLINE void storeGlobal(Piece P, uint32_t Unwritten) {
  Granule G(P.Address);
  if (!Unwritten && !(G.narrow(G.markedLately()) & P.bytes()))
    return;
  // The store is about to wipe out the signs of an unchecked writer.
  if (uint32_t Marked = G.narrow(G.marked()) & P.bytes())
    if (Marked &
        ~patternBytes(loadFresh(*reinterpret_cast<uint32_t *>(P.word()))))
      G.unwritten();
  G.write(G.widen(P.bytes()), G.widen(Unwritten));
}

} // namespace cucheck::device

#endif
