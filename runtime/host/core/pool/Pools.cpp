#include "core/pool/Pools.h"

#include "core/fault/Faults.h"
#include "core/memory/BiasedPointers.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"
#include "report/Sink.h"
#include "support/Options.h"

#include <cstring>

using cucheck::abi::SliceSource;

namespace cucheck {

static constexpr size_t MaxNameLength = 200;

static void forEachPool(FunctionRef<void(Allocation &)> Visit) {
  auto &All = registry().Pools;
  for (auto It = All.begin(); It != All.end();) {
    AllocationRef Whole = It->lock();
    bool IsLive = Whole && !Whole->isFreed();
    if (IsLive)
      Visit(*Whole);
    It = IsLive ? std::next(It) : All.erase(It);
  }
}

static SliceSet &slicesOf(const AllocationRef &Whole) {
  if (!Whole->Slices) {
    Whole->Slices = std::make_shared<SliceSet>();
    auto &All = registry().Pools;
    if (All.size() > 2 * registry().size())
      forEachPool([](Allocation &) {});
    All.insert(Whole);
  }
  return *Whole->Slices;
}

/// Gives the table the bounds of a slice of \p Whole, for kernels that look up
/// a pointer to its start. A kernel may run long after its launch, and a graph
/// again and again, so these only ever grow: slices that have shared a byte
/// share their bounds.
static void addSliceBounds(Allocation &Whole, uintptr_t Start, size_t Size) {
  if (Whole.TableIndex && !Whole.IsUsedWhole &&
      registry().table().addPart(Whole.TableIndex, Start, Size))
    registry().publishEverywhere();
}

/// Takes the slices in \p Freed, a slice or a whole pool, out of the table. The
/// pool's cursor may now point at the start of one.
static void hideSliceBounds(const Allocation &Freed) {
  registry().table().hideParts(Freed.Base, Freed.Size);
}

static AllocationRef findWhole(uintptr_t Address) {
  AllocationRef Whole = registry().find(Address);
  if (Whole && Whole->Foreign && !registry().confirm(*Whole))
    return nullptr;
  return Whole && !Whole->isFreed() && !Whole->Open ? Whole : nullptr;
}

/// Starts to track the memory at \p Address, which unchecked code has
/// allocated for a pool.
static AllocationRef adoptWhole(uintptr_t Address) {
  AllocationRef Whole =
      registry().findConfirmed(Address) ? nullptr : askDriver(Address);
  if (!Whole || Whole->Open || Whole->IsReservation || Whole->IsPooled)
    return nullptr;
  Whole->ContextId = currentContextId();
  registry().track(Whole);
  return Whole;
}

static void reportExcess(const SliceRequest &Request, const Allocation &Whole,
                         const Place &At) {
  Report R(Kind::OutOfBounds, At,
           cat("a slice of ", bytes(Request.Size), " does not fit in ",
               nameOf(Whole)));
  R.detail(cat("it starts at byte ", Request.Start - Whole.Base, " of ",
               bytes(Whole.Size)));
  noteHistory(R, Whole);
  emit(R.hint("does the pool test whether it has room left?"));
}

void addSlice(const SliceRequest &Request, LazyPlace At) {
  bool IsDeclared = Request.Source == SliceSource::Declared;
  if ((!IsDeclared && !mayBeTracked(Request.Start)) || !options().CheckPools)
    return;
  StateLock Lock;
  AllocationRef Whole = findWhole(Request.Start);
  if (!Whole && (!IsDeclared || !(Whole = adoptWhole(Request.Start))))
    return;
  bool IsInferred = Request.Source == SliceSource::Inferred;
  if (!Request.Size) {
    if (!IsInferred)
      slicesOf(Whole).addEmpty(Request.Owner, Request.Start);
    return;
  }
  bool Fits = holds(Whole->Base, Whole->Size, Request.Start, Request.Size);
  if (!Fits && !IsInferred) {
    if (registry().confirm(*Whole))
      reportExcess(Request, *Whole, At());
    return;
  }
  // The allocator returns a whole allocation, as a wrapper of cudaMalloc does.
  if (IsInferred && Request.Start == Whole->Base &&
      Request.Size >= Whole->Size) {
    Whole->IsHandedOutWhole = true;
    recordWholeUse(*Whole, Whole->Base);
    if (Whole->Slices &&
        !Whole->Slices->match(Whole->Base, abi::Lineage::Pool, Whole->Base))
      *Whole->Slices = {};
    return;
  }
  if (Request.Start >= Whole->end())
    return;

  auto New = makeAllocation<Slice>(
      Whole->Kind, Request.Start,
      std::min(Request.Size, Whole->end() - Request.Start));
  New->IsSlice = true;
  New->Allocated = At();
  if (Request.Name)
    New->Label.assign(Request.Name, strnlen(Request.Name, MaxNameLength));
  New->Name = New->Label.c_str();
  New->Owner = Request.Owner;
  New->Source = Request.Source;
  New->Whole = Whole;
  watchSliceStart(New->Base);
  SliceSet &Slices = slicesOf(Whole);
  uint64_t Resets = Slices.resets();
  if (Slices.add(New)) {
    if (Slices.resets() != Resets)
      hideSliceBounds(*Whole);
    return addSliceBounds(*Whole, New->Base, New->Size);
  }
  recordWholeUse(*Whole, Whole->Base);
  announce(cat("a pool has more than ", SliceSet::MaxSlices,
               " slices; the others have the bounds of the whole pool"));
}

void releaseSlice(const void *Owner, uintptr_t Start, LazyPlace At) {
  if (!mayBeTracked(Start))
    return;
  StateLock Lock;
  AllocationRef Whole = findWhole(Start);
  if (!Whole || !Whole->Slices || Whole->Slices->releaseEmpty(Owner, Start))
    return;
  SliceRef Old = Whole->Slices->findOwned(Owner, Start);
  if (Old && !Old->isFreed()) {
    markReleased(*Old, At());
    hideSliceBounds(*Old);
    Old->WasReleasedAlone = true;
  } else if (Old && Old->WasReleasedAlone && registry().confirm(*Whole)) {
    reportFaults();
    Report R(Kind::DoubleFree, At(),
             cat(nameOf(*Old), " is given back to its pool a second time"));
    noteHistory(R, *Old);
    emit(R);
  }
}

void releaseAllSlices(const void *Owner, LazyPlace At) {
  Place Call = At();
  StateLock Lock;
  forEachPool([&](Allocation &Whole) {
    if (Whole.Slices->releaseAll(Owner, Call))
      hideSliceBounds(Whole);
  });
}

SliceMatch findSlice(const Allocation &Whole, uintptr_t Root,
                     abi::Lineage From) {
  if (!Whole.Slices || Whole.isFreed())
    return {};
  if ((Whole.IsHandedOutWhole && Root == Whole.Base) ||
      (From == abi::Lineage::Unknown && recordedOwner(Root)))
    From = abi::Lineage::Pool;
  return Whole.Slices->match(Root, From, Whole.Base);
}

bool isCached(const Allocation &Whole) {
  SliceMatch Block = findSlice(Whole, Whole.Base, abi::Lineage::Pool);
  return Block && Block.Object->isFreed();
}

void notePool(Report &R, const Allocation &A) {
  if (!A.IsSlice)
    return;
  const auto &Part = static_cast<const Slice &>(A);
  AllocationRef Whole = Part.Whole.lock();
  if (Whole && Part.Source != SliceSource::Cached)
    R.note(Whole->Allocated,
           cat("it is a slice at byte ", Part.Base - Whole->Base, " of ",
               nameOf(*Whole), ", allocated here"));
}

void recordWholeUse(Allocation &Whole, uintptr_t Pointer) {
  // A pool is often cleared, from its start, before its first slice is cut.
  if ((!Whole.Slices && Pointer == Whole.Base) ||
      std::exchange(Whole.IsUsedWhole, true))
    return;
  if (Whole.TableIndex && registry().table().dropParts(Whole.TableIndex))
    registry().publishEverywhere();
}

AllocationRef findSliceByBounds(const AllocationRef &Whole, uintptr_t Start,
                                size_t Size) {
  if (!Whole || !Whole->Slices || Start == Whole->Base)
    return Whole;
  SliceRef Latest =
      Whole->Slices->match(Start, abi::Lineage::Slice, Whole->Base).Object;
  auto Found = makeAllocation<Slice>(Whole->Kind, Start, Size);
  Found->IsSlice = true;
  Found->Whole = Whole;
  if (Latest && Latest->Base == Start) {
    Found->Allocated = Latest->Allocated;
    Found->Name = (Found->Label = Latest->Label).c_str();
  }
  return Found;
}

} // namespace cucheck
