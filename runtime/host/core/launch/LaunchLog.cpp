#include "core/launch/LaunchLog.h"

#include "core/Modules.h"
#include "core/memory/Registry.h"

#include <algorithm>
#include <atomic>
#include <map>

namespace cucheck {
namespace {

constexpr size_t CacheLine = 64;

struct Log {
  /// Several times what a stream can queue.
  static constexpr size_t Capacity = 4096;
  static constexpr size_t MaxStreams = 256;

  std::deque<Launch> Ring;
  std::atomic<uint64_t> Latest{0};
  /// By context, and by context and stream: the last launch known to be over.
  std::map<uint64_t, uint64_t> DeviceFinished;
  std::map<std::pair<uint64_t, cudaStream_t>, uint64_t> StreamFinished;

  /// Whether one has been enqueued since the device was last waited for.
  std::atomic<bool> HasHostFunction{false};

  Launch &at(uint64_t Number) { return Ring[(Number - 1) % Capacity]; }

  template <typename Map, typename Key>
  static bool covers(const Map &Finished, const Key &K, const Launch &L) {
    auto Found = Finished.find(K);
    return Found != Finished.end() && L.Number <= Found->second;
  }
  bool isFinished(const Launch &L) const {
    return covers(DeviceFinished, L.ContextId, L) ||
           covers(StreamFinished, std::pair(L.ContextId, L.Stream), L);
  }
};

} // namespace

std::string Launch::name() const { return Stub ? kernelName(Stub) : "a graph"; }

Launch &beginLaunch() {
  Log &All = singleton<Log>();
  if (All.Ring.size() < Log::Capacity)
    All.Ring.emplace_back();
  Launch &Entry = All.at(++All.Latest);
  std::vector<LaunchArgument> Storage = std::move(Entry.Arguments);
  Storage.clear();
  Entry = {};
  Entry.Arguments = std::move(Storage);
  Entry.Number = All.Latest;
  // By the time that the ring comes round, its entries have left the cache.
  if (All.Ring.size() == Log::Capacity) {
    const auto *Later = reinterpret_cast<const char *>(&All.at(All.Latest + 2));
    for (size_t At = 0; At < sizeof(Launch); At += CacheLine)
      __builtin_prefetch(Later + At, /*rw=*/1);
    for (const LaunchArgument &A : All.at(All.Latest + 1).Arguments)
      __builtin_prefetch(&A.Object, /*rw=*/1);
  }
  return Entry;
}

void cancelLaunch(uint64_t Number) {
  StateLock Lock;
  if (Launch &Entry = singleton<Log>().at(Number); Entry.Number == Number)
    Entry = {};
}

uint64_t latestLaunch() { return singleton<Log>().Latest; }

std::optional<Launch> findLaunch(FunctionRef<bool(const Launch &)> Matches) {
  StateLock Lock;
  Log &All = singleton<Log>();
  for (size_t Age = 0; Age < All.Ring.size(); ++Age)
    if (const Launch &L = All.at(All.Latest - Age); L.Number && Matches(L))
      return L;
  return std::nullopt;
}

void markFinished(uint64_t Number, std::optional<cudaStream_t> Stream) {
  if (!Stream)
    singleton<Log>().HasHostFunction = false;
  // Each thread has a stream of its own behind this handle.
  if (!Number || Stream == cudaStreamPerThread)
    return;
  StateLock Lock;
  Log &All = singleton<Log>();
  Context *Current = registry().currentContext();
  if (!Current)
    return;
  if (All.StreamFinished.size() > Log::MaxStreams)
    All.StreamFinished.clear();
  uint64_t &Finished = Stream ? All.StreamFinished[{Current->Id, *Stream}]
                              : All.DeviceFinished[Current->Id];
  Finished = std::max(Finished, Number);
}

bool isBusyElsewhere(cudaStream_t Own, uint64_t Blocks) {
  constexpr size_t MaxAge = 256;
  StateLock Lock;
  Log &All = singleton<Log>();
  for (size_t Age = 0; Age < std::min(All.Ring.size(), MaxAge); ++Age)
    if (const Launch &L = All.at(All.Latest - Age);
        L.Number && L.Stream != Own && !L.IsCaptured &&
        volume(L.Grid) >= Blocks && !All.isFinished(L))
      return true;
  return false;
}

void recordHostFunction() { singleton<Log>().HasHostFunction = true; }

bool mayBeBusy() {
  Log &All = singleton<Log>();
  return All.HasHostFunction || findLaunch([&](const Launch &L) {
           return !L.IsCaptured && !All.isFinished(L);
         });
}

std::vector<Launch> unfinishedLaunches() {
  std::vector<Launch> Found;
  findLaunch([&](const Launch &L) {
    if (!L.IsCaptured && !singleton<Log>().isFinished(L) &&
        std::ranges::none_of(Found, [&](const Launch &Newer) {
          return Newer.At.Site == L.At.Site && Newer.Stub == L.Stub;
        }))
      Found.push_back(L);
    return false;
  });
  return Found;
}

} // namespace cucheck
