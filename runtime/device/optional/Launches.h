// Gives all threads of a launch one serial number, which no earlier launch had.
// %gridid cannot serve, since a graph may use the same one each time it runs.
// The first block enters the number in a table, and the last block to start
// takes it out.

#ifndef CUCHECK_DEVICE_OPTIONAL_LAUNCHES_H
#define CUCHECK_DEVICE_OPTIONAL_LAUNCHES_H

#include "Tables.h"

namespace cucheck::device {

constexpr uint32_t SerialMask = (1U << SerialBits) - 1;

/// Serials wrap around, so only a recent one counts as later.
CUCHECK_INLINE bool isLater(uint32_t Serial, uint32_t Than) {
  constexpr uint32_t Recent = 1 << 20;
  return ((Serial - Than - 1) & SerialMask) < Recent;
}

/// \p Salt tells apart the launches of graphs that run side by side.
CUCHECK_INLINE uint64_t launchKey(uint64_t Salt) {
  return (gridId() + Salt * Odd + (gridBlocks() << 20)) * Odd >> SerialBits | 1;
}

CUCHECK_INLINE uint32_t firstSlotFor(uint64_t Key) {
  return (Key >> 20) % Tables::NumSets * Tables::SlotsPerSet;
}

/// The slot's index above the serial, or 0 if the launch has no slot.
template <bool IsFresh> CUCHECK_INLINE uint64_t findLaunch(uint64_t Key) {
  uint32_t First = firstSlotFor(Key);
#pragma nounroll
  for (uint32_t I = First; I < First + Tables::SlotsPerSet; ++I) {
    const uint64_t &Place = tables().Launches[I].Word;
    if (uint64_t Word = IsFresh ? loadFresh(Place) : Place;
        Word >> SerialBits == Key)
      return uint64_t{I} << 32 | (Word & SerialMask);
  }
  return 0;
}

/// The caller holds the lock of \p Set.
CUCHECK_INLINE void fillSlot(LaunchSlot *Set, uint64_t Key) {
  uint32_t Serial = 0;
  while (!Serial)
    Serial = __atomic_add_fetch(&tables().LastSerial, 1, __ATOMIC_RELAXED) &
             SerialMask;
  // A full set has slots of launches whose blocks were cancelled.
  LaunchSlot *Chosen = Set;
#pragma nounroll
  for (LaunchSlot *Each = Set; Each < Set + Tables::SlotsPerSet; ++Each) {
    uint64_t Word = loadFresh(Each->Word);
    if (!Word || isLater(loadFresh(Chosen->Word), Word))
      Chosen = Each;
    if (!Word)
      break;
  }
  storeNow(Chosen->Start, loadFresh(tables().Clock));
  storeNow(Chosen->NumStarted, 0U);
  __nvvm_membar_gl();
  storeNow(Chosen->Word, Key << SerialBits | Serial);
}

/// One thread of a block calls this.
CUCHECK_INLINE void enterLaunch(uint64_t Key) {
  LaunchSlot *Set = tables().Launches + firstSlotFor(Key);
#pragma nounroll
  while (!findLaunch<true>(Key)) {
    if (loadFresh(Set->IsLocked) ||
        __atomic_exchange_n(&Set->IsLocked, 1, __ATOMIC_RELAXED))
      continue;
    __nvvm_membar_gl();
    if (!findLaunch<true>(Key))
      fillSlot(Set, Key);
    __nvvm_membar_gl();
    storeNow(Set->IsLocked, 0U);
  }
}

/// One thread of each block calls this, once the whole block has the serial.
CUCHECK_INLINE void countBlock(uint64_t Found) {
  LaunchSlot &Slot = tables().Launches[Found >> 32];
  if (__atomic_add_fetch(&Slot.NumStarted, 1, __ATOMIC_RELAXED) ==
      static_cast<uint32_t>(gridBlocks()))
    storeNow(Slot.Word, uint64_t{0});
}

} // namespace cucheck::device

#endif
