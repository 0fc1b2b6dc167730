// Reads and adds to the records of biased pointers, which abi/Bias.h describes.

#ifndef CUCHECK_DEVICE_BIAS_H
#define CUCHECK_DEVICE_BIAS_H

#include "Table.h"

namespace cucheck::device {

/// Whether either filter has the pair of \p Pointer and \p Owner. With
/// \p IsFresh, this also sees what other blocks have recorded without a fence.
template <bool IsFresh = true>
CUCHECK_INLINE bool isRecorded(uint64_t Pointer, uint64_t Owner) {
  if (!__cucheck_state)
    return false;
  const DeviceState *State = global(__cucheck_state);
  uint32_t Hash = bias::hash(Pointer, Owner);
  uint32_t Index = bias::Filter::wordOf(Hash);
  const uint32_t &Own = State->KernelBias.Words[Index];
  uint32_t Found =
      State->HostBias.Made.Words[Index] | (IsFresh ? loadFresh(Own) : Own);
  return !(bias::Filter::bitsOf(Hash) & ~Found);
}

CUCHECK_INLINE bool areRecordsComplete() {
  return __cucheck_state && !global(__cucheck_state)->HostBias.AreIncomplete;
}

CUCHECK_INLINE uint8_t &makerOf(uint64_t Pointer) {
  return global(global(__cucheck_state)->Mail)
      ->BiasMakers.ByPointer[bias::Makers::indexOf(Pointer)];
}

/// Whether \p Pointer may be a biased pointer of the object at \p Owner.
CUCHECK_INLINE bool mayBeBiasedFrom(uint64_t Pointer, uint64_t Owner) {
  if (!areRecordsComplete())
    return true;
  // The host may have biased it since the launch, too late for the device's
  // copy of the filter.
  if (!isRecorded(Pointer, bias::SomeOwner))
    return loadFresh(makerOf(Pointer)) != bias::Makers::Nobody;
  return isRecorded(Pointer, Owner) || isRecorded(Pointer, bias::AnyOwner);
}

/// Returns whether the record is new.
CUCHECK_INLINE bool addRecord(uint64_t Pointer, uint64_t Owner) {
  uint32_t Hash = bias::hash(Pointer, Owner);
  uint32_t Bits = bias::Filter::bitsOf(Hash);
  uint32_t &Word =
      global(__cucheck_state)->KernelBias.Words[bias::Filter::wordOf(Hash)];
  if (!(Bits & ~Word))
    return false;
  __atomic_fetch_or(&Word, Bits, __ATOMIC_RELAXED);
  return true;
}

/// Records \p Pointer if it lies outside its bounds \p From, or was computed
/// from a pointer that is itself biased.
CUCHECK_INLINE void recordIfBiased(uint64_t Pointer, Bounds From) {
  OriginKind Kind = kindOf(From.Origin);
  uint64_t Root = From.Origin & PayloadMask;
  bool IsOwnerUnknown = Kind == OriginKind::Computed ||
                        (Kind < OriginKind::Exact && Pointer != Root &&
                         isRecorded</*IsFresh=*/false>(Root, bias::SomeOwner));
  bool IsOutside = From.Lo && Pointer - From.Lo > From.Length;
  if (__builtin_expect(!(IsOwnerUnknown || IsOutside) || !__cucheck_state, 1))
    return;
  // The bounds may be those of a slice or a member. The owner is the whole
  // allocation around them.
  Object Owner = IsOwnerUnknown ? Object{} : findAllocation(From.Lo);
  addRecord(Pointer, Owner ? Owner.Lo : bias::AnyOwner);
  if (addRecord(Pointer, bias::SomeOwner))
    makerOf(Pointer) = bias::Makers::Kernel;
}

} // namespace cucheck::device

#endif
