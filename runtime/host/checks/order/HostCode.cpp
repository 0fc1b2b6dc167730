// Checks what host code does while streams run: its accesses to memory that a
// pending operation uses, and the functions that streams call.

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
    return Generation == WatchGeneration &&
           std::ranges::any_of(Known, [&](const Span &Gap) {
             return Gap.Lo <= Bytes.Lo && Bytes.Hi <= Gap.Hi;
           });
  }
  void add(const Span &Gap) {
    if (Generation != WatchGeneration)
      *this = {WatchGeneration, {}, 0};
    Known[Next++ % Known.size()] = Gap;
  }
};

/// Whether Races::BeforeInertFunctions has grown since a thread last read a
/// flag.
std::atomic<bool> HasInertProgress{false};
thread_local const HostFunction *RunningFunction;
thread_local SafeRanges SafeRangesFor[2];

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
      return All->passSignal();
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
    All->Findings.push_back(
        {{W, Index, Next->Site}, {nullptr, 0, 0, place(), IsWrite}, Next->Lo});
    return true;
  }

  void deferUntilTraced(const OperationRef &Kernel, unsigned Index) {
    constexpr size_t MaxRuns = 2048;
    constexpr size_t LatestRuns = 8;
    constexpr unsigned AccessesBetweenPolls = 1024;
    std::vector<HostRun> &Runs = All->undecidedOf(Kernel).Runs;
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
    if (!RunningFunction && (IsFirst || ++Accesses % AccessesBetweenPolls == 0))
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

/// Whether a kernel that is pending may be using a flag in pageable memory.
static bool mayUsePageableFlag(const Races &All) {
  static const bool KernelsReachIt =
      deviceAttribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0);
  if (!KernelsReachIt)
    return false;
  for (const auto &[W, When, Known, UsesFlags] : All.pending())
    for (const Access &T : W->Accesses)
      if (!T.Object && T.writes() && !T.Within.isEmpty())
        return true;
  return false;
}

void recordHostFlag(uintptr_t Address, bool Reads) {
  constexpr uintptr_t PageSize = 4096;
  static thread_local SafeRanges Private;
  if (RaceLock::isHeld())
    return;
  if (Reads && HasInertProgress) {
    RaceLock All;
    HasInertProgress = false;
    All->assume(All->BeforeInertFunctions);
  }
  if (Private.hold({Address, Address + 1}))
    return;
  RaceLock All;
  const auto *Before = atOrBefore(All->HostMemory, Address);
  if ((Before && Address < Before->second) ||
      (!RunningFunction && (askDriver(Address) || mayUsePageableFlag(*All))))
    return All->passSignal();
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
static void runCallback(cudaStream_t Stream, cudaError_t Status, void *Erased) {
  std::unique_ptr<HostFunction> F(static_cast<HostFunction *>(Erased));
  if (RaceLock All; F->IsInert) {
    All->BeforeInertFunctions.join(F->Reached.Order);
    HasInertProgress = true;
  } else {
    All->assume(F->Reached.Order);
  }
  RunningFunction = F.get();
  if (F->Plain)
    F->Plain(F->Data);
  else
    F->Callback(Stream, Status, F->Data);
  RunningFunction = nullptr;
  if (!F->IsInert) {
    RaceLock All;
    All->Order.await(F->Reached);
    All->retire();
  }
}

static void runPlain(void *Erased) {
  runCallback(nullptr, cudaSuccess, Erased);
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
  StreamRef S = All->findOrGiveUp(Handle);
  if (!S)
    return All->Order.blockAll();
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
