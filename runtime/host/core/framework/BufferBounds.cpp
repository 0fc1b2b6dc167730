// The bounds of kernel arguments that point into a framework's buffers.

#include "core/framework/Buffers.h"
#include "core/launch/Arguments.h"
#include "report/Framework.h"

namespace cucheck {

static BufferRef findLiveBuffer(uintptr_t Address) {
  BufferRef Found = buffers().find(Address);
  return Found && !Found->isFreed() ? Found : nullptr;
}

/// Whether another argument of the same type points into \p B, as the start of
/// a range would.
static bool hasCompanionIn(const Launch &L, size_t Index, const Buffer &B) {
  const KernelSlot &Own = *L.Arguments[Index].Slot;
  return std::ranges::any_of(L.Arguments, [&](const LaunchArgument &Other) {
    return Other.Slot->Element.Name == Own.Element.Name &&
           holds(B.Base, B.Size, Other.Value, 1);
  });
}

/// The buffer next to \p Own that unchecked code may have computed \p Root
/// from, as its end or as the element before its first; or null.
static BufferRef findDoubtfulNeighbour(const Launch &L, size_t Index,
                                       uintptr_t Root, const Buffer &Own) {
  constexpr size_t LargestElement = 16;
  if (Root != Own.Base)
    return Own.end() - Root <= LargestElement ? findLiveBuffer(Own.end())
                                              : nullptr;
  BufferRef Before = findLiveBuffer(Root - 1);
  return Before && (Own.isFreed() || L.Code->has(abi::KernelInfo::IsLean) ||
                    hasCompanionIn(L, Index, *Before))
             ? Before
             : nullptr;
}

bool holdToBuffer(Launch &L, size_t Index, uintptr_t Root, void *const *Values,
                  uint64_t CaptureId) {
  LaunchArgument &A = L.Arguments[Index];
  BufferRef Own = buffers().find(Root);
  std::vector<BufferRef> Others = buffers().ownersOf(Root);
  if (!Own && Others.empty())
    return false;

  // The proof knows which bytes the kernel is after. Without one, the bounds
  // cover every buffer that the pointer may belong to.
  if (const abi::proof::Footprint *Reached =
          provedFootprint(L, Index, Values)) {
    A.IsReached = true;
    auto First = static_cast<uintptr_t>(A.Value + Reached->Begin);
    if (BufferRef Holder = findLiveBuffer(First);
        Holder && Reached->fits(A.Value, Holder->Base, Holder->Size)) {
      Own = std::move(Holder);
      Others.clear();
    }
  } else if (BufferRef Next =
                 Own ? findDoubtfulNeighbour(L, Index, Root, *Own) : nullptr) {
    Others.push_back(std::move(Next));
  }

  A.Object = buffers().reachOf(Own ? Own : Others.front(), CaptureId);
  bool IsEmpty = A.Object->isFreed();
  uintptr_t Lo = A.Object->Base, Hi = IsEmpty ? Lo : A.Object->end();
  for (const BufferRef &Other : Others) {
    AllocationRef More = buffers().reachOf(Other, CaptureId);
    Lo = IsEmpty ? More->Base : std::min(Lo, More->Base);
    Hi = IsEmpty ? More->end() : std::max(Hi, More->end());
    IsEmpty = false;
  }
  A.Bounds = {Lo, Hi - Lo, abi::makeOrigin(abi::OriginKind::Exact, Root)};
  return true;
}

bool usesBuffers(const Launch &L) {
  return std::ranges::any_of(L.Arguments, [](const LaunchArgument &A) {
    return A.Object && A.Object->IsBuffer;
  });
}

void describeBuffers(const Launch &L) {
  for (const LaunchArgument &A : L.Arguments) {
    if (!A.Object || !A.Object->IsBuffer || A.Object->isFreed())
      continue;
    auto &Given = static_cast<Buffer &>(*A.Object);
    if (Given.Contents.empty())
      Given.Contents = describeContents(Given.Base, Given.Size);
  }
}

} // namespace cucheck
