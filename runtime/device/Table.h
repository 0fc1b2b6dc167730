// Reads the allocation table that the host runtime keeps.

#ifndef CUCHECK_DEVICE_TABLE_H
#define CUCHECK_DEVICE_TABLE_H

#include "Device.h"

namespace cucheck::device {

struct Object {
  uint64_t Lo = 0;
  uint64_t LengthAndFlags = 0;

  CUCHECK_INLINE explicit operator bool() const { return Lo != 0; }
  CUCHECK_INLINE uint64_t length() const {
    return LengthAndFlags & TableRecord::LengthMask;
  }
  CUCHECK_INLINE bool has(uint64_t Flag) const { return LengthAndFlags & Flag; }
  CUCHECK_INLINE uint64_t usableLength() const {
    return has(TableRecord::Freed) ? 0 : length();
  }

  /// How many bytes from Lo on belong to no other object: its length and
  /// padding.
  CUCHECK_INLINE uint64_t reach() const {
    constexpr uint64_t Mask = TableRecord::TailAlignment - 1;
    return has(TableRecord::OwnsTail) ? (length() | Mask) + 1 : length();
  }
};

using Word = const __attribute__((address_space(1))) uint32_t;

CUCHECK_INLINE Word *allocationTable() { return (Word *)(__cucheck_state + 1); }

CUCHECK_INLINE Object recordAt(Word *Start) {
  using Pair = __attribute__((ext_vector_type(2))) uint64_t;
  static_assert(sizeof(Pair) == sizeof(TableRecord));
  Pair Record = *(const __attribute__((address_space(1))) Pair *)Start;
  return {Record.x, Record.y};
}

/// The allocation that \p Address lies in, or in whose padding it lies.
CUCHECK_INLINE Object findAllocation(uint64_t Address) {
  if (!__cucheck_state)
    return {};
  Word *Table = allocationTable();
  uint32_t Cell = 1;
#pragma unroll
  for (unsigned Level = 0; Level < table::NumLevels; ++Level) {
    uint32_t Index = static_cast<uint32_t>(Address >> table::shift(Level)) &
                     (table::fanOut(Level) - 1);
    Cell = Table[(Cell >> 1) + Index];
    if (!(Cell & 1))
      break;
  }
  if (!Cell)
    return {};
  Object Found = recordAt(Table + (Cell >> 1));
  return Address - Found.Lo < Found.reach() ? Found : Object{};
}

/// The bounds of the allocation that \p Pointer is in; else what \p Otherwise
/// gives.
template <typename Fallback>
CUCHECK_INLINE Bounds boundsFromTable(uint64_t Pointer, Fallback Otherwise) {
  // An empty shortcut gives a null pointer its bounds.
  if (__builtin_expect(__cucheck_state != nullptr, 1))
    if (Object Found = recordAt(allocationTable() + table::shortcut(Pointer));
        __builtin_expect(Found.Lo == Pointer, 1))
      return {Pointer, Found.LengthAndFlags, Pointer};
  if (Object Found = findAllocation(Pointer))
    return {Found.Lo, Found.usableLength(), Pointer};
  return Otherwise();
}

} // namespace cucheck::device

#endif
