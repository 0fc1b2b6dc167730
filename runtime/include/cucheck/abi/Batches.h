// How a guard describes several accesses to the slow-path check at once. Calls
// are slow to assemble, above all those with many arguments.

#ifndef CUCHECK_ABI_BATCHES_H
#define CUCHECK_ABI_BATCHES_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cucheck::abi {

/// A batch is an array of 64-bit words on the stack, which starts with these.
enum BatchWord : uint8_t {
  /// The address from which the offsets of descriptors and entries count.
  PoolWord,
  LaunchWord,
  ScopeWord,
};

/// What the compiler knows of one access, and which words hold the rest.
struct BatchEntry {
  /// The offset of its Descriptor, or 0 for the one in SiteWord.
  uint32_t Site;
  /// From the address in AddressWord.
  int32_t Offset;
  /// The offset of the Descriptor of a variable of \p Length bytes, in which
  /// the address is an offset; or 0 for the Bounds from BoundsWord on.
  uint32_t Variable;
  uint32_t Length;
  /// 0 for the size in SizeWord.
  uint32_t Size;
  uint16_t SiteWord, AddressWord, SizeWord, BoundsWord;
  bool IsLast;
  /// Whether the kernel ends, rather than going on without a refused access.
  bool EndsKernel;
};

/// The most whose verdicts the slow-path check can return.
constexpr unsigned MaxBatchEntries = 32;

} // namespace cucheck::abi

#endif
