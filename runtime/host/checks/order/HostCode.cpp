#include "checks/order/HostCode.h"

#include "checks/order/Order.h"
#include "checks/order/Tracer.h"
#include "core/memory/Untracked.h"
#include "support/Reentry.h"

#include <array>

namespace cucheck::order {

/// A function that a stream calls on the host.
struct HostFunction {
  cudaHostFn_t Plain = nullptr;
  cudaStreamCallback_t Callback = nullptr;
  void *Data = nullptr;
  /// The function cannot signal to another thread, nor wait for one.
  bool IsInert = false;
  bool MayBeBlocked = false;
  Timestamp When = {};
  Position Reached = {};
};

namespace {

/// Stretches of memory in which this thread has found nothing to race with.
struct SafeRanges {
  uint64_t Generation;
  std::array<Span, 4> Known;
  unsigned Next;

  bool hold(const Span &Bytes) const {
    return Generation == watchGeneration() &&
           std::any_of(Known.begin(), Known.end(), [&](const Span &Gap) {
             return Gap.Lo <= Bytes.Lo && Bytes.Hi <= Gap.Hi;
           });
  }
  void add(const Span &Gap) {
    if (Generation != watchGeneration())
      *this = {watchGeneration(), {}, 0};
    Known[Next++ % Known.size()] = Gap;
  }
};

} // namespace

/// Whether Races::BeforeInertFunctions has grown since a thread last read a
/// flag.
static std::atomic<bool> HasInertProgress{false};
static thread_local const HostFunction *RunningFunction;
static thread_local SafeRanges SafeRangesFor[2];

/// After the host has accessed a flag that a kernel may use too. That may have
/// ordered anything, so all pending operations count as finished.
static void passSignal(Races &All) {
  All.forgetRuns();
  All.assumeAll();
}

namespace {

class HostAccess {
public:
  HostAccess(Span Bytes, bool IsWrite, abi::Site *Site, const void *Frame)
      : Bytes(Bytes), IsWrite(IsWrite), Site(Site), Frame(Frame) {}

  void check() {
    // A plain access to a kernel's flag counts as a signal too: a program may
    // poll with a fence in place of volatile.
    if (any([&](const OperationRef &W, unsigned I) {
          return W->Accesses[I].isFlag() && !avoid(W->Accesses[I].Within);
        }))
      return passSignal(*All);
    if (any([&](const OperationRef &W, unsigned I) {
          return !W->Accesses[I].isFlag() && checkAgainst(W, I);
        }))
      return;
    if (!RunningFunction && !Gap.isEmpty())
      SafeRangesFor[IsWrite].add(Gap);
  }

private:
  /// Whether \p Matches holds of an access of a pending operation that could
  /// conflict with this one.
  bool any(FunctionRef<bool(const OperationRef &, unsigned)> Matches) const {
    for (const auto &[W, When, Known, UsesFlags] : All->pending())
      for (unsigned I = 0; !W->IsIgnored && I < W->Accesses.size(); ++I)
        if (const Access &T = W->Accesses[I];
            T.isWatched() && (IsWrite || T.writes()) && Matches(W, I))
          return true;
    return false;
  }

  Place place() const {
    return {Site ? intern(*Site) : nullptr, walkFrames(Frame)};
  }

  /// Shrinks Gap so that it excludes \p Other. Returns false if this access
  /// overlaps \p Other.
  bool avoid(const Span &Other) {
    if (Other.meets(Bytes))
      return false;
    if (Other.Hi <= Bytes.Lo)
      Gap.Lo = std::max(Gap.Lo, Other.Hi);
    else
      Gap.Hi = std::min(Gap.Hi, Other.Lo);
    return true;
  }

  /// The same for all pinned and managed memory, which a kernel may reach
  /// through pointers that it loads.
  bool avoidHostMemory() {
    auto After = All->HostMemory.lower_bound(Bytes.Hi);
    if (After != All->HostMemory.end())
      avoid({After->first, After->second});
    const auto *Before = atOrBefore(All->HostMemory, Bytes.Hi - 1);
    return !Before || avoid({Before->first, Before->second});
  }

  /// Returns true if this access races with the access \p Index of \p W.
  bool checkAgainst(const OperationRef &W, unsigned Index) {
    const Access &T = W->Accesses[Index];
    if (T.Object ? avoid(T.Within) : avoidHostMemory())
      return false;
    if (RunningFunction && (RunningFunction->Reached.Order.covers(W->When) ||
                            W->After.covers(RunningFunction->When)))
      return false;
    const Footprint *Known = W->footprintOf(Index);
    if (!Known) {
      Gap = {};
      deferUntilTraced(W, Index);
      return false;
    }
    if (avoid(Known->hull()))
      return false;
    Gap.Lo = std::max(Gap.Lo, Bytes.Lo);
    std::optional<Piece> Next = Known->next(Bytes.Lo);
    if (!Next || avoid(*Next))
      return false;
    All->addRace(
        {{W, Index, Next->Site}, {nullptr, 0, 0, place(), IsWrite}, Next->Lo});
    return true;
  }

  void deferUntilTraced(const OperationRef &Kernel, unsigned Index) {
    constexpr size_t MaxRuns = 2048;
    constexpr size_t LatestRuns = 8;
    constexpr unsigned AccessesBetweenPolls = 1024;
    std::vector<HostRun> &Runs = All->runsAgainst(Kernel);
    bool IsFirst = Runs.empty();
    uintptr_t Code = returnAddress(Frame);
    auto Oldest = Runs.rbegin() + std::min(Runs.size(), LatestRuns);
    auto Same = std::find_if(Runs.rbegin(), Oldest, [&](const HostRun &Run) {
      return Run.Code == Code && Run.Kernel == Kernel && Run.Index == Index &&
             Run.Lo <= Bytes.Hi && Bytes.Lo <= Run.Hi;
    });
    if (Same != Oldest)
      Same->add(Bytes);
    else if (Runs.size() < MaxRuns)
      Runs.push_back({Bytes, Kernel, Index, Code, place(), IsWrite});

    // Look now and then whether the kernel has finished. Once its trace is
    // known, accesses outside it no longer come here.
    static unsigned Accesses = 0;
    if (RunningFunction || !(IsFirst || ++Accesses % AccessesBetweenPolls == 0))
      return;
    All->settle();
  }

  RaceLock All;
  Span Bytes;
  bool IsWrite;
  abi::Site *Site;
  const void *Frame;
  /// The range around the access in which nothing has been found to race with.
  /// Later accesses in it skip the check.
  Span Gap = Anywhere;
};

} // namespace

void checkHostAccess(Span Bytes, bool IsWrite, abi::Site *Site,
                     const void *Frame) {
  if (Bytes.isEmpty() || SafeRangesFor[IsWrite].hold(Bytes) ||
      RaceLock::isHeld() || (RunningFunction && RunningFunction->MayBeBlocked))
    return;
  if (RuntimeScope Scope; !Scope.isNested())
    HostAccess(Bytes, IsWrite, Site, Frame).check();
}

static bool kernelsReachAllMemory() {
  static const bool Reach =
      deviceAttribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0);
  return Reach;
}

/// Whether a kernel that is pending may be using a flag in pageable memory.
static bool mayUsePageableFlag(const Races &All) {
  for (const auto &[W, When, Known, UsesFlags] : All.pending())
    for (const Access &T : W->Accesses)
      if (!T.Object && T.writes() && !T.Within.isEmpty())
        return true;
  return false;
}

static void assumeInertProgress() {
  if (!HasInertProgress)
    return;
  RaceLock All;
  HasInertProgress = false;
  All->Order.assume(All->BeforeInertFunctions);
  All->retire();
}

void recordHostFlag(uintptr_t Address, bool Reads) {
  constexpr uintptr_t PageSize = 4096;
  static thread_local SafeRanges Private;
  if (RaceLock::isHeld())
    return;
  if (Reads)
    assumeInertProgress();
  if (Private.hold({Address, Address + 1}))
    return;
  RaceLock All;
  const auto *Before = atOrBefore(All->HostMemory, Address);
  if ((Before && Address < Before->second) ||
      (!RunningFunction && (askDriver(Address) || (kernelsReachAllMemory() &&
                                                   mayUsePageableFlag(*All)))))
    return passSignal(*All);
  uintptr_t Page = Address & -PageSize;
  Span Gap{Page, Page + PageSize};
  if (auto After = All->HostMemory.lower_bound(Address);
      After != All->HostMemory.end())
    Gap.Hi = std::min(Gap.Hi, After->first);
  if (Before)
    Gap.Lo = std::max(Gap.Lo, Before->second);
  Private.add(Gap);
}

bool isInHostFunction() { return RunningFunction; }

/// Runs a host function. Unless it is inert, it may tell any thread that its
/// stream has got this far, so the host counts as having waited for that.
static void run(void *Erased, FunctionRef<void(const HostFunction &)> Call) {
  std::unique_ptr<HostFunction> F(static_cast<HostFunction *>(Erased));
  if (RaceLock All; F->IsInert) {
    All->BeforeInertFunctions.join(F->Reached.Order);
    HasInertProgress = true;
  } else {
    All->Order.assume(F->Reached.Order);
    All->retire();
  }
  RunningFunction = F.get();
  Call(*F);
  RunningFunction = nullptr;
  if (!F->IsInert) {
    RaceLock All;
    All->Order.await(F->Reached);
    All->retire();
  }
}

static void runPlain(void *Erased) {
  run(Erased, [](const HostFunction &F) { F.Plain(F.Data); });
}

static void runCallback(cudaStream_t Stream, cudaError_t Status, void *Erased) {
  run(Erased,
      [&](const HostFunction &F) { F.Callback(Stream, Status, F.Data); });
}

// Has the stream call a wrapper of the program's function.
void OrderCheck::before(ApiCall &C, const op::CallHost &Op) {
  const void *Code = Op.Function ? reinterpret_cast<const void *>(Op.Function)
                                 : reinterpret_cast<const void *>(Op.Callback);
  cudaStream_t Handle = C.resolve(Op.Stream);
  if (!Code || abandonCapture(Handle))
    return;
  bool IsInert = markOf(Code) == abi::order::InertMark;
  RaceLock All;
  StreamRef S = All->Order.find(Handle);
  if (!S) {
    All->Order.blockAll();
    return All->assumeAll();
  }
  Wrapped = new HostFunction{Op.Function, Op.Callback, Op.Data, IsInert};
  All->Order.enqueue(*S);
  Wrapped->MayBeBlocked = All->Order.mayBeBlocked(*S);
  Wrapped->When = All->Order.enqueue(*S, /*MayBlock=*/!IsInert);
  Wrapped->Reached = S->End;
  if (Op.Function)
    C.setArgument<cudaHostFn_t>(1, runPlain);
  else
    C.setArgument<cudaStreamCallback_t>(1, runCallback);
  C.setArgument<void *>(2, Wrapped);
}

// After a success, the stream owns the wrapper's data.
void OrderCheck::after(const ApiCall &C, const op::CallHost &) {
  if (!C.succeeded())
    delete Wrapped;
}

} // namespace cucheck::order
