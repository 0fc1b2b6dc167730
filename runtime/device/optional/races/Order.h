// The order that fences, flags and locks give to accesses of global memory.
//
// An access is published by a later fence: its own thread's, or after a barrier
// or a warp sync another's. Each fence is entered in a table with the time of a
// clock, which every write of a flag advances. A thread that reads a flag
// learns the time of its last write, and so knows what was published until
// then. Where the tables cannot tell, two accesses count as ordered.

#ifndef CUCHECK_DEVICE_OPTIONAL_RACES_ORDER_H
#define CUCHECK_DEVICE_OPTIONAL_RACES_ORDER_H

#include "Cells.h"

namespace cucheck::device {

/// What a thread knows, in a kernel that has fences. Times count from Start.
struct Knowledge {
  static constexpr uint32_t Always = (1U << 24) - 1;
  uint64_t Start;
  /// The latest time that it has learnt. Then, for each Scope from Block on,
  /// the latest that a fence of that scope has followed.
  uint32_t Times[4];
  /// The same for the locks that it holds, and the widest fence since.
  uint32_t LockTime;
  Scope LockScope;
  uint32_t NumLocks;
  uint32_t NumFences;
  /// The stamp of its last fence, plus 1; or 0 if an access has followed.
  uint32_t FencedAt;
  /// A byte for each side of a cluster, or 0.
  uint32_t ClusterSize;
};
static_assert(sizeof(Knowledge) == KnowledgeBytes);

class Order {
public:
  CUCHECK_INLINE Order(Knowledge &Known, uint32_t Serial, Time Now)
      : Known(Known), Serial(Serial), Now(Now), Own(Fields.ownThread()) {}

  CUCHECK_INLINE void release(Scope To) {
    uint32_t When =
        least(sinceStart(loadFresh(tables().Clock)) + 1, Knowledge::Always);
    uint32_t Counts[] = {++Known.NumFences,
                         warpCount(Now.epoch(), Now.syncs() + (Now.Group != 0),
                                   /*IsAccess=*/false),
                         Now.epoch()};
#pragma unroll
    for (uint32_t Level = 0; Level < 3; ++Level)
      raise(fenceTable(To, Level), unitOf(Own, Level),
            uint64_t{least(Counts[Level], MaxCount)} << TimeBits |
                (Knowledge::Always - When));
    if (To > Scope::Block)
      raise(LatestFence, unitOf(Own, OfBlock), When);
    Known.FencedAt = Now.Stamp + 1;
    __nvvm_membar_gl();
  }

  /// For a fence, which completes what the thread has learnt so far.
  CUCHECK_INLINE void acquire(Scope From) {
    Known.LockScope = most(Known.LockScope, From);
    learn(Known.Times[0], From);
  }

  CUCHECK_INLINE void learn(uint32_t When, Scope From) {
    if (When <= Known.Times[static_cast<uint32_t>(From)])
      return;
#pragma nounroll
    for (uint32_t I = 0; I <= static_cast<uint32_t>(From); ++I)
      Known.Times[I] = most(Known.Times[I], When);
    // The others learn it too, at their next barrier or warp sync.
#pragma nounroll
    for (uint32_t Level = OfWarp; Level <= OfBlock; ++Level) {
      raise(Learnt + Level - OfWarp, unitOf(Own, Level), When);
      raise(FirstLearnt + Level - OfWarp, unitOf(Own, Level), ~Now.Stamp);
    }
    if (From != Scope::None)
      raise(FirstAcquired, unitOf(Own, OfBlock), ~Now.Stamp);
    __nvvm_membar_gl();
  }

  /// Comes before a write that may be a flag's.
  CUCHECK_INLINE void signal(uint64_t Address, uint32_t How) {
    if (auto To = static_cast<Scope>(How & ScopeMask); To != Scope::None)
      release(To);
    if (How & IsLock && Known.NumLocks && !--Known.NumLocks)
      Known.LockTime = 0;
    if (!(Known.NumFences | Known.Times[0] | Now.Stamp | Now.Group))
      return;
    __atomic_fetch_max(&flagAt(Address),
                       __atomic_add_fetch(&tables().Clock, 1, __ATOMIC_RELAXED),
                       __ATOMIC_RELAXED);
    __nvvm_membar_gl();
  }

  /// Comes after a read that may be a flag's.
  CUCHECK_INLINE void observe(uint64_t Address, uint32_t How) {
    __nvvm_membar_gl();
    uint32_t When = sinceStart(loadFresh(flagAt(Address)));
    // The host or another kernel may have passed the signal on.
    if (!When && How & Spins)
      When = sinceStart(loadFresh(tables().Clock) + 1);
    auto From = static_cast<Scope>(How & ScopeMask);
    if (How & IsLock) {
      ++Known.NumLocks;
      Known.LockTime = most(Known.LockTime, When);
      Known.LockScope = From;
      return;
    }
    // As in NVIDIA's own examples, drawing a ticket needs no fence after it.
    learn(When, How & Spins ? From : Scope::Device);
  }

  /// Comes with each access that is checked.
  CUCHECK_INLINE void noteAccess(bool IsAtomic) {
    Known.FencedAt = 0;
    if (!IsAtomic && Known.NumLocks && Known.LockScope != Scope::Device)
      raise(Unfenced, Own,
            uint64_t{3 - static_cast<uint32_t>(Known.LockScope)} << 32 |
                Known.NumFences);
  }

  /// For an earlier access of which nothing is known but its distance.
  CUCHECK_INLINE Lack lackAfterUnknown() const {
    return most(timeKnown(Scope::None), Known.LockTime) ? Lack::Nothing
                                                        : Lack::Signal;
  }

  /// What the running thread's access, with the AccessBits \p Bits, lacks to
  /// follow \p Old.
  CUCHECK_INLINE Lack lackAfter(Cell Old, uint32_t Bits) const {
    uint32_t Other = Fields.thread(Old);
    Scope Needed = scopeTo(Other);
    uint32_t When = publishedAt(Old, Needed);
    if (When == Never && Needed != Scope::Block) {
      // A thread nearby may have passed it on.
      When = publishedAt(Old, Scope::Block);
      if (When != Never && publishedAt(Old, Scope::Cluster) == Never &&
          look(LatestFence, unitOf(Other, OfBlock)) <= When)
        return Lack::WideRelease;
    }
    if (When == Never)
      return Lack::Release;
    if (Known.NumLocks && wasUnfenced(Old, Needed))
      return Lack::LockFence;

    auto Kind = static_cast<AccessKind>(Bits & KindMask);
    bool MayBeStale = Kind == AccessKind::Read && !(Bits & IsUncached);
    if (When <= timeKnown(MayBeStale ? Needed : Scope::None))
      return Lack::Nothing;
    if (When <= Known.LockTime)
      return Known.LockScope < Needed &&
                     (Kind == AccessKind::Read || Kind == AccessKind::Write)
                 ? Lack::LockFence
                 : Lack::Nothing;
    return When <= timeKnown(Scope::None) ? Lack::Acquire : Lack::Signal;
  }

private:
  /// The tables. Each has an entry for a thread, a warp or a block, with the
  /// serial of the launch above a value that only rises.
  enum : uint32_t {
    /// Nine of these, by scope and level: how far the latest fence came, and
    /// the complement of its time.
    Fences,
    LatestFence = Fences + 9,
    /// Two each, for warps and blocks: the latest time that was learnt, and the
    /// complement of the stamp at which one first was.
    Learnt,
    FirstLearnt = Learnt + 2,
    FirstAcquired = FirstLearnt + 2,
    /// The narrowest fence that a thread had after taking a lock, and its count
    /// of fences at the latest such access.
    Unfenced,
    /// The rest have the time of the last write to each flag.
    Flags,
  };
  enum : uint32_t { OfThread, OfWarp, OfBlock };
  static constexpr unsigned TimeBits = 24, ValueBits = 64 - SerialBits;
  static constexpr uint64_t ValueMask = (uint64_t{1} << ValueBits) - 1;
  static constexpr uint32_t MaxCount = ValueMask >> TimeBits, Never = ~0U;

  CUCHECK_INLINE static uint32_t fenceTable(Scope Of, uint32_t Level) {
    return Fences + 3 * (static_cast<uint32_t>(Of) - 1) + Level;
  }
  CUCHECK_INLINE uint32_t unitOf(uint32_t Thread, uint32_t Level) const {
    return Thread >> (Level == OfThread ? 0
                      : Level == OfWarp ? 5
                                        : Fields.Rank);
  }
  CUCHECK_INLINE uint64_t &entry(uint32_t Table, uint32_t Unit) const {
    return tables().Order[Table][(Unit + Serial * 0x9e37) % Tables::OrderSize];
  }
  CUCHECK_INLINE void raise(uint32_t Table, uint32_t Unit, uint64_t Value) {
    uint64_t &Place = entry(Table, Unit);
    uint64_t New = uint64_t{Serial} << ValueBits | Value;
    uint64_t Old = __atomic_fetch_max(&Place, New, __ATOMIC_RELAXED);
    // The serials have wrapped around since it was written.
    if (Old >> ValueBits > Serial && !isLater(Old >> ValueBits, Serial)) {
      __atomic_compare_exchange_n(&Place, &Old, 0, false, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED);
      __atomic_fetch_max(&Place, New, __ATOMIC_RELAXED);
    }
  }
  /// 0 if there is no value, and the highest if a later launch has its place.
  CUCHECK_INLINE uint64_t look(uint32_t Table, uint32_t Unit) const {
    uint64_t Word = loadFresh(entry(Table, Unit));
    return Word >> ValueBits == Serial                  ? Word & ValueMask
           : Word && isLater(Word >> ValueBits, Serial) ? ValueMask
                                                        : 0;
  }

  CUCHECK_INLINE static uint64_t &flagAt(uint64_t Address) {
    constexpr uint32_t NumTables = Tables::NumOrderTables - Flags;
    auto Hash = static_cast<uint32_t>((Address >> 2) * Odd >> 32);
    return tables()
        .Order[Flags + Hash % NumTables][Hash / NumTables % Tables::OrderSize];
  }
  CUCHECK_INLINE uint32_t sinceStart(uint64_t Clock) const {
    return least<uint64_t>(most(Clock, Known.Start) - Known.Start,
                           Knowledge::Always);
  }

  /// A stamp in the bits of a count. Where it does not fit, a fence's is taken
  /// to be later than an access's.
  CUCHECK_INLINE static uint32_t warpCount(uint32_t Epoch, uint32_t Syncs,
                                           bool IsAccess) {
    constexpr uint32_t MaxSyncs = 31;
    return least(Epoch * (MaxSyncs + 1) + least(Syncs, MaxSyncs - IsAccess),
                 MaxCount - IsAccess);
  }

  /// The time of the first fence after \p Old that has at least \p Needed for
  /// its scope, or Never. It is 1 if that fence is no longer the latest.
  CUCHECK_INLINE uint32_t publishedAt(Cell Old, Scope Needed) const {
    uint32_t Earliest = Never;
#pragma nounroll
    for (uint32_t Table = fenceTable(Needed, 0); Table < LatestFence; ++Table) {
      uint32_t Level = (Table - Fences) % 3;
      uint32_t Before =
          Level == OfWarp
              ? warpCount(Fields.epoch(Old), Fields.syncs(Old), true)
              : least(Level ? Fields.epoch(Old) : Fields.fences(Old),
                      MaxCount - 2);
      uint64_t Value = look(Table, unitOf(Fields.thread(Old), Level));
      uint32_t Count = Value >> TimeBits;
      if (Count > Before)
        Earliest = least<uint32_t>(
            Earliest, Count == Before + 1 ? ~Value & Knowledge::Always : 1);
    }
    return most(Earliest, 1U);
  }

  /// The latest time that the thread has learnt, by itself or from another of
  /// its block, and followed with a fence of \p Needed.
  CUCHECK_INLINE uint32_t timeKnown(Scope Needed) const {
    uint64_t Latest = Known.Times[static_cast<uint32_t>(Needed)];
    auto FirstIn = [&](uint32_t Table, uint32_t Level) {
      return Time{~static_cast<uint32_t>(look(Table, unitOf(Own, Level))), 0};
    };
    if (FirstIn(FirstLearnt, OfWarp).Stamp < Now.Stamp + (Now.Group != 0) &&
        (Now.syncs() || Now.Group))
      Latest = most(Latest, look(Learnt, unitOf(Own, OfWarp)));
    uint32_t Epoch = least(FirstIn(FirstLearnt + 1, OfBlock).epoch(), 0xffffU);
    if (Epoch < Now.epoch() || Now.epoch() == Time::Max) {
      bool IsFenced = Needed == Scope::None ||
                      FirstIn(FirstAcquired, OfBlock).epoch() <= Now.epoch();
#pragma nounroll
      for (uint32_t Table = fenceTable(Scope::Block, OfBlock);
           Table < LatestFence; Table += 3)
        IsFenced |= look(Table, unitOf(Own, OfBlock)) >> TimeBits >
                    least(Epoch, MaxCount - 1);
      if (IsFenced)
        Latest = most(Latest, look(Learnt + 1, unitOf(Own, OfBlock)));
    }
    return least<uint64_t>(Latest, Knowledge::Always);
  }

  CUCHECK_INLINE bool wasUnfenced(Cell Old, Scope Needed) const {
    uint64_t Value = look(Unfenced, Fields.thread(Old));
    return Value && static_cast<uint32_t>(Value) == Fields.fences(Old) &&
           3 - (Value >> 32) < static_cast<uint32_t>(Needed) &&
           !(Widths::maxOf(Fields.Thread) / Tables::OrderSize);
  }

  CUCHECK_INLINE Scope scopeTo(uint32_t Other) const {
    uint32_t A = unitOf(Own, OfBlock), B = unitOf(Other, OfBlock);
    if (A == B)
      return Scope::Block;
    if (!Known.ClusterSize || Fields.Thread == Widths::MaxThread)
      return Scope::Cluster;
#pragma nounroll
    for (uint32_t I = 0; I < 3; ++I) {
      uint32_t Side = I == 0   ? __nvvm_read_ptx_sreg_nctaid_x()
                      : I == 1 ? __nvvm_read_ptx_sreg_nctaid_y()
                               : __nvvm_read_ptx_sreg_nctaid_z();
      uint32_t Size = Known.ClusterSize >> 8 * I & 0xff;
      if (A % Side / Size != B % Side / Size)
        return Scope::Device;
      A /= Side;
      B /= Side;
    }
    return Scope::Cluster;
  }

  Knowledge &Known;
  uint32_t Serial;
  Time Now;
  Widths Fields{/*HasFences=*/true};
  uint32_t Own;
};

} // namespace cucheck::device

#endif
