// How a kernel learns what a tensor map describes. A map is opaque, so the host
// enters what it was encoded from in the allocation table, under a hash of its
// bytes. A map that a kernel has changed is not found, nor is one whose entry
// another has taken.

#ifndef CUCHECK_ABI_TENSORS_H
#define CUCHECK_ABI_TENSORS_H

#include "cucheck/abi/Device.h"

namespace cucheck::abi::tensor {

constexpr unsigned MapWords = 16;

constexpr uint64_t keyOf(const uint64_t *Map) {
  // CUTLASS and Triton clear this bit afterwards, to work around some drivers.
  constexpr uint64_t PatchedBit = uint64_t{1} << 21;
  uint64_t Key = 0;
  for (unsigned I = 0; I < MapWords; ++I) {
    Key = (Key ^ (I == 1 ? Map[I] & ~PatchedBit : Map[I])) * 0x9e3779b97f4a7c15;
    Key ^= Key >> 32;
  }
  return Key | 1;
}

/// Where in the table the entry is. It has the form of a TableRecord: the key,
/// and then a summary.
constexpr uint32_t entryOf(uint64_t Key) {
  return table::FirstTensorMap + 4 * (Key >> 32) % (4 * table::NumTensorMaps);
}

/// A summary has the bytes of the map's box from this bit on, and below it the
/// tensor's address, in units of 16 bytes. Either is 0 if it is not known.
constexpr unsigned BoxShift = 44;

constexpr uint64_t summarize(uint64_t Address, uint64_t BoxBytes) {
  return BoxBytes << BoxShift | Address / 16 % (uint64_t{1} << BoxShift);
}
constexpr uint64_t addressIn(uint64_t Summary) {
  return Summary % (uint64_t{1} << BoxShift) * 16;
}

} // namespace cucheck::abi::tensor

#endif
