// Finds bytes that are written through one __restrict__ parameter and accessed
// through another. Only a call whose pointers lead into one object gets here.

#ifndef CUCHECK_DEVICE_OPTIONAL_RESTRICTED_H
#define CUCHECK_DEVICE_OPTIONAL_RESTRICTED_H

#include "Tables.h"

namespace cucheck::device {

/// An entry of Tables::Restricted.
struct WordUse {
  /// It stands for two or more parameters.
  static constexpr uint32_t Several = MaxRestricted;
  uint64_t Bytes : 4;
  uint64_t Parameter : 4;
  uint64_t Site : 12;
  /// A hash of the word's address and of the call.
  uint64_t Key : 44;

  CUCHECK_INLINE bool meets(WordUse Other) const {
    return Key == Other.Key && Bytes & Other.Bytes &&
           Parameter != Other.Parameter;
  }
};

/// Enters \p Own in \p Pair. Returns the access that it conflicts with, if its
/// Bytes are not 0, and sets \p IsWrite for that.
CUCHECK_INLINE WordUse enterUse(uint64_t *Pair, WordUse Own, bool &IsWrite) {
  uint64_t &Place = Pair[!IsWrite];
  uint64_t Seen = loadFresh(Place);
  WordUse Before{}, Next{};
#pragma nounroll
  do {
    Before = __builtin_bit_cast(WordUse, Seen);
    Next = Own;
    if (Before.Key == Own.Key && Before.Parameter == Own.Parameter)
      Next.Bytes |= Before.Bytes;
    if (!IsWrite && Before.meets(Own)) {
      Next.Bytes &= Before.Bytes;
      Next.Parameter = WordUse::Several;
    }
  } while (!__atomic_compare_exchange_n(
      &Place, &Seen, __builtin_bit_cast(uint64_t, Next), false,
      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  if (IsWrite && Before.meets(Own))
    return Before;
  WordUse Other = __builtin_bit_cast(WordUse, loadFresh(Pair[IsWrite]));
  IsWrite = !IsWrite;
  return Other.meets(Own) ? Other : WordUse{};
}

} // namespace cucheck::device

#endif
