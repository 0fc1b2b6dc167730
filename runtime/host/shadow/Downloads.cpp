#include "shadow/Downloads.h"

#include "cucheck/abi/Shadow.h"
#include "launch/LaunchLog.h"
#include "memory/Describe.h"
#include "memory/Registry.h"
#include "order/Verdicts.h"
#include "report/Sink.h"

#include <list>

using cucheck::abi::shadow::RangeJob;

namespace cucheck {
namespace {

struct Download {
  uint64_t ContextId;
  int Watch;
  Place At;
  AllocationRef Source;
  std::string Name;
  std::string Extent;
  bool IsWhole;
  uint64_t LatestLaunch;
};

} // namespace

static constexpr size_t MaxNamedLaunches = 4;

static const LaunchArgument *argumentIn(const Launch &L, const Allocation &A) {
  const LaunchArgument *Found = nullptr;
  for (const LaunchArgument &Each : L.Arguments)
    if (Each.Object.get() == &A &&
        (!Found || Each.Slot->Flags & abi::KernelSlot::Writes))
      Found = &Each;
  return Found;
}

static Report explain(const Download &D) {
  Report R(Kind::UninitializedRead, D.At,
           cat(D.At.callee(), " fetches ", D.IsWhole ? "" : "a part of ",
               D.Name, ", of which no byte was ever written"));
  R.detail(cat("the copy covers ", D.Extent));
  std::set<const abi::Site *> Named;
  bool AnyWrites = false;
  findLaunch([&](const Launch &L) {
    const LaunchArgument *Given = argumentIn(L, *D.Source);
    if (!Given || L.Number > D.LatestLaunch || !Named.insert(L.At.Site).second)
      return false;
    bool Writes = Given->Slot->Flags & abi::KernelSlot::Writes;
    AnyWrites |= Writes;
    R.note(
        L.At,
        cat(L.name(), L.IsCaptured ? ", captured here," : ", launched here,",
            " had it",
            *Given->Slot->Name ? cat(" as ", inQuotes(Given->Slot->Name)) : "",
            Writes ? ", but wrote none of these bytes"
                   : ", but never writes to that"));
    return Named.size() == MaxNamedLaunches;
  });
  noteHistory(R, *D.Source, "", /*WithFree=*/false);
  return R.hint(
      Named.empty() ? "no launch was given this buffer; is one missing, or is "
                      "this the wrong buffer?"
      : AnyWrites
          ? "do the launch's size and the kernel's guard let any thread "
            "reach the store?"
          : "are the kernel's arguments in the right order?");
}

void reportDownloads() {
  auto &Pending = singleton<std::list<Download>>();
  for (auto It = Pending.begin(); It != Pending.end();) {
    Context *Owner = registry().findContext(It->ContextId);
    uint8_t Answer = Owner
                         ? __atomic_load_n(&Owner->Mail->TailWritten[It->Watch],
                                           __ATOMIC_ACQUIRE)
                         : uint8_t{RangeJob::SomethingWritten};
    if (Answer == RangeJob::NothingWritten) {
      order::finishRacesOver(It->Source->Base, It->Source->Size);
      emit(explain(*It));
    }
    if (Answer && Owner)
      Owner->returnWatch(It->Watch);
    It = Answer ? Pending.erase(It) : std::next(It);
  }
}

int watchDownload(const ApiCall &C, const CopySide &From, Context &Current) {
  reportDownloads();
  int Watch = Current.takeWatch();
  const Region &Bytes = From.Bytes;
  if (Watch >= 0)
    singleton<std::list<Download>>().push_back(
        {Current.Id, Watch, C.place(), From.Object, From.name(),
         cat(extent(Bytes.Width * Bytes.Height * Bytes.Depth, From.element()),
             From.offset() ? cat(", from byte ", From.offset(), " on") : ""),
         !From.offset() &&
             (From.Span == From.Object->Size || !Bytes.isOneRow()),
         latestLaunch()});
  return Watch;
}

} // namespace cucheck
