// What a cell holds: one access, and a summary of the others that still matter.

#ifndef CUCHECK_DEVICE_OPTIONAL_RACES_CELLS_H
#define CUCHECK_DEVICE_OPTIONAL_RACES_CELLS_H

#include "Pages.h"

namespace cucheck::device {

/// A thread's logical time within its block.
struct Time {
  static constexpr uint32_t Max = 0x7fff;
  /// The block's barriers so far, and below them the syncs of the whole warp
  /// since the last of those. Each has 16 bits, and stops at Max.
  uint32_t Stamp;
  /// The lanes that it has synced with since then.
  uint32_t Group;

  CUCHECK_INLINE uint32_t epoch() const { return Stamp >> 16; }
  CUCHECK_INLINE uint32_t syncs() const { return Stamp & Max; }
};

/// From the low bits on, a cell has its page's tag and then these fields. The
/// rest is laid out by Widths.
struct Cell {
  /// A write's digest is a short hash of its value, from FirstDigest on.
  enum : uint32_t { LikeNone, LikeAny, FirstDigest, NumDigests = 251 };
  /// In the place of a digest, other accesses have these.
  enum : uint32_t { EarlierMask = 3, ReachShift = 2, IsObserved = 1 << 4 };
  static constexpr unsigned KindShift = TagBits, SpreadShift = KindShift + 3,
                            DetailShift = SpreadShift + 2,
                            SiteShift = DetailShift + 8,
                            ThreadShift = SiteShift + 9;
  uint64_t Bits;

  CUCHECK_INLINE uint32_t field(unsigned Shift, unsigned Width) const {
    return static_cast<uint32_t>(Bits >> Shift) & ((1U << Width) - 1);
  }
  CUCHECK_INLINE uint32_t tag() const { return field(0, TagBits); }
  CUCHECK_INLINE AccessKind kind() const {
    return static_cast<AccessKind>(field(KindShift, 3));
  }
  /// How far apart the threads are that have made such accesses, unordered.
  CUCHECK_INLINE Distance spread() const {
    return static_cast<Distance>(field(SpreadShift, 2));
  }
  CUCHECK_INLINE uint32_t detail() const { return field(DetailShift, 8); }
  CUCHECK_INLINE uint32_t site() const { return field(SiteShift, 9); }

  CUCHECK_INLINE bool isWrite() const { return kind() == AccessKind::Write; }
  CUCHECK_INLINE bool isObserved() const {
    return !isWrite() && detail() & IsObserved;
  }

  /// An earlier access of another kind, which this one follows. It is ordered
  /// only with the threads within reach() of this one's.
  CUCHECK_INLINE bool hasEarlier() const {
    return !isWrite() && detail() & EarlierMask;
  }
  CUCHECK_INLINE AccessKind earlier() const {
    uint32_t Code = detail() & EarlierMask;
    return Code == EarlierMask ? AccessKind::Write
                               : static_cast<AccessKind>(Code);
  }
  CUCHECK_INLINE Distance reach() const {
    return static_cast<Distance>(detail() >> ReachShift & 3);
  }

  CUCHECK_INLINE Cell withDetail(uint32_t Detail) const {
    return {Bits ^ uint64_t{Detail ^ detail()} << DetailShift};
  }
  CUCHECK_INLINE Cell withSpread(Distance Spread) const {
    return {(Bits & ~(uint64_t{3} << SpreadShift)) |
            static_cast<uint32_t>(Spread) << SpreadShift};
  }
  CUCHECK_INLINE Cell withEarlier(AccessKind Kind, Distance Reach) const {
    uint32_t Code = Kind == AccessKind::NarrowUpdate
                        ? static_cast<uint32_t>(AccessKind::Update)
                        : least<uint32_t>(static_cast<uint32_t>(Kind), 3);
    return withDetail((detail() & IsObserved) | Code |
                      static_cast<uint32_t>(Reach) << ReachShift);
  }
  /// Whether both are from the same thread at the same time.
  CUCHECK_INLINE bool coincidesWith(Cell Other) const {
    return !((Bits ^ Other.Bits) >> ThreadShift);
  }
};

/// The widths of a cell's upper fields: the thread, and its counts of warp
/// syncs, barriers and fences. The counts get what the size of the launch
/// leaves. One that has reached its maximum hides races, and invents none.
struct Widths {
  static constexpr uint32_t MaxThread = 28, Total = 64 - Cell::ThreadShift;
  uint32_t Rank, Thread, Syncs, Epoch, Fences;

  CUCHECK_INLINE static uint32_t bitsFor(uint64_t Count) {
    return Count > 1 ? 64 - __builtin_clzll(Count - 1) : 0;
  }
  CUCHECK_INLINE explicit Widths(bool HasFences) {
    Rank = most(bitsFor(blockThreads()), 5U);
    Thread = least(Rank + bitsFor(gridBlocks()), MaxThread);
    uint32_t Left = Total - Thread;
    Fences = HasFences ? Left * 11 / 32 : 0;
    Syncs = (Left - Fences) * 11 / 32;
    Epoch = least(Left - Fences - Syncs, 15U);
  }

  CUCHECK_INLINE static uint32_t maxOf(uint32_t Width) {
    return (1U << Width) - 1;
  }
  CUCHECK_INLINE uint32_t ownThread() const {
    return (static_cast<uint32_t>(ownBlock()) << Rank | ownRank()) &
           maxOf(Thread);
  }
  /// The upper fields, for the running thread.
  CUCHECK_INLINE uint64_t pack(Time Now, uint32_t NumFences) const {
    uint32_t Counts = least(NumFences, maxOf(Fences));
    Counts = Counts << Epoch | least(Now.epoch(), maxOf(Epoch));
    Counts = Counts << Syncs | least(Now.syncs(), maxOf(Syncs));
    return (uint64_t{Counts} << Thread | ownThread()) << Cell::ThreadShift;
  }

  CUCHECK_INLINE uint32_t thread(Cell C) const {
    return C.field(Cell::ThreadShift, Thread);
  }
  CUCHECK_INLINE uint32_t syncs(Cell C) const {
    return C.field(Cell::ThreadShift + Thread, Syncs);
  }
  CUCHECK_INLINE uint32_t epoch(Cell C) const {
    return C.field(Cell::ThreadShift + Thread + Syncs, Epoch);
  }
  CUCHECK_INLINE uint32_t fences(Cell C) const {
    return Fences ? C.field(Cell::ThreadShift + Thread + Syncs + Epoch, Fences)
                  : 0;
  }

  CUCHECK_INLINE Distance between(Cell A, Cell B) const {
    uint32_t Differs = thread(A) ^ thread(B);
    return !Differs          ? Distance::Thread
           : Differs < 32    ? Distance::Lanes
           : Differs >> Rank ? Distance::Blocks
                             : Distance::Warps;
  }

  /// How far the barriers and warp syncs of \p New's thread since \p Old reach.
  CUCHECK_INLINE Distance syncedSince(Cell Old, Cell New) const {
    if (epoch(Old) != epoch(New) || epoch(Old) == maxOf(Epoch))
      return Distance::Warps;
    return syncs(Old) != syncs(New) || syncs(Old) == maxOf(Syncs)
               ? Distance::Lanes
               : Distance::Thread;
  }
};

} // namespace cucheck::device

#endif
