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

/// The shadow of the granule, 32 aligned bytes, that holds an address.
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

  /// The marked bytes: those that no checked code has written. Returns 0 if
  /// this memory has no shadow.
  CUCHECK_INLINE uint32_t marked() const {
    return Entry ? loadFresh(*bits()) : 0;
  }

  /// Like marked(), but with a cheaper load, which may be as old as the
  /// thread's last synchronisation.
  CUCHECK_INLINE uint32_t markedLately() const { return Entry ? *bits() : 0; }

  /// widen() turns a mask of the 4 bytes of the address's word into a mask of
  /// the granule's 32 bytes. narrow() does the opposite.
  CUCHECK_INLINE uint32_t widen(uint32_t Nibble) const {
    return Nibble << (Address & (GranuleBytes - 4));
  }
  CUCHECK_INLINE uint32_t narrow(uint32_t Set) const {
    return Set >> (Address & (GranuleBytes - 4)) & 15;
  }

  /// The bytes that are certainly unwritten: marked, and still holding the
  /// pattern. Clears the marks of bytes that unchecked code has overwritten.
  CUCHECK_INLINE uint32_t unwritten() const {
    uint32_t Marked = marked();
    uint32_t Intact = 0;
    const auto *Data =
        reinterpret_cast<const uint32_t *>(Address & -GranuleBytes);
#pragma nounroll
    for (uint32_t Shift = 0; Shift < 32; Shift += 4)
      if (Marked >> Shift & 15)
        Intact |= patternBytes(loadFresh(Data[Shift / 4])) << Shift;
    // A checked store clears its mark before it stores, so read the marks again
    // in case one is under way.
    if (Marked & ~Intact) {
      __nvvm_membar_gl();
      Marked &= marked();
    }
    if (!(Marked & ~Intact))
      return Entry & pages::HostWrites ? wholePieces(Marked, 4) : Marked;

    // Unchecked code has written here, and may have written the pattern by
    // chance. Trust only two or more intact words in a row.
    uint32_t Words = wholePieces(Marked & Intact, 4);
    uint32_t Certain = Words & (Words >> 4 | Words << 4);
    __atomic_fetch_and(bits(), ~Marked | Certain, __ATOMIC_RELAXED);
    return Certain;
  }

  /// Of the bytes in \p Changed, marks those in \p Unwritten and clears the
  /// rest. Returns the granule's new marks, once the change has taken effect.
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

  /// Like assign(). If that leaves a word partly written, also records in
  /// ShadowState::Splits that loads must compare smaller pieces.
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

/// Updates the shadow before a store. \p Unwritten is a mask of the stored
/// bytes that are themselves unwritten.
CUCHECK_INLINE void storeGlobal(Piece P, uint32_t Unwritten) {
  Granule G(P.Address);
  if (!Unwritten && !(G.narrow(G.markedLately()) & P.bytes()))
    return;
  // A marked byte without the pattern shows that unchecked code has written
  // here. Have unwritten() act on that before this store destroys the evidence.
  if (uint32_t Marked = G.narrow(G.marked()) & P.bytes())
    if (Marked &
        ~patternBytes(loadFresh(*reinterpret_cast<uint32_t *>(P.word()))))
      G.unwritten();
  G.write(G.widen(P.bytes()), G.widen(Unwritten));
}

} // namespace cucheck::device

#endif
