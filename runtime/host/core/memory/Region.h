// The bytes that a copy or a memset touches: rows, in slices.

#ifndef CUCHECK_HOST_CORE_MEMORY_REGION_H
#define CUCHECK_HOST_CORE_MEMORY_REGION_H

#include <cstddef>
#include <cstdint>

namespace cucheck {

struct Region {
  uintptr_t Address = 0;
  /// Bytes in a row, rows in a slice, and slices.
  size_t Width = 0;
  size_t Height = 1;
  size_t Depth = 1;
  /// From one row to the next, in bytes.
  size_t Pitch = 0;
  /// From one slice to the next, in rows.
  size_t SliceRows = 0;

  bool isEmpty() const { return !Width || !Height || !Depth; }
  bool isOneRow() const { return Height == 1 && Depth == 1; }

  /// Whether rows, or slices, run into each other. CUDA rejects that.
  bool hasShortPitch() const { return !isOneRow() && Pitch < Width; }
  bool hasShortSlices() const { return Depth > 1 && SliceRows < Height; }

  /// How far a position is from Address; SIZE_MAX if that does not fit.
  size_t offsetOf(size_t Byte, size_t Row, size_t Slice) const;

  /// From Address to just past the last byte; SIZE_MAX if that does not fit.
  size_t span() const;
};

/// Whether two regions, with neither short pitches nor short slices, share a
/// byte. Rows that merely interleave do not.
bool overlap(const Region &One, const Region &Other);

} // namespace cucheck

#endif
