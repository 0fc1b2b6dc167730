// The bytes that an operation is certain to read or write, and the search for a
// byte that two such sets share.

#ifndef CUCHECK_HOST_CHECKS_ORDER_FOOTPRINT_H
#define CUCHECK_HOST_CHECKS_ORDER_FOOTPRINT_H

#include "core/memory/Region.h"

#include <optional>
#include <vector>

namespace cucheck::order {

/// The bytes from Lo up to Hi.
struct Span {
  uintptr_t Lo = 0;
  uintptr_t Hi = 0;

  bool isEmpty() const { return Lo >= Hi; }
  bool meets(const Span &Other) const { return Lo < Other.Hi && Other.Lo < Hi; }
  void add(const Span &Other);
};

/// Some of the bytes, and the kernel's site that touches them, or 0.
struct Piece : Span {
  unsigned Site = 0;
};

struct Witness {
  uintptr_t Byte;
  unsigned Sites[2];
};

/// All of a copy's bytes, or a sample of a kernel's.
class Footprint {
public:
  Footprint() = default;
  explicit Footprint(const Region &Bytes);
  /// No piece may be larger than a word.
  explicit Footprint(std::vector<Piece> Pieces);

  const Span &hull() const { return Hull; }

  /// The first bytes from \p Address on.
  std::optional<Piece> next(uintptr_t Address) const;

  /// The lowest byte that is in \p Other too.
  std::optional<Witness> share(const Footprint &Other) const;

private:
  Span Hull;
  Region Rows;
  /// They are sorted when first needed, since most footprints are far from any
  /// other.
  mutable std::vector<Piece> Pieces;
  mutable bool IsSorted = false;
};

} // namespace cucheck::order

#endif
