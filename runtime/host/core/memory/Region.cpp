#include "core/memory/Region.h"

#include "support/Basics.h"

namespace cucheck {

size_t Region::offsetOf(size_t Byte, size_t Row, size_t Slice) const {
  return multiplyAdd(multiplyAdd(Slice, SliceRows, Row), Pitch, Byte);
}

size_t Region::span() const {
  return isEmpty() ? 0 : offsetOf(Width, Height - 1, Depth - 1);
}

static uintptr_t rowAddress(const Region &R, size_t Row) {
  return R.Address + R.offsetOf(0, Row % R.Height, Row / R.Height);
}

bool overlap(const Region &One, const Region &Other) {
  if (One.isEmpty() || Other.isEmpty() ||
      (Other.Address - One.Address >= One.span() &&
       One.Address - Other.Address >= Other.span()))
    return false;
  // The rows of each are in order of address, so the two lists can be merged.
  for (size_t I = 0, J = 0;
       I < One.Height * One.Depth && J < Other.Height * Other.Depth;) {
    uintptr_t First = rowAddress(One, I);
    uintptr_t Second = rowAddress(Other, J);
    if (Second - First < One.Width || First - Second < Other.Width)
      return true;
    ++(First < Second ? I : J);
  }
  return false;
}

} // namespace cucheck
