// Keeps track of the blocks that kernels get from malloc.
//
// The blocks are in a hash table, and fall into classes by size. Each class
// divides the address space into granules that are larger than its blocks, and
// hashes a block by the granule in which it starts. To find an address, it is
// thus enough to try its own granule and the one before, in each class.

#ifndef CUCHECK_DEVICE_HEAP_H
#define CUCHECK_DEVICE_HEAP_H

#include "Device.h"

extern "C" __attribute__((device)) void *malloc(unsigned long);
extern "C" __attribute__((device)) void free(void *);

namespace cucheck::device {

constexpr uint32_t MaxHeapProbes = 32;

CUCHECK_INLINE DeviceHeap *heap() {
  return __cucheck_state ? global(__cucheck_state)->Heap : nullptr;
}

CUCHECK_INLINE HeapSlot *slotsOf(DeviceHeap &Heap) {
  return global(reinterpret_cast<HeapSlot *>(&Heap + 1));
}

constexpr __attribute__((device)) unsigned granuleShift(unsigned Class) {
  return 6 + 2 * Class;
}

CUCHECK_INLINE uint32_t firstProbe(uint32_t Granule, unsigned Class) {
  uint32_t Mixed = (Granule * 32 + Class) * 0x9e3779b1U;
  return Mixed ^ Mixed >> 15;
}

/// Sets \p Found to the block that holds \p Address or, failing that, ends
/// there. Both are volatile references, so that they take no registers.
CUCHECK_INLINE void findBlock(const volatile uint64_t &Address,
                              HeapSlot *volatile &Found) {
  constexpr uint32_t StepsPerClass = 2 * MaxHeapProbes;
  DeviceHeap *Heap = heap();
  if (!Heap)
    return;
  uint32_t Step = 0;
#pragma nounroll
  while (uint32_t Left =
             loadFresh(global(Heap)->Classes) >> Step / StepsPerClass) {
    if (!(Left & 1)) {
      Step += StepsPerClass;
      continue;
    }
    unsigned Class = Step / StepsPerClass;
    auto Granule = static_cast<uint32_t>(Address >> granuleShift(Class)) -
                   Step / MaxHeapProbes % 2;
    HeapSlot *Slot =
        slotsOf(*Heap) + ((firstProbe(Granule, Class) + Step % MaxHeapProbes) &
                          loadFresh(Heap->SlotMask));
    uint64_t Lo = loadFresh(Slot->Lo);
    Step = (Lo == HeapSlot::NeverUsed ? Step | (MaxHeapProbes - 1) : Step) + 1;
    if (Lo <= HeapSlot::Busy)
      continue;
    uint64_t Length = loadFresh(Slot->LengthAndFlags) & TableRecord::LengthMask;
    // Another thread may have reused the slot between the two reads.
    if (Address - Lo > Length || loadFresh(Slot->Lo) != Lo)
      continue;
    Found = Slot;
    if (Address - Lo < Length || !Length)
      return;
  }
}

/// Adds a new block to the table. If there is no free slot, it goes unchecked.
CUCHECK_INLINE void enterBlock(DeviceHeap &Heap, uint64_t Lo, uint64_t Length,
                               const Descriptor *Site) {
  // If a live block is listed at this address, unchecked code has freed it.
  HeapSlot *Stale = nullptr;
  findBlock(Lo, Stale);
  if (Stale)
    if (uint64_t Old = loadFresh(Stale->LengthAndFlags);
        Old < TableRecord::Freed && (Stale->Lo == Lo || Lo - Stale->Lo < Old))
      storeNow<uint64_t>(Stale->Lo, HeapSlot::Vacated);

  unsigned Class = 0;
#pragma nounroll
  while (Length >> granuleShift(Class))
    ++Class;
  if (!(loadFresh(Heap.Classes) >> Class & 1))
    __atomic_fetch_or(&Heap.Classes, 1U << Class, __ATOMIC_RELAXED);
  uint32_t First = firstProbe(Lo >> granuleShift(Class), Class);
#pragma nounroll
  for (uint32_t I = 0; I < MaxHeapProbes; ++I) {
    HeapSlot &Slot = slotsOf(Heap)[(First + I) & Heap.SlotMask];
    uint64_t Seen = loadFresh(Slot.Lo);
    if (Seen >= HeapSlot::Busy ||
        !__atomic_compare_exchange_n(&Slot.Lo, &Seen, HeapSlot::Busy, false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      continue;
    Slot.LengthAndFlags = Length;
    Slot.Allocated = Site;
    Slot.Freed = nullptr;
    __nvvm_membar_gl();
    storeNow(Slot.Lo, Lo);
    return;
  }
}

CUCHECK_INLINE void release(DeviceHeap &Heap, HeapSlot &Slot) {
  uint64_t Length = loadFresh(Slot.LengthAndFlags) & TableRecord::LengthMask;
  uint64_t Lo = loadFresh(Slot.Lo);
  storeNow<uint64_t>(Slot.Lo, HeapSlot::Vacated);
  __nvvm_membar_gl();
  free(reinterpret_cast<void *>(Lo));
  __atomic_fetch_sub(&Heap.QuarantinedBytes, Length + 1, __ATOMIC_RELAXED);
}

/// Puts \p Entry in the ring, and releases the block whose place it takes.
inline CUCHECK_OUTLINE void replaceInRing(DeviceHeap &Heap, uint32_t Position,
                                          uint32_t Entry) {
  uint32_t &Place = Heap.Ring[Position % DeviceHeap::RingSize];
  if (!Entry && !loadFresh(Place))
    return;
  if (uint32_t Old = __atomic_exchange_n(&Place, Entry, __ATOMIC_RELAXED))
    release(Heap, slotsOf(Heap)[Old - 1]);
}

CUCHECK_INLINE void quarantine(DeviceHeap &Heap, HeapSlot &Slot,
                               uint64_t Length) {
  __atomic_fetch_add(&Heap.QuarantinedBytes, Length + 1, __ATOMIC_RELAXED);
  __nvvm_membar_gl();
  if (Length >= Heap.QuarantineLimit)
    return release(Heap, Slot);
  uint32_t Head = __atomic_fetch_add(&Heap.Head, 1, __ATOMIC_RELAXED);
  replaceInRing(Heap, Head, &Slot - slotsOf(Heap) + 1);
  // Threads race here, which at worst holds a block longer or less long.
  if (Head - loadFresh(Heap.Tail) > DeviceHeap::RingSize)
    storeNow(Heap.Tail, Head - DeviceHeap::RingSize + 1);
#pragma nounroll
  while (loadFresh(Heap.QuarantinedBytes) > Heap.QuarantineLimit &&
         static_cast<int32_t>(Head - loadFresh(Heap.Tail)) > 0)
    replaceInRing(Heap, __atomic_fetch_add(&Heap.Tail, 1, __ATOMIC_RELAXED), 0);
}

/// Calls malloc. If that fails, empties the quarantine and tries again, so that
/// the quarantine is never the reason for a failure.
CUCHECK_INLINE void *allocate(uint64_t Length, const Descriptor *Site) {
  constexpr unsigned MaxDrains = 8;
  DeviceHeap *Heap = heap();
  void *Block = nullptr;
#pragma nounroll
  for (unsigned Drains = 0;; ++Drains) {
    bool AnyHeld = Heap && loadFresh(Heap->QuarantinedBytes);
    Block = malloc(Length);
    if (Block || !Heap || Drains == MaxDrains ||
        !(AnyHeld || loadFresh(Heap->QuarantinedBytes)))
      break;
#pragma nounroll
    for (uint32_t I = 0; I < DeviceHeap::RingSize; ++I)
      replaceInRing(*Heap, I, 0);
  }
  if (Block && Heap)
    enterBlock(*Heap, reinterpret_cast<uint64_t>(Block), Length, Site);
  return Block;
}

} // namespace cucheck::device

#endif
