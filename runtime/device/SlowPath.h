// The slow-path check: decides whether an access that failed its inline test is
// an error. Also checks a kernel's calls of free.

#ifndef CUCHECK_DEVICE_SLOWPATH_H
#define CUCHECK_DEVICE_SLOWPATH_H

#include "Bias.h"
#include "Heap.h"
#include "Table.h"
#include "Variables.h"

namespace cucheck::device {

/// No platform maps device memory this low.
constexpr uint64_t NullLimit = uint64_t{1} << 16;
/// How far an index can take a null pointer and still be blamed on it.
constexpr uint64_t NullIndexLimit = uint64_t{1} << 32;

/// A Query, and the object that locate() last found for it. It is volatile so
/// that it stays in local memory and costs the kernel no registers.
struct Inquiry : Query {
  uint64_t Root;
  uint64_t FoundLo;
  uint64_t FoundLength;
  bool IsFreed;
  bool IsOpen;
  /// Set if the object is a variable, or a block of the device heap. Both are
  /// null for an allocation that the host made.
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

/// Looks up the address in FoundLo, and describes the object there in the Found
/// fields. FoundLo becomes its start, or 0 if there is none.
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

/// Makes the object that was found the one that the report describes.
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

/// Decides about an access where neither the root nor the address is in a known
/// object: it may be through a dangling or null pointer, or to unknown memory.
CUCHECK_INLINE Problem checkUnknown(Search &A) {
  uint64_t Root = A.Root;
  if (isLocalOrShared(A.Address))
    return isLocal(A.Address) && isLocal(Root) && !(A.Scope & IncompleteScope)
               ? Problem::OutOfScope
               : Problem::None;
  if (A.Address < (Root ? NullLimit : NullIndexLimit) ||
      (!Root && -A.Address < NullIndexLimit))
    return Problem::OutOfBounds;
  return Problem::Unknown;
}

/// Whether the root may legally be used to reach the object that was found,
/// which holds the access. \p MayLackRecord says that the root points into a
/// global variable or a block of the device heap. It could then be a biased
/// pointer that has no record.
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

/// Decides about an access outside bounds that were looked up by the root's
/// address. The root may lie outside its real object (one past the end, or
/// biased), so the object that the access lands in is considered too.
CUCHECK_INLINE Problem checkByAddress(Search &A) {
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
  // A biased pointer has overrun its owner, or that has been freed.
  if (Kind == OriginKind::Pointer && A.FoundLo &&
      isRecorded(A.Root, bias::SomeOwner) && isRecorded(A.Root, A.FoundLo)) {
    B.Origin = makeOrigin(Kind, A.Root);
    A.Allocated = A.Freed = nullptr;
    return blameFound(A);
  }
  // The root may point to the end of a variable that no Frame lists.
  if (A.Scope & IncompleteScope && isLocalOrShared(A.Address) &&
      A.Address < B.Lo && !A.FoundLo)
    return Problem::None;
  // The root is biased, and its owner may be an object that the table lacks.
  if (!IsRootKnown && !A.FoundLo && isRecorded(A.Root, bias::AnyOwner))
    return checkUnknown(A);
  if (IsRootKnown || Kind == OriginKind::Unreachable ||
      (IsByTable && B.Lo && (B.Length || A.Root == B.Lo)))
    return Verdict;
  // The bytes just past a variable or a heap block may belong to an object that
  // is not known.
  bool IsBeyond =
      (A.Variable || A.Slot) && A.Address - A.FoundLo >= A.FoundLength;
  return A.FoundLo && !IsBeyond ? blameFound(A) : checkUnknown(A);
}

CUCHECK_INLINE void recordTailWrite(uint64_t Origin) {
  global(global(__cucheck_state)->Mail)->TailWritten[Origin & PayloadMask] = 1;
}

/// Tail tracking: tells the host if this access to a buffer's last byte is a
/// write.
CUCHECK_INLINE void recordTailWrite(const Descriptor *Site, uint64_t Origin) {
  if (*global(Site) & Writes)
    recordTailWrite(Origin);
}

CUCHECK_INLINE Problem checkBounds(Search &A) {
  volatile Bounds &B = A.Object;
  if (holds(B.Lo, B.Length, A.Address, A.Size))
    return Problem::None;
  switch (kindOf(B.Origin)) {
  case OriginKind::Pointer:
  case OriginKind::Computed:
  case OriginKind::Lenient:
  case OriginKind::Unreachable:
    A.Root = B.Origin & PayloadMask;
    return checkByAddress(A);
  case OriginKind::TailTracked:
    B.Length = B.Length + 1;
    if (!holds(B.Lo, B.Length, A.Address, A.Size))
      return Problem::OutOfBounds;
    recordTailWrite(A.Site, B.Origin);
    return Problem::None;
  default:
    return Problem::OutOfBounds;
  }
}

CUCHECK_INLINE bool isAligned(const Descriptor *Site, uint64_t Address) {
  return !(Address & ((uint64_t{1} << (*global(Site) & AlignmentMask)) - 1));
}

CUCHECK_INLINE Problem checkAccess(Search &A) {
  if (!A.Size)
    return Problem::None;
  Problem What = checkBounds(A);
  if ((What == Problem::None || What == Problem::Unknown) &&
      !isAligned(A.Site, A.Address))
    return Problem::Misaligned;
  return What;
}

/// Frees A.Address, unless that is a double or an invalid free.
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
