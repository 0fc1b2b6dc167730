// Reads the batches that abi/Batches.h describes.

#ifndef CUCHECK_DEVICE_BATCHES_H
#define CUCHECK_DEVICE_BATCHES_H

#include "Record.h"
#include "cucheck/abi/Batches.h"

namespace cucheck::device {

using LocalWord = __attribute__((address_space(5))) uint64_t;

/// The entry at \p Offset in the pool of \p Batch.
CUCHECK_INLINE const BatchEntry &entryOf(uint64_t Batch, uint32_t Offset) {
  return *globalAt<BatchEntry>(
      reinterpret_cast<const LocalWord *>(Batch)[PoolWord] + Offset);
}

template <typename AnyQuery>
CUCHECK_INLINE void prepare(AnyQuery &A, uint64_t Batch,
                            const BatchEntry &Each) {
  const auto *Words = reinterpret_cast<const LocalWord *>(Batch);
  prepare(A,
          reinterpret_cast<const Descriptor *>(
              Words[Each.Site ? PoolWord : Each.SiteWord] + Each.Site),
          Words[Each.AddressWord] + Each.Offset, Words[LaunchWord],
          Words[ScopeWord]);
  A.Size = Each.Size ? Each.Size : Words[Each.SizeWord];
  if (Each.Variable) {
    A.Object.Lo = 0;
    A.Object.Length = Each.Length;
    A.Object.Origin =
        makeOrigin(OriginKind::Variable, Words[PoolWord] + Each.Variable);
  } else {
    A.Object.Lo = Words[Each.BoundsWord];
    A.Object.Length = Words[Each.BoundsWord + 1];
    A.Object.Origin = Words[Each.BoundsWord + 2];
  }
}

} // namespace cucheck::device

#endif
