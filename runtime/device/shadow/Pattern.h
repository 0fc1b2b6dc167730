// Compares words with the pattern of unwritten memory. Sets of bytes are bit
// masks: 4 bits (a nibble) for a word, and 32 bits for a granule.

#ifndef CUCHECK_DEVICE_SHADOW_PATTERN_H
#define CUCHECK_DEVICE_SHADOW_PATTERN_H

#include "../Device.h"
#include "cucheck/abi/Shadow.h"

namespace cucheck::device {

using namespace abi::shadow;

CUCHECK_INLINE bool isShared(uint64_t Address) {
  return __nvvm_isspacep_shared(reinterpret_cast<const void *>(Address));
}

/// The lowest \p Count bits, of at most 32.
CUCHECK_INLINE uint32_t lowBits(uint32_t Count) {
  return static_cast<uint32_t>((uint64_t{1} << Count) - 1);
}

CUCHECK_INLINE uint32_t zeroBytes(uint32_t Word) {
  constexpr uint32_t Low = 0x7f7f7f7f;
  uint32_t Highs = ~(((Word & Low) + Low) | Word | Low);
  return (Highs >> 7) * 0x10204080U >> 28;
}

CUCHECK_INLINE uint32_t patternBytes(uint32_t Word) {
  return zeroBytes(Word ^ Pattern);
}

/// 0xff for each byte of \p Nibble.
CUCHECK_INLINE uint32_t maskOfBytes(uint32_t Nibble) {
  return (Nibble * 0x00204081U & 0x01010101U) * 0xff;
}

/// The bytes of \p Set that make up whole pieces of \p Size bytes.
CUCHECK_INLINE uint32_t wholePieces(uint32_t Set, uint32_t Size) {
  if (Size >= 2)
    Set = (Set & Set >> 1 & 0x55555555U) * 3;
  if (Size >= 4)
    Set = (Set & Set >> 2 & 0x11111111U) * 15;
  return Set;
}

/// A value of at most four bytes that lies within one aligned word.
struct Piece {
  uint64_t Address;
  uint32_t Size;

  CUCHECK_INLINE uint32_t start() const { return Address % 4; }
  CUCHECK_INLINE uint64_t word() const { return Address - start(); }
  CUCHECK_INLINE uint32_t bytes() const {
    return lowBits(Size) << start() & 15;
  }
  /// The bytes in which \p Bits, the piece's value, equals the pattern.
  CUCHECK_INLINE uint32_t patternIn(uint32_t Bits) const {
    return patternBytes(Bits << 8 * start()) & bytes();
  }
  /// The bytes of which all bits are set in \p Mask, the shadow of a value.
  CUCHECK_INLINE uint32_t coveredBy(uint32_t Mask) const {
    return zeroBytes(~(Mask << 8 * start())) & bytes();
  }
  CUCHECK_INLINE uint32_t maskOf(uint32_t Nibble) const {
    return maskOfBytes(Nibble) >> 8 * start();
  }
};

} // namespace cucheck::device

#endif
