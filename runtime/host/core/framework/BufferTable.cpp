#include "core/framework/BufferTable.h"

#include "core/Modules.h"
#include "core/framework/Buffers.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Registry.h"

#include <chrono>
#include <thread>

namespace cucheck {

// A graph gives a replayed buffer's bytes other bounds each time that it runs.
void BufferTable::add(Buffer &New) {
  if (IsInUse && !New.IsReplayed)
    Missing.insert(&New);
}

void BufferTable::remove(Buffer &Old) {
  if (!IsInUse)
    return;
  HasRemovals = true;
  Missing.erase(&Old);
  if (!Old.TableIndex)
    return;
  registry().table().erase(std::exchange(Old.TableIndex, 0));
  if (HasCapturedReaders || !exposedKernels().empty())
    registry().publishEverywhere();
}

bool BufferTable::awaitReaders() {
  constexpr std::chrono::seconds Timeout(2);
  auto Deadline = std::chrono::steady_clock::now() + Timeout;
  RelaxedCapture Relaxed;
  for (auto It = Readers.begin(); It != Readers.end(); It = Readers.erase(It)) {
    Context *Owner = registry().findContext(It->first.first);
    if (!Owner || Owner->isGone())
      continue;
    while (driver().cuEventQuery(It->second) == CUDA_ERROR_NOT_READY) {
      ReadersMayWait |= std::chrono::steady_clock::now() > Deadline;
      if (ReadersMayWait)
        return false;
      std::this_thread::yield();
    }
    driver().cuEventDestroy(It->second);
  }
  HasRemovals = ReadersMayWait = false;
  return true;
}

static void enter(Buffer &B) {
  // Checked code may have allocated the framework's memory.
  for (const AllocationRef &Around : registry().overlapping(B))
    if (Around->TableIndex && registry().confirm(*Around))
      return;
  registry().enter(B);
}

void BufferTable::prepare(const Launch &L) {
  if (!std::exchange(IsInUse, true))
    for (const AllocationRef &Each : buffers().all())
      if (!Each->isFreed())
        add(static_cast<Buffer &>(*Each));
  if (Missing.empty() || !HasRemovals ||
      (!HasCapturedReaders && awaitReaders())) {
    for (Buffer *Each : std::exchange(Missing, {}))
      enter(*Each);
  } else {
    announce(cat("some pointers that ", L.name(),
                 " loads from memory are not checked: an earlier kernel or a "
                 "graph may still know their buffers' bytes as others'"));
  }
  if (L.IsCaptured)
    announce(cat("in a graph, the pointers that ", L.name(),
                 " loads from memory are not checked against the graph's own "
                 "buffers"));
  HasCapturedReaders |= L.IsCaptured;
  ReadersMayWait |= L.Code->has(abi::KernelInfo::Waits);
}

void BufferTable::follow(CUstream Stream) {
  RelaxedCapture Relaxed;
  CUevent &Behind = Readers[{currentContextId(), Stream}];
  if (!Behind)
    driver().cuEventCreate(&Behind, CU_EVENT_DISABLE_TIMING);
  driver().cuEventRecord(Behind, Stream);
}

} // namespace cucheck
