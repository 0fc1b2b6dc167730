// Records accesses in a launch's trace, as Order.h describes it.

#ifndef CUCHECK_DEVICE_TRACE_H
#define CUCHECK_DEVICE_TRACE_H

#include "Device.h"
#include "cucheck/abi/Order.h"

namespace cucheck::device {

/// Stores the access \p Word in \p Bucket if it outranks the one there. The
/// plain read may be stale, but then it is too low and only costs an atomic.
CUCHECK_INLINE void offer(uint64_t &Bucket, order::Table In, uint64_t Word) {
  using namespace order;
  Word = rankOf(In, Word >> RankShift) << RankShift | Word % (1U << RankShift);
  if (Bucket < Word)
    __atomic_fetch_max(&Bucket, Word, __ATOMIC_RELAXED);
}

/// Only these blocks record the highest and lowest addresses. Otherwise each
/// block of a large grid in turn would raise the highest, with an atomic.
CUCHECK_INLINE bool isNearAnEndOfTheGrid() {
  constexpr uint32_t Blocks = 4096;
  uint32_t Width = __nvvm_read_ptx_sreg_nctaid_x();
  uint32_t Height = __nvvm_read_ptx_sreg_nctaid_y();
  uint32_t Index = (__nvvm_read_ptx_sreg_ctaid_z() * Height +
                    __nvvm_read_ptx_sreg_ctaid_y()) *
                       Width +
                   __nvvm_read_ptx_sreg_ctaid_x();
  return Index < Blocks ||
         Width * Height * __nvvm_read_ptx_sreg_nctaid_z() - Index <= Blocks;
}

CUCHECK_INLINE void trace(uint64_t Descriptor, uint64_t Word) {
  using namespace order;
  uint64_t *Tables =
      global(reinterpret_cast<uint64_t *>(Descriptor & ~DescriptorMask));
  auto Element =
      static_cast<uint32_t>(Word >> (RankShift + (Word >> SizeShift & 3)));
  uint32_t Buckets = 1U << (Descriptor & DescriptorMask);
  offer(Tables[2 * EndBuckets + (Element & (Buckets - 1))], Table::Sample,
        Word);
  if (!isNearAnEndOfTheGrid())
    return;
  offer(Tables[Element % EndBuckets], Table::Top, Word);
  offer(Tables[EndBuckets + Element % EndBuckets], Table::Bottom, Word);
}

} // namespace cucheck::device

extern "C" {

/// Records one access. \p Word is laid out as in a table, but with the address
/// in place of the rank.
CUCHECK_OUTLINE void __cucheck_trace(uint64_t Descriptor, uint64_t Word) {
  cucheck::device::trace(Descriptor, Word);
}

/// Records an access of any size, such as a memcpy, by its first 64 words or
/// bytes and its last.
CUCHECK_OUTLINE void __cucheck_trace_run(uint64_t Descriptor, uint64_t Word,
                                         uint64_t Size) {
  using namespace cucheck::abi::order;
  constexpr uint64_t MaxPieces = 64;
  unsigned Shift = (Word >> RankShift | Size) % 4 ? 0 : 2;
  uint64_t Pieces = Size >> Shift;
#pragma nounroll
  for (uint64_t I = 0; I < Pieces; ++I) {
    if (I == MaxPieces)
      I = Pieces - 1;
    cucheck::device::trace(Descriptor, Word + (I << (Shift + RankShift)) +
                                           (Shift << SizeShift));
  }
}

/// Finds the budget and the table descriptors of the launch with \p Key.
/// Returns null if that launch is not traced.
CUCHECK_OUTLINE const uint64_t *
__cucheck_find_trace(const cucheck::abi::order::TraceInfo *Info, uint64_t Key) {
#pragma nounroll
  for (const uint32_t &List : cucheck::device::global(Info)->Lanes) {
    uint32_t Distance = cucheck::device::loadFresh(List);
    const auto *Entry =
        reinterpret_cast<const uint64_t *>(Info->Pool + Distance);
#pragma nounroll
    for (; Distance && *Entry; Entry += 2 + Info->NumGroups)
      if (*Entry == Key)
        return Entry + 1;
  }
  return nullptr;
}
}

#endif
