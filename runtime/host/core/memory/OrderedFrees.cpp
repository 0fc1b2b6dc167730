#include "core/memory/OrderedFrees.h"
#include "core/memory/Registry.h"

#include <algorithm>

namespace cucheck {

/// Each is confirmed with the driver whenever the table is published.
static constexpr size_t MaxRecentFrees = 32;

static uintptr_t reachEnd(const Allocation &A) { return A.Base + A.reach(); }

bool OrderedFrees::overlapsPending(uintptr_t Lo, uintptr_t Hi) const {
  return std::ranges::any_of(
      Frees, [&](const Pending &P) { return P.Lo < Hi && Lo < P.Hi; });
}

/// A record that a new buffer has reused may be wider than that buffer.
bool OrderedFrees::overlapsRecord(const Allocation &A) const {
  return std::ranges::any_of(Unsettled, [&](const Waiting &W) {
    return W.Block->TableIndex && W.Block->Base < reachEnd(A) && A.Base < W.Hi;
  });
}

bool OrderedFrees::isContested(const Allocation &A) const {
  return overlapsPending(A.Base, reachEnd(A)) || overlapsRecord(A);
}

/// Has \p Stream update the record of \p Block, if the device has one.
void OrderedFrees::addPending(const Allocation &Block, CUstream Stream) {
  const Driver &D = driver();
  RelaxedCapture Relaxed;
  Context *Current = registry().currentContext();
  CUevent Reached = nullptr;
  if (!Current ||
      D.cuEventCreate(&Reached, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
    return;
  uint32_t Pinned = registry().isPublished(Block) ? Block.TableIndex : 0;
  if (Pinned) {
    registry().table().pin(Pinned);
    registry().publishInOrder(Block, *Current, Stream);
  }
  // If the stream is bad, the event counts as reached.
  D.cuEventRecord(Reached, Stream);
  Frees.push_back(
      {Block.Base, Block.end(), Stream, Reached, Current->Id, Pinned});
}

void OrderedFrees::remember(const AllocationRef &Block) {
  Recent.push_back(Block);
  if (Recent.size() <= MaxRecentFrees)
    return;
  if (Recent.front()->State == Life::Returned)
    registry().markReleased(Recent.front());
  Recent.pop_front();
}

void OrderedFrees::release(const AllocationRef &Block, const Place &At,
                           std::optional<CUstream> Stream) {
  settle();
  Registry &All = registry();
  // No kernel can have found a record that was never published to a device.
  bool MayBeInUse = Stream && (!Block->TableIndex || All.isPublished(*Block));
  if (!Block->Foreign)
    All.markReturned(*Block, At);
  if (MayBeInUse)
    addPending(*Block, *Stream);
  if (Block->Foreign)
    return;
  bool IsListed = std::ranges::count(Unsettled, Block, &Waiting::Block);
  if (!IsListed && overlapsPending(Block->Base, Block->end())) {
    Unsettled.push_back({Block, reachEnd(*Block)});
  } else if (!IsListed) {
    All.enter(*Block);
    remember(Block);
  }
  All.publishForUnseenLaunches();
}

void OrderedFrees::track(const AllocationRef &New,
                         std::optional<CUstream> Stream) {
  settle();
  Registry &All = registry();
  AllocationRef Old = All.find(New->Base);
  // Unchecked code has freed it, perhaps in stream order.
  if (Old && Old->State == Life::Live && Stream)
    release(Old, {}, Stream);
  if (!isContested(*New))
    return All.track(New);

  auto Reused = std::ranges::find(Unsettled, Old, &Waiting::Block);
  if (Stream && Reused != Unsettled.end() && All.isPublished(*Old) &&
      Old->Base == New->Base && reachEnd(*New) <= Reused->Hi &&
      Old->ContextId == New->ContextId) {
    uint32_t Index = std::exchange(Old->TableIndex, 0);
    All.track(New, /*Hidden=*/true);
    New->TableIndex = Index;
    Reused->Block = New;
    addPending(*New, *Stream);
    return;
  }

  All.track(New, /*Hidden=*/true);
  auto SticksOut = [&](const Pending &P) {
    return P.Lo < reachEnd(*New) && New->Base < P.Hi &&
           (P.Lo < New->Base || P.Hi > New->end());
  };
  if (overlapsRecord(*New) || std::ranges::any_of(Frees, SticksOut))
    Unsettled.push_back({New, reachEnd(*New)});
  else
    All.enter(*New);
}

/// Returns whether any free was finished.
bool OrderedFrees::dropFinished() {
  RelaxedCapture Relaxed;
  // What comes later in a stream need not be asked about.
  std::vector<CUstream> Behind;
  size_t Before = Frees.size();
  std::erase_if(Frees, [&](const Pending &P) {
    if (std::ranges::count(Behind, P.Stream))
      return false;
    Context *Owner = registry().findContext(P.ContextId);
    if (Owner && !Owner->isGone()) {
      if (driver().cuEventQuery(P.Reached) == CUDA_ERROR_NOT_READY) {
        Behind.push_back(P.Stream);
        return false;
      }
      driver().cuEventDestroy(P.Reached);
    }
    if (P.Pinned)
      registry().table().unpin(P.Pinned);
    return true;
  });
  return Frees.size() != Before;
}

void OrderedFrees::settle() {
  if (Frees.empty() || !dropFinished())
    return;
  std::erase_if(Unsettled, [](const Waiting &W) {
    return W.Block->State == Life::Released;
  });
  // The reused records are narrowed first, which makes room for the buffers
  // that had none.
  for (bool HasRecord : {true, false})
    for (const Waiting &W : std::vector(Unsettled)) {
      Allocation &Block = *W.Block;
      if ((Block.TableIndex != 0) != HasRecord ||
          overlapsPending(Block.Base, W.Hi) ||
          (!HasRecord && overlapsRecord(Block)))
        continue;
      std::erase_if(Unsettled,
                    [&](const Waiting &Each) { return Each.Block == W.Block; });
      registry().enter(Block);
      if (Block.isFreed())
        remember(W.Block);
    }
}

void OrderedFrees::refresh() {
  settle();
  auto Confirm = [](Allocation &Block) {
    if (Block.State == Life::Returned && Block.TableIndex)
      registry().confirm(Block);
  };
  for (const AllocationRef &Block : Recent)
    Confirm(*Block);
  for (const Waiting &W : Unsettled)
    Confirm(*W.Block);
}

} // namespace cucheck
