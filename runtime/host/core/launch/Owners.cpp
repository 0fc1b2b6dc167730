// Decides which object a kernel's argument belongs to, where it may be a biased
// pointer and so its value does not say.

#include "core/launch/Arguments.h"
#include "core/memory/BiasedPointers.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"

namespace cucheck {

const abi::proof::Footprint *provedFootprint(const Launch &L, size_t Index,
                                             void *const *Values) {
  const LaunchProof::Result *Proved =
      L.Code->Proof.evaluate(L.Grid, L.Block, Values);
  if (!Proved || Index >= Proved->Slots.size())
    return nullptr;
  const abi::proof::Footprint &Reached = Proved->Slots[Index];
  return Reached.Begin < Reached.End ? &Reached : nullptr;
}

/// The live object that holds all of \p Reached, or null.
static AllocationRef findHolder(uintptr_t Value,
                                const abi::proof::Footprint &Reached) {
  auto First = static_cast<uintptr_t>(Value + Reached.Begin);
  AllocationRef Found = registry().findConfirmed(First);
  if (!Found)
    Found = askDriver(First);
  return Found && !Found->isFreed() &&
                 Reached.fits(Value, Found->Base, Found->Size)
             ? Found
             : nullptr;
}

static bool isLiveAndHolds(const AllocationRef &Object, uintptr_t Pointer) {
  return Object && !Object->isFreed() && !Object->isHostOnly() &&
         Pointer - Object->Base <= Object->Size;
}

/// Gives \p A the bounds of \p Owner. An access outside them goes to the
/// slow-path check, which consults the records of biased pointers for \p Root.
static void prefer(LaunchArgument &A, AllocationRef Owner, uintptr_t Root) {
  A.Bounds = {Owner->Base, Owner->Size,
              abi::makeOrigin(Owner->TableIndex ? abi::OriginKind::Pointer
                                                : abi::OriginKind::Lenient,
                              Root)};
  A.Object = std::move(Owner);
}

void settleOwner(Launch &L, size_t Index, uintptr_t Root, void *const *Values,
                 const Context &Current) {
  LaunchArgument &A = L.Arguments[Index];
  uintptr_t Recorded = recordedOwner(Root);
  bool HasSeveral = Recorded == abi::bias::AnyOwner;
  AllocationRef Owner =
      Recorded && !HasSeveral ? registry().findConfirmed(Recorded) : nullptr;
  if (Owner && Owner->Base != Recorded)
    Owner = nullptr;
  bool IsInside = isLiveAndHolds(A.Object, Root);
  if (Owner && !IsInside && !areBiasRecordsIncomplete()) {
    A = resolveArgument(*A.Slot, A.Value, Recorded, Current, /*Confirm=*/true);
    return;
  }
  if (Owner && (Owner->isFreed() || Owner == A.Object))
    Owner = nullptr;

  // Reservations usually adjoin, so an overrun of one lands in the next. That
  // is no sign of a biased pointer.
  if (!Owner && A.Object && A.Object->IsReservation && Root == A.Object->Base)
    return;

  // Nothing records the pointers that are computed from an untracked object.
  bool IsUntracked = A.Object && !A.Object->TableIndex;
  if (!Owner && !HasSeveral && !IsUntracked && !areBiasRecordsIncomplete())
    return;
  if (const abi::proof::Footprint *Reached =
          provedFootprint(L, Index, Values)) {
    if (Reached->fits(A.Value, A.Bounds.Lo, A.Bounds.Length))
      return;
    AllocationRef Holder = findHolder(A.Value, *Reached);
    if (Holder && (IsUntracked || !Holder->TableIndex ||
                   mayBeBiasedFrom(Root, Holder->Base)))
      return prefer(A, std::move(Holder), Root);
  }
  if (L.Code->Info.Flags & abi::KernelInfo::IsLean && (Owner || HasSeveral)) {
    // A lean kernel has no slow-path check to put a wrong guess right.
    A.Bounds = abi::Unbounded;
    A.Object = nullptr;
  } else if (Owner && (!IsInside || Root != A.Object->Base)) {
    prefer(A, std::move(Owner), Root);
  } else if (IsInside && (!IsUntracked || Owner || HasSeveral) &&
             abi::kindOf(A.Bounds.Origin) == abi::OriginKind::Exact) {
    A.Bounds.Origin = abi::makeOrigin(abi::OriginKind::Pointer, Root);
  }
}

} // namespace cucheck
