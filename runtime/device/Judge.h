// Decides about an access that failed its inline test, and about a free.

#ifndef CUCHECK_DEVICE_JUDGE_H
#define CUCHECK_DEVICE_JUDGE_H

#include "Bias.h"
#include "Heap.h"
#include "Table.h"
#include "Variables.h"

namespace cucheck::device {

/// No platform maps device memory this low.
constexpr uint64_t NullReach = uint64_t{1} << 16;
/// How far an index can take a null pointer and still be blamed on it.
constexpr uint64_t NullIndexReach = uint64_t{1} << 32;

/// A query and the object, of any kind, that was last found for it. It is all
/// kept in memory, to spare registers.
struct Inquiry : Query {
  uint64_t Root;
  uint64_t FoundLo;
  uint64_t FoundLength;
  bool IsFreed;
  bool IsOpen;
  /// Neither is set for an allocation of the host's.
  const Descriptor *Variable;
  HeapSlot *Slot;
};
using Search = volatile Inquiry;
using LocalSearch = __attribute__((address_space(5))) Inquiry;

CUCHECK_INLINE void setFound(Search &A, uint64_t Lo, uint64_t LengthAndFlags) {
  A.FoundLo = Lo;
  A.FoundLength = LengthAndFlags & TableRecord::LengthMask;
  A.IsFreed = LengthAndFlags & TableRecord::Freed;
  A.IsOpen = LengthAndFlags & TableRecord::Open;
}

/// Replaces FoundLo with the start of the object there, or with 0.
inline CUCHECK_OUTLINE void locateFound(LocalSearch *Local) {
  Search &A = *(Search *)Local;
  A.Variable = nullptr;
  A.Slot = nullptr;
  if (Object Found = findAllocation(A.FoundLo))
    return setFound(A, Found.Lo, Found.LengthAndFlags);
  if (const KnownVariable *Found = findVariable(A.FoundLo, A.Scope)) {
    A.Variable = Found->Description;
    return setFound(A, reinterpret_cast<uint64_t>(Found->Address),
                    Found->LengthAndFlags);
  }
  findBlock(A.FoundLo, A.Slot);
  if (HeapSlot *Found = A.Slot)
    return setFound(A, loadFresh(Found->Lo), loadFresh(Found->LengthAndFlags));
  setFound(A, 0, 0);
}

CUCHECK_INLINE void locate(Search &A, uint64_t Address) {
  A.FoundLo = Address;
  locateFound((LocalSearch *)&A);
}

CUCHECK_INLINE bool isAllowedByFound(Search &A) {
  return A.FoundLo && !A.IsFreed &&
         holds(A.FoundLo, A.FoundLength, A.Address, A.Size);
}

/// Has the access reported against what was found.
CUCHECK_INLINE Problem blameFound(Search &A) {
  A.Object.Lo = A.FoundLo;
  A.Object.Length = A.FoundLength;
  if (A.Slot) {
    A.Allocated = loadFresh(A.Slot->Allocated);
    A.Freed = loadFresh(A.Slot->Freed);
  }
  if (!A.Variable)
    return Problem::OutOfBounds;
  A.Object.Origin =
      makeOrigin(OriginKind::Variable, reinterpret_cast<uint64_t>(A.Variable));
  return A.IsFreed ? Problem::OutOfScope : Problem::OutOfBounds;
}

/// For an access that reaches nothing known, from a pointer to nothing known.
CUCHECK_INLINE Problem judgeUnknown(Search &A) {
  uint64_t Root = A.Root;
  if (isLocalOrShared(A.Address))
    return isLocal(A.Address) && isLocal(Root) && !(A.Scope & IncompleteScope)
               ? Problem::OutOfScope
               : Problem::None;
  if (A.Address < (Root ? NullReach : NullIndexReach) ||
      (!Root && -A.Address < NullIndexReach))
    return Problem::OutOfBounds;
  return Problem::Unknown;
}

/// Whether the root may be a pointer of the object that was found, which holds
/// the access. \p MayLackRecord says that the root is near a global variable or
/// a block of the device heap, whose biased pointers are not all recorded.
CUCHECK_INLINE bool mayBelongToFound(Search &A, bool MayLackRecord) {
  volatile Bounds &B = A.Object;
  // The start of a slice may be the end of the one before.
  bool IsBeforeSlice = A.Address < B.Lo && B.Lo - A.FoundLo < A.FoundLength;
  if (A.Root == A.FoundLo + A.FoundLength || A.FoundLo == B.Lo || A.IsOpen ||
      IsBeforeSlice)
    return true;
  bool IsInBounds =
      B.Lo && (A.Root == B.Lo || (A.Root - B.Lo < B.Length && !MayLackRecord));
  if (!IsInBounds && (A.Root - A.FoundLo < A.FoundLength ||
                      !isRecorded(A.Root, bias::SomeOwner)))
    return true;
  return mayBeBiasedFrom(A.Root, A.FoundLo);
}

/// For bounds that were found by address. The pointer may have left its real
/// object legally (one past the end, or biased for 1-based indexing), so the
/// memory that is reached gets a say.
CUCHECK_INLINE Problem judgeByAddress(Search &A) {
  volatile Bounds &B = A.Object;
  OriginKind Kind = kindOf(B.Origin);
  Problem Verdict = Problem::OutOfBounds;
  bool IsRootKnown = false;
  bool IsByTable = Kind == OriginKind::Pointer || Kind == OriginKind::Computed;
  if (IsByTable) {
    locate(A, A.Root);
    IsRootKnown = (A.Variable || A.Slot) && (!B.Lo || B.Lo == A.FoundLo);
    if (IsRootKnown && isAllowedByFound(A))
      return Problem::None;
    if (IsRootKnown)
      Verdict = blameFound(A);
  }

  locate(A, A.Address);
  if (isAllowedByFound(A))
    return Kind != OriginKind::Pointer ||
                   mayBelongToFound(A, IsRootKnown && !isLocalOrShared(A.Root))
               ? Problem::None
               : Verdict;
  // The pointer may be to the end of a variable that no frame lists.
  if (A.Scope & IncompleteScope && isLocalOrShared(A.Address) &&
      A.Address < B.Lo && !A.FoundLo)
    return Problem::None;
  // Its owner may be one that the table lacks.
  if (!IsRootKnown && !A.FoundLo && isRecorded(A.Root, bias::AnyOwner))
    return judgeUnknown(A);
  if (IsRootKnown || Kind == OriginKind::Unreachable ||
      (IsByTable && B.Lo && (B.Length || A.Root == B.Lo)))
    return Verdict;
  // What lies just past a variable or a block may be someone else's.
  bool IsBeyond =
      (A.Variable || A.Slot) && A.Address - A.FoundLo >= A.FoundLength;
  return A.FoundLo && !IsBeyond ? blameFound(A) : judgeUnknown(A);
}

/// For an access to the last byte of a watched buffer.
CUCHECK_INLINE void noteWatched(const Descriptor *Site, uint64_t Origin) {
  if (*global(Site) & Writes)
    global(global(__cucheck_state)->Mail)->TailWritten[Origin & PayloadMask] =
        1;
}

CUCHECK_INLINE Problem judgeBounds(Search &A) {
  volatile Bounds &B = A.Object;
  if (holds(B.Lo, B.Length, A.Address, A.Size))
    return Problem::None;
  switch (kindOf(B.Origin)) {
  case OriginKind::Pointer:
  case OriginKind::Computed:
  case OriginKind::Lenient:
  case OriginKind::Unreachable:
    A.Root = B.Origin & PayloadMask;
    return judgeByAddress(A);
  case OriginKind::TailTracked:
    B.Length = B.Length + 1;
    if (!holds(B.Lo, B.Length, A.Address, A.Size))
      return Problem::OutOfBounds;
    noteWatched(A.Site, B.Origin);
    return Problem::None;
  default:
    return Problem::OutOfBounds;
  }
}

CUCHECK_INLINE Problem judge(Search &A) {
  if (!A.Size)
    return Problem::None;
  Problem What = judgeBounds(A);
  uint64_t Alignment = uint64_t{1} << (*global(A.Site) & AlignmentMask);
  if ((What == Problem::None || What == Problem::Unknown) &&
      A.Address & (Alignment - 1))
    return Problem::Misaligned;
  return What;
}

/// Frees A.Address, unless there is a problem.
CUCHECK_INLINE Problem tryToFree(Search &A) {
  uint64_t Pointer = A.Address;
  locate(A, Pointer);
  if (HeapSlot *Slot = A.Slot; Slot && Pointer == A.FoundLo) {
    uint64_t Length = __atomic_fetch_or(&Slot->LengthAndFlags,
                                        TableRecord::Freed, __ATOMIC_RELAXED);
    if (Length & TableRecord::Freed) {
      blameFound(A);
      return Problem::DoubleFree;
    }
    storeNow(Slot->Freed, static_cast<const Descriptor *>(A.Site));
    quarantine(*heap(), *Slot, Length);
    return Problem::None;
  }
  if (isLocalOrShared(Pointer) || Pointer - A.FoundLo < A.FoundLength) {
    blameFound(A);
    return Problem::InvalidFree;
  }
  free(reinterpret_cast<void *>(Pointer));
  return Problem::None;
}

} // namespace cucheck::device

#endif
