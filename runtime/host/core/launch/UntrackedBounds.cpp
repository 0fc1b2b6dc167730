// The bounds of kernel arguments that point to memory that no wrapper has seen
// allocated: unchecked code's, mapped by hand, or the host's.

#include "core/launch/Arguments.h"

#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"

namespace cucheck {

/// The block that ends at the start of \p A, or null. Its end pointer cannot be
/// told from a pointer to \p A.
static AllocationRef foreignBefore(const Allocation &A) {
  AllocationRef Before = askDriver(A.Base - 1);
  return Before && Before->end() == A.Base ? Before : nullptr;
}

abi::Bounds boundsOfForeign(const Allocation &A, uintptr_t Root) {
  using abi::OriginKind;
  // Registered ranges that touch may be parts of one buffer.
  if (A.Open &&
      (Root - A.Base >= A.Size || foreignBefore(A) || askDriver(A.end())))
    return abi::Unbounded;
  // More may be mapped by the time that the kernel runs. An access beyond goes
  // ahead, and is reported if the hardware faults on it.
  if (MappedPart Part =
          A.IsReservation ? mappedPartOf(A, Root) : MappedPart{A.Base, A.end()};
      Part.Hi - Part.Lo != A.Size)
    return {Part.Lo, Part.Hi - Part.Lo,
            abi::makeOrigin(OriginKind::Lenient, Root)};
  if (Root != A.Base)
    return {A.Base, A.Size, abi::makeOrigin(OriginKind::Pointer, Root)};
  AllocationRef Before = foreignBefore(A);
  uintptr_t Lo = Before ? Before->Base : Root;
  return {Lo, A.end() - Lo, abi::makeOrigin(OriginKind::Exact, Root)};
}

void holdToHostObject(LaunchArgument &A, uintptr_t Root) {
  A.Bounds = abi::Unbounded;
  // Nothing records biased host pointers, so one into the middle of an object
  // may belong to another, unless that part was registered.
  AllocationRef Host = findHostObject(Root);
  if (!Host || (Host->Base != Root && !A.Object))
    return;
  // Variables lie end to end, and not all are known: the pointer may be the end
  // of the one before.
  uintptr_t Lo = Host->Variable && Host->Base == Root ? 1 : Host->Base;
  A.Bounds = {Lo, Host->isFreed() ? 0 : Host->end() - Lo,
              abi::makeOrigin(abi::OriginKind::Exact, Root)};
  A.Object = std::move(Host);
}

/// Whether an earlier launch may know a pool's address as another buffer's.
static bool followsUnfinishedLaunch(const Launch &L) {
  return std::ranges::any_of(unfinishedLaunches(), [&](const Launch &Each) {
    return Each.Number < L.Number;
  });
}

void publishUntrackedArguments(const Launch &L) {
  for (const LaunchArgument &A : L.Arguments) {
    if (!A.Object || A.Object->Open || A.Object->isFreed() ||
        (A.Object->IsPooled && A.Object->Foreign && followsUnfinishedLaunch(L)))
      continue;
    if (A.Object->Kind == Memory::Heap && A.Bounds.Length)
      untrackedRecords().add(A.Object, /*IsOpen=*/false);
    if (!A.Object->Foreign)
      continue;
    // A pointer from outside, which was found to belong here, must be let in.
    uintptr_t Root = A.Bounds.Origin & abi::PayloadMask;
    AllocationRef Before = foreignBefore(*A.Object);
    if (!Before || untrackedRecords().add(Before, /*IsOpen=*/false))
      untrackedRecords().add(A.Object, Root - A.Object->Base > A.Object->Size);
  }
}

} // namespace cucheck
