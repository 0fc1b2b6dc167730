// Finds races in global memory. An access compares itself with its cell, and
// then enters itself with a compare-and-swap. So of two accesses that race, the
// later one sees the earlier, whichever that is.

#ifndef CUCHECK_DEVICE_OPTIONAL_RACES_RACES_H
#define CUCHECK_DEVICE_OPTIONAL_RACES_RACES_H

#include "Order.h"

namespace cucheck::device {

/// One thread's state. It stays in registers, unless the kernel calls functions
/// that need it.
struct Racer {
  /// 0 if the thread is not checked.
  uint32_t Serial;
  Time Now;
  /// Whether it has used the result of an atomic or volatile read.
  uint32_t HasObserved;
  /// For the functions that the kernel calls: the shift of all cells, and a
  /// range that holds all that the launch may write.
  uint64_t Shift, Lo, End;
  const AccessSite *Sites;
  /// Null in a kernel without fences.
  Knowledge *Known;
};
static_assert(sizeof(Racer) == RacerBytes);

/// Added to the AccessBits of a thread that may have seen another's atomic.
constexpr uint32_t MayHaveObserved = 1U << 31;

CUCHECK_INLINE bool isAtomic(AccessKind Kind) {
  return Kind != AccessKind::Read && Kind != AccessKind::Write;
}

/// Two writes also need different values.
CUCHECK_INLINE bool conflict(AccessKind A, AccessKind B, Distance Apart) {
  if (isAtomic(A) && isAtomic(B))
    return most(A, B) == AccessKind::NarrowUpdate && Apart == Distance::Blocks;
  return most(A, B) >= AccessKind::Update;
}

CUCHECK_INLINE bool haveSameValue(Cell A, Cell B) {
  uint32_t Lower = least(A.detail(), B.detail());
  return A.isWrite() && B.isWrite() && Lower != Cell::LikeNone &&
         (Lower == Cell::LikeAny || A.detail() == B.detail());
}

/// \p Old is null for an access of which only the distance is known.
inline CUCHECK_OUTLINE Lack lackOfFences(Knowledge *Known, uint32_t Serial,
                                         uint32_t Stamp, uint32_t Group,
                                         uint64_t Old, uint32_t Bits) {
  __nvvm_membar_gl();
  Order Own(*Known, Serial, {Stamp, Group});
  return Old ? Own.lackAfter({Old}, Bits) : Own.lackAfterUnknown();
}

inline CUCHECK_OUTLINE void noteAccess(Knowledge *Known, uint32_t Serial,
                                       bool IsAtomic) {
  Order(*Known, Serial, {}).noteAccess(IsAtomic);
}

/// The running thread's access, as a cell without a tag.
CUCHECK_INLINE uint64_t describeAccess(uint32_t Bits, uint32_t Value,
                                       uint32_t Stamp, const Knowledge *Known) {
  uint32_t Number = Bits >> NumberShift & (2 * AccessSite::MaxCount - 1);
  uint32_t Detail =
      static_cast<AccessKind>(Bits & KindMask) != AccessKind::Write
          ? (Bits & Observes ? Cell::IsObserved : 0)
      : Bits & AlsoReads ? Cell::LikeNone
      : Bits & HasValue  ? Cell::FirstDigest + Value % Cell::NumDigests
                         : Cell::LikeAny;
  return Widths(Known).pack({Stamp, 0}, Known ? Known->NumFences : 0) |
         Number << Cell::SiteShift | Detail << Cell::DetailShift |
         (Bits & KindMask) << Cell::KindShift;
}

/// Mostly a cell is empty, holds this very access, or already stands for such
/// accesses by several blocks. False in any other case.
CUCHECK_INLINE bool enterQuickly(uint64_t *Place, Cell New) {
  Cell Old{loadFresh(*Place)};
  if (Old.tag() != New.tag())
    return __atomic_compare_exchange_n(Place, &Old.Bits, New.Bits, false,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return Old.Bits == New.Bits ||
         (Old.field(0, Cell::SiteShift) ==
              New.withSpread(Distance::Blocks).field(0, Cell::SiteShift) &&
          New.kind() != AccessKind::NarrowUpdate &&
          (!New.isWrite() || New.detail() != Cell::LikeNone));
}

/// One access, on its way into a cell.
struct Visit {
  Widths Fields;
  Cell New;
  Time Now;
  uint32_t Serial, Bits;
  Knowledge *Known;

  struct Verdict {
    /// What the cell is to hold.
    Cell Next;
    /// For a race: what is missing, and the other access.
    Lack Lacks = Lack::Nothing;
    AccessKind Kind = AccessKind::Read;
    Distance Apart = Distance::Thread;
    /// The cell does not name the other thread; or with Next, it will no longer
    /// name one that still matters.
    bool IsDisplaced = false;
  };

  /// Whether barriers and warp syncs put \p Old, and any like it within \p
  /// Spread, before this access.
  CUCHECK_INLINE bool follows(Cell Old, Distance Spread) const {
    Distance Apart = most(Fields.between(Old, New), Spread);
    if (Apart <= Fields.syncedSince(Old, New))
      return true;
    return Apart == Distance::Lanes &&
           (Spread == Apart ? Now.Group
                            : Now.Group >> Fields.thread(Old) % 32 & 1);
  }

  CUCHECK_INLINE Lack lackAfter(Cell Old, AccessKind Kind, bool IsNamed) const {
    // Whoever reads an atomic variable follows the updates that it has seen, as
    // the last block does that sets a counter back.
    if (isAtomic(Kind) && !isAtomic(New.kind()) && Old.isObserved() &&
        Bits & MayHaveObserved)
      return Lack::Nothing;
    if (!Known)
      return Lack::AnyOrder;
    return lackOfFences(Known, Serial, Now.Stamp, Now.Group,
                        IsNamed ? Old.Bits : 0, Bits);
  }

  /// The cell after \p Old, all of which this access follows within its block.
  CUCHECK_INLINE Verdict succeed(Cell Old) const {
    Distance Reach = most(Fields.syncedSince(Old, New),
                          Now.Group ? Distance::Lanes : Distance::Thread);
    bool IsAtOnce = Reach == Distance::Thread && Old.coincidesWith(New);
    if (IsAtOnce && Old.isWrite() && Old.detail() == Cell::LikeNone)
      return {Old};
    // A write of the same value would still race with what came before.
    if (New.isWrite())
      return {IsAtOnce && !haveSameValue(Old, New)
                  ? New.withDetail(Cell::LikeNone)
                  : New};
    Cell Next = Old.isObserved()
                    ? New.withDetail(New.detail() | Cell::IsObserved)
                    : New;
    bool Differs =
        Old.kind() != New.kind() && Old.kind() != AccessKind::AtomicRead;
    if (Old.hasEarlier() && (!Differs || Old.earlier() == AccessKind::Write))
      Next = Next.withEarlier(Old.earlier(), most(Old.reach(), Reach));
    else if (Differs)
      return {Next.withEarlier(Old.kind(), Reach), {}, {}, {}, true};
    // Another site alone is not worth an atomic operation.
    bool IsAlike =
        IsAtOnce && Old.kind() == Next.kind() && Old.detail() == Next.detail();
    return {IsAlike ? Old : Next};
  }

  /// The cell after \p Old, with which this access is unordered, and does not
  /// conflict.
  CUCHECK_INLINE Verdict join(Cell Old, Distance Apart) const {
    uint32_t Observed =
        Old.isObserved() || New.isObserved() ? Cell::IsObserved : 0;
    if (Old.kind() != New.kind()) {
      Cell Stronger = Old.kind() > New.kind() ? Old : New;
      return {Stronger.withDetail(Stronger.detail() | Observed)};
    }
    if (Apart <= Old.spread())
      return {Old.withDetail(Old.detail() | Observed)};
    bool KeepsDetail = Old.isWrite() || Apart <= Old.reach();
    return {New.withSpread(Apart).withDetail((KeepsDetail ? Old.detail() : 0) |
                                             Observed),
            {},
            {},
            {},
            !(KeepsDetail && Old.hasEarlier())};
  }

  CUCHECK_INLINE Verdict meet(Cell Old) const {
    if (Old.tag() != New.tag())
      return {New};
    Distance Named = Fields.between(Old, New);
    Distance Apart = most(Named, Old.spread());
    bool Follows = follows(Old, Old.spread());
    bool Conflicts = !Follows && conflict(Old.kind(), New.kind(), Apart) &&
                     !haveSameValue(Old, New);
    if (Conflicts) {
      bool IsNamed = !follows(Old, Distance::Thread) &&
                     conflict(Old.kind(), New.kind(), Named);
      if (Lack Lacks = lackAfter(Old, Old.kind(), IsNamed);
          Lacks != Lack::Nothing)
        return {Old, Lacks, Old.kind(), IsNamed ? Named : Apart, !IsNamed};
      return {Old.isObserved() && !New.isWrite()
                  ? New.withDetail(Cell::IsObserved)
                  : New};
    }
    if (Old.hasEarlier() && Named > Old.reach() &&
        conflict(Old.earlier(), New.kind(), Named) &&
        !follows(Old, Distance::Thread))
      if (Lack Lacks = lackAfter(Old, Old.earlier(), /*IsNamed=*/false);
          Lacks != Lack::Nothing)
        return {Old, Lacks, Old.earlier(), Named, true};
    return Follows ? succeed(Old) : join(Old, Apart);
  }
};

/// The entry of Tables::Displaced for a cell. Its first word is the cell's key,
/// mixed with the second so that a torn entry does not match.
CUCHECK_INLINE uint64_t *displacedFrom(const uint64_t *Place) {
  return tables()
      .Displaced[reinterpret_cast<uint64_t>(Place) / 8 % Tables::NumDisplaced];
}
CUCHECK_INLINE uint64_t keyOfDisplaced(const uint64_t *Place, uint32_t Serial,
                                       Cell Old) {
  return (reinterpret_cast<uint64_t>(Place) + (uint64_t{Serial} << 37)) * Odd ^
         Old.Bits;
}

CUCHECK_INLINE const AccessSite *siteOf(const AccessSite *Sites,
                                        uint32_t Number) {
  if (Number >= AccessSite::InFunction)
    Sites = reinterpret_cast<const AccessSite *>(Sites->Site);
  Number %= AccessSite::MaxCount;
  return Number ? Sites + Number : nullptr;
}

inline CUCHECK_OUTLINE void reportRace(const Descriptor *Site,
                                       const AccessSite *Sites, uint32_t Number,
                                       uint64_t Address, uint32_t Size,
                                       uint64_t Other, uint32_t Launch) {
  Access A;
  prepare(A, Site, Address, Launch, Other);
  A.Size = Size;
  A.Object.Lo = A.Object.Length = A.Object.Origin = 0;
  if (const AccessSite *Theirs =
          siteOf(Sites, __builtin_bit_cast(Rival, Other).Site))
    A.Freed = Theirs->Site;
  if (const AccessSite *Own = siteOf(Sites, Number); Own && Own->Variable) {
    A.Object.Lo = reinterpret_cast<uint64_t>(Own->Start);
    A.Object.Length = Own->Length;
    A.Object.Origin = makeOrigin(OriginKind::Variable,
                                 reinterpret_cast<uint64_t>(Own->Variable));
  }
  describeThread(A);
  if (!isSuppressed(Problem::GlobalRace, A))
    recordDescribed(Problem::GlobalRace, A);
}

/// Enters the access \p New in the cell at \p Place, which is not empty. For a
/// race, returns the other access as a Rival; else 0.
inline CUCHECK_OUTLINE uint64_t enterCell(uint64_t *Place, uint64_t New,
                                          uint32_t Stamp, uint32_t Group,
                                          uint32_t Serial, uint32_t Bits,
                                          Knowledge *Known) {
  Visit V{Widths(Known), {New}, {Stamp, Group}, Serial, Bits, Known};
  Place = global(Place);
  using Pair = __attribute__((ext_vector_type(2))) uint64_t;
  Cell Old{loadFresh(*Place)};
  Visit::Verdict Found;
#pragma nounroll
  while ((Found = V.meet(Old)).Lacks == Lack::Nothing) {
    if (Found.Next.Bits == Old.Bits)
      return 0;
    if (Found.IsDisplaced)
      *reinterpret_cast<volatile Pair *>(displacedFrom(Place)) =
          Pair{keyOfDisplaced(Place, V.Serial, Old), Old.Bits};
    if (__atomic_compare_exchange_n(Place, &Old.Bits, Found.Next.Bits, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return 0;
  }
  bool IsKnown = !Found.IsDisplaced;
  if (!IsKnown) {
    __nvvm_membar_gl();
    Old = {loadFresh(displacedFrom(Place)[1])};
    IsKnown = loadFresh(displacedFrom(Place)[0]) ==
                  keyOfDisplaced(Place, V.Serial, Old) &&
              !V.follows(Old, Distance::Thread) &&
              conflict(Old.kind(), V.New.kind(), V.Fields.between(Old, V.New));
  }
  AccessKind Kind = IsKnown ? Old.kind() : Found.Kind;
  Distance Apart = IsKnown ? V.Fields.between(Old, V.New) : Found.Apart;
  Lack Lacks =
      isAtomic(Kind) && isAtomic(V.New.kind()) ? Lack::WideAtomic : Found.Lacks;
  return __builtin_bit_cast(
      uint64_t,
      Rival{V.Fields.thread(Old), V.Fields.Rank, IsKnown,
            V.Fields.Rank + Widths::bitsFor(gridBlocks()) > V.Fields.Thread,
            static_cast<uint64_t>(Kind), static_cast<uint64_t>(Apart),
            static_cast<uint64_t>(Lacks), V.Bits & KindMask,
            IsKnown ? Old.site() : 0, 0});
}

} // namespace cucheck::device

#endif
