#include "checks/order/Races.h"

extern "C" {
__attribute__((
    visibility("default"))) cucheck::abi::order::Pending __cucheck_pending;
}

namespace cucheck::order {

/// Older work is forgotten, and further suspects of a launch are let go.
static constexpr size_t MaxPending = 1024;
static constexpr size_t MaxSuspects = 512;

static std::mutex RaceMutex;
static thread_local bool HoldsRaceLock;
static std::atomic<uint64_t> Generation{1};

RaceLock::RaceLock() {
  HoldsRaceLock = true;
  RaceMutex.lock();
}

RaceLock::~RaceLock() {
  std::vector<Race> Found = std::exchange(singleton<Races>().Findings, {});
  RaceMutex.unlock();
  for (const Race &Each : Found)
    report(Each);
  Found = {};
  HoldsRaceLock = false;
}

bool RaceLock::isHeld() { return HoldsRaceLock; }

uint64_t watchGeneration() { return Generation; }

void renewWatch() { ++Generation; }

void watchNothing() { __cucheck_pending = {}; }

static void store(abi::order::Hull &To, const Span &From) {
  uint64_t Lo = From.Lo - abi::order::Pending::Margin;
  __atomic_store_n(&To.Lo, Lo, __ATOMIC_RELAXED);
  __atomic_store_n(&To.Length, From.isEmpty() ? 0 : From.Hi - Lo,
                   __ATOMIC_RELAXED);
}

void Races::watch(const Work &W, Span &Written, Span &Touched) const {
  for (const Touch &T : W.Touches) {
    if (!T.isWatched() || W.IsExcused)
      continue;
    Span Within = T.Within;
    if (!T.Object && HostMemory.empty())
      continue;
    if (!T.Object)
      Within = {HostMemory.begin()->first, HostMemory.rbegin()->second};
    Touched.add(Within);
    if (T.writes())
      Written.add(Within);
  }
}

void Races::publish() const {
  Span Written;
  Span Touched;
  for (const Entry &Each : Pending)
    watch(*Each.Does, Written, Touched);
  store(__cucheck_pending.Written, Written);
  store(__cucheck_pending.Touched, Touched);
  __atomic_store_n(&__cucheck_pending.Listens,
                   DriverMayBlock || !Pending.empty() || !Open.empty(),
                   __ATOMIC_RELAXED);
}

static Span spanOf(const abi::order::Hull &H) {
  return H.Length ? Span{H.Lo + abi::order::Pending::Margin, H.Lo + H.Length}
                  : Span();
}

bool Races::submit(const std::vector<WorkRef> &Batch, const StreamRef &S) {
  Moment Now = Order.enqueue(
      *S, std::any_of(Batch.begin(), Batch.end(),
                      [](const WorkRef &W) { return W->waits(); }));
  for (const WorkRef &W : Batch)
    SawUnchecked |= W->Stub && !W->Code;
  if (Order.isGated(*S))
    return false;

  std::vector<const Entry *> Beside;
  if (!Order.followsAll(*S))
    for (const Entry &Each : Pending)
      if (!S->End.Order.covers(Each.When))
        Beside.push_back(&Each);
  bool Signals = false;
  for (const WorkRef &New : Batch) {
    bool UsesFlags = New->usesFlags();
    for (const Entry *Earlier : Beside)
      if ((UsesFlags || Earlier->UsesFlags) &&
          maySynchronize(*Earlier->Does, *New))
        Signals = Earlier->Does->IsExcused = true;
  }
  if (Signals || !std::all_of(Batch.begin(), Batch.end(), [](const WorkRef &W) {
        return W->isFromCheckedCode();
      })) {
    assumeAll();
    return false;
  }

  Span Written = spanOf(__cucheck_pending.Written);
  Span Touched = spanOf(__cucheck_pending.Touched);
  for (const WorkRef &New : Batch) {
    New->In = S;
    New->When = Now;
    New->After = S->End.Order;
    Entry Added{New, Now, New->knownHull(), New->usesFlags()};
    if (!Added.Known.isEmpty())
      for (const Entry *Earlier : Beside)
        if (Earlier->Known.meets(Added.Known))
          compare(Earlier->Does, New);
    Pending.push_back(std::move(Added));
    watch(*New, Written, Touched);
  }
  while (Pending.size() > MaxPending)
    Pending.pop_front();
  renewWatch();
  store(__cucheck_pending.Written, Written);
  store(__cucheck_pending.Touched, Touched);
  __atomic_store_n(&__cucheck_pending.Listens, 1, __ATOMIC_RELAXED);
  return true;
}

static bool conflict(const Touch &A, const Touch &B) {
  return A.isKnown() && B.isKnown() &&
         (A.How != B.How || A.How == Mode::Write) && A.Within.meets(B.Within);
}

void Races::compare(const WorkRef &Earlier, const WorkRef &Later) {
  // What comes after a free is for the checks of memory.
  if (Earlier->What == Work::Kind::Free)
    return;
  for (unsigned I = 0; I < Earlier->Touches.size(); ++I)
    for (unsigned J = 0; J < Later->Touches.size(); ++J)
      if (conflict(Earlier->Touches[I], Later->Touches[J]))
        judge(Race{{Earlier, I}, {Later, J}, 0});
}

Races::Case &Races::caseOf(const WorkRef &Kernel) {
  Case &Found = Open[Kernel->Traced.get()];
  if (!Found.Kernel)
    Found.Kernel = Kernel;
  return Found;
}

void Races::judge(const Race &Suspect) {
  const Footprint *Sides[2];
  for (unsigned I : {1, 0}) {
    const Party &P = I ? Suspect.Second : Suspect.First;
    if (P.By->IsExcused)
      return;
    if ((Sides[I] = P.By->footprintOf(P.Touch)))
      continue;
    // The other's trace has to be saved too, should its memory be needed first.
    if (I && Suspect.First.By->Traced && !Suspect.First.By->Traced->isSettled())
      caseOf(Suspect.First.By);
    if (std::vector<Race> &Waiting = caseOf(P.By).Suspects;
        Waiting.size() < MaxSuspects)
      Waiting.push_back(Suspect);
    return;
  }
  if (std::optional<Witness> Shared = Sides[0]->share(*Sides[1])) {
    Race Found = Suspect;
    Found.Byte = Shared->Byte;
    Found.First.Site = Shared->Sites[0];
    Found.Second.Site = Shared->Sites[1];
    addRace(std::move(Found));
  }
}

bool Races::hasSuspectsOver(const Span &Bytes) const {
  auto MayTouch = [&](const Party &P) {
    return P.By->Touches[P.Touch].Within.meets(Bytes);
  };
  for (const auto &[Key, Each] : Open)
    for (const Race &Suspect : Each.Suspects)
      if (MayTouch(Suspect.First) && MayTouch(Suspect.Second))
        return true;
  return false;
}

bool Races::isSuspect(const Trace &Unsettled) const {
  auto Found = Open.find(&Unsettled);
  return Found != Open.end() && !Found->second.Suspects.empty();
}

void Races::save(Trace &Finished) {
  if (Order.hasShutGates())
    Open.erase(&Finished);
  settle(Finished);
}

void Races::judge(Case &Closed) {
  for (const HostRun &Run : Closed.Runs) {
    const Footprint *Bytes = Run.Kernel->footprintOf(Run.Touch);
    if (Run.Kernel->IsExcused || !Bytes || !Bytes->hull().meets(Run))
      continue;
    if (std::optional<Piece> Hit = Bytes->next(Run.Lo); Hit && Hit->Lo < Run.Hi)
      addRace({{Run.Kernel, Run.Touch, Hit->Site},
               {nullptr, 0, 0, Run.At, Run.IsWrite},
               Hit->Lo});
  }
  for (const Race &Suspect : Closed.Suspects)
    judge(Suspect);
}

void Races::settle(Trace &Finished) {
  auto Entry = Open.extract(&Finished);
  if (!Entry)
    return;
  Finished.fetch();
  judge(Entry.mapped());
}

// Streams can share a hardware queue. A fetch that ended up behind a gate would
// keep the host from opening it.
void Races::settle(bool All) {
  if (Open.empty() || (!All && Order.hasShutGates()))
    return;
  std::vector<WorkRef> Likely;
  for (const auto &[Key, Each] : Open)
    if (All || Order.host().covers(Each.Kernel->When) || !Each.Runs.empty())
      Likely.push_back(Each.Kernel);
  std::sort(Likely.begin(), Likely.end(), [](auto &A, auto &B) {
    return A->Traced->number() < B->Traced->number();
  });
  // A stream's launches finish in order.
  Clock Unfinished;
  for (const WorkRef &Kernel : Likely) {
    if (!All && Unfinished.at(Kernel->When.Line))
      continue;
    if (Kernel->Traced->isFinished())
      settle(*Kernel->Traced);
    else
      Unfinished.join(Kernel->When);
  }
  if (Open.empty())
    publish();
}

std::vector<HostRun> &Races::runsAgainst(const WorkRef &Kernel) {
  return caseOf(Kernel).Runs;
}

void Races::forgetRuns() {
  for (auto &[Key, Each] : Open)
    Each.Runs.clear();
}

void Races::retire() {
  auto Rest = std::remove_if(Pending.begin(), Pending.end(), [&](auto &Each) {
    return Order.host().covers(Each.When);
  });
  if (Rest == Pending.end())
    return;
  Pending.erase(Rest, Pending.end());
  publish();
}

} // namespace cucheck::order
