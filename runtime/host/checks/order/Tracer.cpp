#include "checks/order/Tracer.h"

#include "core/Modules.h"
#include "core/memory/Registry.h"

#include <array>

namespace cucheck::order {

using abi::order::TraceInfo;

/// So many launches of a site get tables that can hold every element. Small
/// ones are also traced in case another stream turns up later.
static constexpr uint64_t EarlyLaunches = 4;
/// How many are traced without fail: of a site, and with the same arguments.
static constexpr uint64_t SiteLaunches = 1024;
static constexpr uint64_t SmallRepeats = 256;
static constexpr uint64_t LargeRepeats = 16;
/// In threads.
static constexpr uint64_t SmallLaunch = 1 << 16;

static constexpr unsigned MinLogBuckets = 10;
static constexpr unsigned MaxLogBucketsWritten = 20;
static constexpr unsigned MaxLogBucketsRead = 16;

static constexpr size_t MaxKeys = 1 << 14;

// Bursts keep the two sides of a race together, where a loop launches both.
bool isSampled(uint64_t Count, uint64_t Always) {
  return Count < Always || Count % 128 < 4;
}

static unsigned logBucketsToHold(const Touch &T) {
  size_t Element = T.Object->Element.Size;
  size_t Count = T.Object->Size / (Element == 1 || Element == 2 ? Element : 4);
  unsigned Log = MinLogBuckets;
  while (Log < (T.writes() && T.IsOnHost ? MaxLogBucketsWritten
                                         : MaxLogBucketsRead) &&
         size_t{1} << Log < Count)
    ++Log;
  return Log;
}

void Tracer::consider(Races &All, Work &Kernel) {
  if (!Kernel.Code || Kernel.waits() || All.Order.isGated(*In) ||
      In->ContextId != currentContextId())
    return;

  uint64_t AtSite = All.LaunchesBySite[{Kernel.At.Site, Kernel.Stub}]++;
  bool IsEarly = AtSite < EarlyLaunches;
  bool IsSmall = Kernel.Threads <= SmallLaunch;
  bool HasRival = IsContested || All.Order.hasRival(*In) ||
                  (IsSmall ? IsEarly : AtSite == 0);
  auto IsWanted = [&](const Touch &T) {
    return !T.isFlag() && !T.Within.isEmpty() && (HasRival || T.IsOnHost);
  };
  if (std::none_of(Kernel.Touches.begin(), Kernel.Touches.end(), IsWanted))
    return;
  if (All.LaunchesByKey.size() > MaxKeys)
    All.LaunchesByKey.clear();
  uint64_t Repeats = All.LaunchesByKey[abi::order::addToKey(
      Kernel.Key, addressOf(Kernel.At.Site))]++;
  uint64_t Always = IsSmall ? SmallRepeats : LargeRepeats;
  if (Repeats < Always ? !isSampled(AtSite, SiteLaunches)
                       : !isSampled(Repeats, Always))
    return;

  TracePool &Pool = All.Pools[In->ContextId];
  std::vector<Trace::Tables> AccessGroups(Kernel.Touches.size());
  size_t Bytes = 0;
  for (size_t I = 0; I < AccessGroups.size(); ++I) {
    const Touch &T = Kernel.Touches[I];
    const AccessGroup &From = Kernel.Code->AccessGroups[I];
    if (!IsWanted(T))
      continue;
    Trace::Tables &Each = AccessGroups[I];
    Each = {IsEarly && T.Object ? logBucketsToHold(T) : MinLogBuckets,
            From.From == abi::order::Root::Constant ? From.Address : 0};
    if (!Pool.hasPlentyFor(Bytes + Each.bytes()))
      Each.LogBuckets = MinLogBuckets;
    Bytes += Each.bytes();
  }
  Kernel.Traced =
      Pool.allocate(AccessGroups, 0, [&](Trace &Oldest) { All.save(Oldest); });
  if (!Kernel.Traced)
    return;
  Traces.push_back(Kernel.Traced);
  for (size_t I = 0; I < AccessGroups.size(); ++I)
    Kernel.Touches[I].IsTraced = AccessGroups[I].LogBuckets != 0;
}

std::vector<uint64_t> Tracer::wordsOf(const Work &Kernel) {
  constexpr uint64_t WholeBudget = 1 << 23;
  std::vector<uint64_t> Words = Kernel.Traced->descriptors();
  Words.insert(
      Words.begin(),
      std::clamp<uint64_t>(WholeBudget / (Kernel.Threads | 1), 16, 1 << 16));
  return Words;
}

void Tracer::arm(Races &All, const TracedKernel &Code,
                 std::vector<uint64_t> Entries) {
  auto &Owners = All.SlotOwners[{In->ContextId, Code.Info}];
  auto *Free = std::find_if(Owners.begin(), Owners.end(), [&](auto &Lane) {
    TraceRef Last = Lane.Entries.lock();
    return !Last || Lane.In == In.get() || Last->isFinished();
  });
  if (Free == Owners.end() || All.Order.hasShutGates())
    return;
  Entries.push_back(0);
  size_t Bytes = Entries.size() * sizeof(uint64_t);
  TracePool &Pool = All.Pools[In->ContextId];
  CUdeviceptr Base = Pool.base();
  TraceRef List =
      Pool.allocate({}, Bytes, [&](Trace &Oldest) { All.save(Oldest); });
  if (!List)
    return;
  bool IsReady =
      Pool.write(Code.Info + offsetof(TraceInfo, Pool), &Base, sizeof(Base)) &&
      Pool.write(List->address(), Entries.data(), Bytes);
  *Free = {List, In.get()};
  Lanes.push_back(
      {IsReady ? Code.Info + sizeof(uint32_t) * (Free - Owners.begin()) : 0,
       List});
}

void Tracer::arm(Races &All, const std::vector<WorkRef> &Kernels) {
  std::map<const TracedKernel *, std::vector<uint64_t>> Lists;
  for (const WorkRef &Kernel : Kernels) {
    std::vector<uint64_t> &Entries = Lists[Kernel->Code.get()];
    std::vector<uint64_t> Words = wordsOf(*Kernel);
    Entries.push_back(Kernel->Key);
    Entries.insert(Entries.end(), Words.begin(), Words.end());
  }
  for (auto &[Code, Entries] : Lists)
    arm(All, *Code, std::move(Entries));
}

void Tracer::spareSuspects() const {
  auto HasSuspect = [&] {
    RaceLock All;
    return std::any_of(Traces.begin(), Traces.end(),
                       [&](auto &Each) { return All->isSuspect(*Each); });
  };
  if (Traces.empty() || !hasInitCheck() || !HasSuspect())
    return;
  StateLock Lock;
  if (Context *Owner = registry().findContext(In->ContextId);
      Owner && Owner->Mail)
    __atomic_store_n(&Owner->Mail->HasSuspects, 1, __ATOMIC_RELEASE);
}

void Tracer::begin() const {
  spareSuspects();
  for (const TraceRef &Each : Traces)
    Each->begin(Handle);
  for (const Lane &Each : Lanes)
    if (RelaxedCapture Relaxed; Each.Word)
      driver().cuMemsetD32Async(Each.Word, Each.Entries->offset(), 1, Handle);
}

void Tracer::end() const {
  for (const Lane &Each : Lanes) {
    if (RelaxedCapture Relaxed; Each.Word)
      driver().cuMemsetD32Async(Each.Word, 0, 1, Handle);
    Each.Entries->end(Handle);
  }
  for (const TraceRef &Each : Traces)
    Each->end(Handle);
}

} // namespace cucheck::order
