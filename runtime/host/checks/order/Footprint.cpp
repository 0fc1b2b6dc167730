#include "checks/order/Footprint.h"

#include <algorithm>
#include <utility>

namespace cucheck::order {

void Span::add(const Span &Other) {
  if (isEmpty())
    *this = Other;
  else if (!Other.isEmpty())
    *this = {std::min(Lo, Other.Lo), std::max(Hi, Other.Hi)};
}

Footprint::Footprint(const Region &Bytes)
    : Hull{Bytes.Address, Bytes.Address + Bytes.span()}, Rows(Bytes) {}

Footprint::Footprint(std::vector<Piece> Pieces) : Pieces(std::move(Pieces)) {
  for (const Piece &Each : this->Pieces)
    Hull.add(Each);
}

/// The first row of \p R that ends after \p Address, which is before its end.
static Span rowFrom(const Region &R, uintptr_t Address) {
  size_t Row = 0;
  if (!R.isOneRow() && Address > R.Address) {
    size_t Offset = Address - R.Address;
    Row = Offset / R.Pitch + (Offset % R.Pitch >= R.Width);
    if (R.Depth > 1 && Row % R.SliceRows >= R.Height)
      Row += R.SliceRows - Row % R.SliceRows;
  }
  uintptr_t Start = R.Address + Row * R.Pitch;
  return {Start, Start + R.Width};
}

std::optional<Piece> Footprint::next(uintptr_t Address) const {
  if (Hull.isEmpty() || Address >= Hull.Hi)
    return std::nullopt;
  Piece Found;
  if (Pieces.empty()) {
    Found = {rowFrom(Rows, Address)};
  } else {
    if (!std::exchange(IsSorted, true))
      std::ranges::sort(Pieces, {}, &Piece::Lo);
    auto Near = std::ranges::partition_point(Pieces, [&](const Piece &P) {
      return P.Lo + sizeof(uint64_t) <= Address;
    });
    Found = *std::find_if(Near, Pieces.end(),
                          [&](const Piece &P) { return P.Hi > Address; });
  }
  Found.Lo = std::max(Found.Lo, Address);
  return Found;
}

std::optional<Witness> Footprint::share(const Footprint &Other) const {
  if (!Hull.meets(Other.Hull))
    return std::nullopt;
  for (uintptr_t From = Other.Hull.Lo;;) {
    std::optional<Piece> Own = next(From);
    std::optional<Piece> Theirs = Own ? Other.next(Own->Lo) : std::nullopt;
    if (!Theirs)
      return std::nullopt;
    if (Theirs->Lo < Own->Hi)
      return Witness{Theirs->Lo, {Own->Site, Theirs->Site}};
    From = Theirs->Lo;
  }
}

} // namespace cucheck::order
