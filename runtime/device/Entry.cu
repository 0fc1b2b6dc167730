// The functions that checked device code calls. cucheck++ may assemble the
// slow-path checks in a separate object, so they must use no global variables
// but __cucheck_state and __cucheck_globals.

#include "Assert.h"
#include "Batches.h"
#include "Findings.h"
#include "Record.h"
#include "SlowPath.h"
#include "Suppression.h"
#include "Tensors.h"
#include "Trace.h"

using namespace cucheck::device;

/// Returns whether the access may be carried out.
CUCHECK_INLINE bool decide(Search &A) {
  volatile Problem What = checkAccess(A);
  if (What == Problem::None)
    return true;
  describeThread(A);
  if (isSuppressed(What, A))
    return true;
  recordDescribed(What, A);
  return What == Problem::Unknown;
}

/// Whether the access is within the bounds that \p Batch gives, and aligned.
CUCHECK_INLINE bool isAllowed(uint64_t Batch, const BatchEntry &Each) {
  Query Asked;
  prepare(Asked, Batch, Each);
  return !Asked.Size || (holds(Asked.Object.Lo, Asked.Object.Length,
                               Asked.Address, Asked.Size) &&
                         isAligned(Asked.Site, Asked.Address));
}

extern "C" {

CUCHECK_OUTLINE void __cucheck_assert(const char *File, uint32_t Line) {
  recordAssert(File, Line);
}

__attribute__((device)) DeviceState *__cucheck_state;

/// Looks up the bounds of a pointer that the compiler could not trace to its
/// root. Empty bounds send each access to the slow-path check.
__attribute__((device)) Bounds __cucheck_lookup(uint64_t Pointer) {
  return boundsFromTable(
      Pointer, [=]() __attribute__((always_inline)) -> Bounds {
        if (isLocalOrShared(Pointer))
          return Unbounded;
        return {0, 0, makeOrigin(OriginKind::Pointer, Pointer)};
      });
}

/// Like __cucheck_lookup, but also searches the variables in \p Scope.
__attribute__((device)) Bounds __cucheck_lookup_in(uint64_t Pointer,
                                                   uint64_t Scope) {
  return boundsFromTable(
      Pointer, [=]() __attribute__((always_inline)) -> Bounds {
        const KnownVariable *Found = findVariable(Pointer, Scope);
        if (Found && !(Found->LengthAndFlags & TableRecord::Freed))
          return {reinterpret_cast<uint64_t>(Found->Address),
                  Found->LengthAndFlags, Pointer};
        if (isLocalOrShared(Pointer) && !Found &&
            (Scope & IncompleteScope || !isLocal(Pointer)))
          return Unbounded;
        return {0, 0, makeOrigin(OriginKind::Pointer, Pointer)};
      });
}

/// The lookup for a lean kernel, which has no slow-path check to overrule wrong
/// bounds. It returns bounds that are certain, or else Unbounded. A pointer
/// into the middle of an allocation gets bounds only if \p IsWhole says that it
/// is a parameter by itself, as the start of an algorithm's range is.
__attribute__((device)) Bounds __cucheck_lookup_exact(uint64_t Pointer,
                                                      bool IsWhole) {
  Object Found = findAllocation(Pointer);
  if (!Found || Found.has(TableRecord::Open) ||
      Pointer - Found.Lo >= (IsWhole ? Found.length() : 1) ||
      !(IsWhole || areRecordsComplete()) ||
      isRecorded</*IsFresh=*/false>(Pointer, bias::SomeOwner))
    return Pointer ? Unbounded : Bounds{0, 0, 0};
  return {Found.Lo, Found.usableLength(),
          makeOrigin(OriginKind::Exact, Pointer)};
}

__attribute__((device)) uint64_t __cucheck_tensor(const uint64_t *Map) {
  return summaryOf(Map);
}

/// Bounds that hold the first bytes of a tensor unless it has been freed.
__attribute__((device)) Bounds __cucheck_lookup_tensor(uint64_t Summary) {
  uint64_t Address = tensor::addressIn(Summary);
  bool IsFreed = Address && findAllocation(Address).has(TableRecord::Freed);
  return {Address, IsFreed ? 0 : Unbounded.Length,
          makeOrigin(OriginKind::Exact, Address)};
}

/// Called when a pointer escapes to where its bounds do not follow, as when it
/// is stored. Records it if it is biased.
__attribute__((device)) void __cucheck_escape(uint64_t Pointer, uint64_t Lo,
                                              uint64_t Length,
                                              uint64_t Origin) {
  recordIfBiased(Pointer, {Lo, Length, Origin});
}

/// At the end of a thread of a fast clone, which \p HasWritten the last byte of
/// a buffer or not.
__attribute__((device)) void __cucheck_tail(bool HasWritten, uint64_t Origin,
                                            uint32_t Launch) {
  // All threads may have written a counter, and the mailbox is slow to reach.
  // A stale read of this only repeats the write.
  constexpr unsigned NumRecent = 16;
  static __attribute__((device)) uint64_t Recent[NumRecent];
  if (!HasWritten || kindOf(Origin) != OriginKind::TailWatched)
    return;
  uint64_t Key = uint64_t{Launch} * NumTailFlags + (Origin & PayloadMask) + 1;
  if (uint64_t &Last = Recent[Origin % NumRecent]; Last != Key) {
    Last = Key;
    recordTailWrite(Origin);
  }
}

/// Reports the first access of a batch that is outside its bounds or
/// misaligned, which is certainly an error, and ends the kernel. \p First is
/// the offset of its first BatchEntry.
[[noreturn]] CUCHECK_OUTLINE void __cucheck_stop(uint64_t Batch,
                                                 uint32_t First) {
  Access A;
  uint32_t Next = First;
#pragma nounroll
  while (!entryOf(Batch, Next).IsLast && isAllowed(Batch, entryOf(Batch, Next)))
    Next += sizeof(BatchEntry);
  prepare(A, Batch, entryOf(Batch, Next));
  record(holds(A.Object.Lo, A.Object.Length, A.Address, A.Size)
             ? Problem::Misaligned
             : Problem::OutOfBounds,
         A);
  __builtin_trap();
}

/// For a requirement that does not hold. It returns if the kernel may go on.
CUCHECK_OUTLINE void __cucheck_unmet(const Descriptor *Site,
                                     const Descriptor *Finding,
                                     uint32_t Launch) {
  Access A;
  prepare(A, Site, 0, Launch, 0);
  A.Size = 0;
  reportFinding(A, Finding);
}

/// The slow-path check. Returns whether the access may be carried out.
CUCHECK_OUTLINE bool __cucheck_check(const Descriptor *Site, uint64_t Address,
                                     uint64_t Size, uint64_t Lo,
                                     uint64_t Length, uint64_t Origin,
                                     uint32_t Launch, uint64_t Scope) {
  Search A;
  prepare(A, Site, Address, Launch, Scope);
  A.Size = Size;
  A.Object.Lo = Lo;
  A.Object.Length = Length;
  A.Object.Origin = Origin;
  return decide(A);
}

/// The slow-path check for code that needs its warp to stay converged. ptxas
/// lets a warp go on without a lane that calls __cucheck_check. The usual
/// reason for a correct program to get there is tail tracking, so that case is
/// handled inline.
__attribute__((device)) bool
__cucheck_check_converged(const Descriptor *Site, uint64_t Address,
                          uint64_t Size, uint64_t Lo, uint64_t Length,
                          uint64_t Origin, uint32_t Launch, uint64_t Scope) {
  bool IsAligned = isAligned(Site, Address);
  if (IsAligned && holds(Lo, Length, Address, Size))
    return true;
  if (IsAligned && kindOf(Origin) == OriginKind::TailTracked &&
      holds(Lo, Length + 1, Address, Size)) {
    recordTailWrite(Site, Origin);
    return true;
  }
  return __cucheck_check(Site, Address, Size, Lo, Length, Origin, Launch,
                         Scope);
}

/// The slow-path check of a batch, whose first BatchEntry is at the offset
/// \p First. Returns a bit for each access that it refuses.
CUCHECK_OUTLINE uint32_t __cucheck_check_all(uint64_t Batch, uint32_t First) {
  Search A;
  volatile struct {
    uint64_t Batch;
    uint32_t Next, Bit, Refused;
  } Own = {Batch, First, 1, 0};
#pragma nounroll
  for (;; Own.Next = Own.Next + sizeof(BatchEntry), Own.Bit = Own.Bit << 1) {
    prepare(A, Own.Batch, entryOf(Own.Batch, Own.Next));
    if (!decide(A)) {
      if (entryOf(Own.Batch, Own.Next).EndsKernel)
        __builtin_trap();
      Own.Refused = Own.Refused | Own.Bit;
    }
    if (entryOf(Own.Batch, Own.Next).IsLast)
      return Own.Refused;
  }
}

CUCHECK_OUTLINE void *__cucheck_malloc(uint64_t Length,
                                       const Descriptor *Site) {
  return allocate(Length, Site);
}

CUCHECK_OUTLINE void __cucheck_free(uint64_t Pointer, const Descriptor *Site,
                                    uint32_t Launch, uint64_t Scope) {
  if (!Pointer)
    return;
  Search A;
  prepare(A, Site, Pointer, Launch, Scope);
  A.Size = A.Object.Lo = A.Object.Length = A.Object.Origin = 0;
  if (Problem What = tryToFree(A); What != Problem::None)
    record(What, A);
}
}
