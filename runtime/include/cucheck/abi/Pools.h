// What the plugin and the host runtime agree on about pools. Not for users.

#ifndef CUCHECK_ABI_POOLS_H
#define CUCHECK_ABI_POOLS_H

#include <cstdint>

namespace cucheck::abi {

/// What the compiler traced a pointer back to. A slice can start where its pool
/// does, or where another slice ends, so the address alone does not tell. It is
/// passed as a PointerOrigin whose Base is one of these values.
enum class Lineage : uintptr_t {
  Unknown,
  /// Its base pointer is exactly what a pool handed out.
  Slice,
  /// It may come from the pool's own bookkeeping, such as its base or cursor.
  Pool,
};

constexpr bool isLineage(uintptr_t Base) {
  return Base == static_cast<uintptr_t>(Lineage::Slice) ||
         Base == static_cast<uintptr_t>(Lineage::Pool);
}

/// How a slice became known.
enum class SliceSource : uint32_t {
  /// From a function with the alloc_size attribute. Its release is never seen.
  Inferred,
  /// From cucheck_declare_slice.
  Declared,
  /// From cub::CachingDeviceAllocator. It is its allocation's only slice.
  Cached,
};

} // namespace cucheck::abi

#endif
