// The test of bounds that the host runtime and the device runtime share.

#ifndef CUCHECK_ABI_HOLDS_H
#define CUCHECK_ABI_HOLDS_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cucheck::abi {

/// Whether [Address, Address + Size) lies in [Base, Base + Length), even where
/// those sums would wrap around.
constexpr bool holds(uint64_t Base, uint64_t Length, uint64_t Address,
                     uint64_t Size) {
  return Address - Base <= Length && Size <= Length - (Address - Base);
}

} // namespace cucheck::abi

#endif
