#include "core/Lifecycle.h"

#include "core/Events.h"
#include "core/fault/Faults.h"
#include "core/graph/Graphs.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Registry.h"
#include "report/Sink.h"
#include "support/Options.h"
#include "support/Reentry.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <span>
#include <unistd.h>

namespace cucheck {

static std::atomic<bool> Exiting{false};
/// The process that uses CUDA. A child of it has nothing to report.
static std::atomic<pid_t> Owner{0};

void start() {
  RuntimeScope Scope;
  openSink();
}

static std::vector<Context *> allContexts() {
  std::vector<Context *> Contexts;
  StateLock Lock;
  for (const auto &Each : registry().contexts())
    Contexts.push_back(Each.get());
  return Contexts;
}

void catchUpWithKernels() {
  if (Owner != getpid() || Exiting)
    return;
  // Waiting for a whole context would spoil a capture.
  if (StateLock Lock; std::ranges::any_of(graphs().Capturing, isCapturing))
    return reportFaults();
  for (Context *Each : allContexts())
    if (finishKernels(*Each))
      clearFaults(*Each);
  events::reportPending();
}

static void finishDevices() {
  if (Owner != getpid() || Exiting.exchange(true))
    return;
  RuntimeScope Scope;
  for (Context *Each : allContexts()) {
    if (Each->hasKernels() || latestLaunch())
      finishKernels(*Each);
    collectFaultCounts(*Each);
  }
  events::reportPending();
  // What unchecked code has freed is no leak.
  StateLock Lock;
  for (const AllocationRef &A : registry().all())
    if (!A->isFreed())
      registry().confirm(*A);
}

void watchForExit() {
  // Exit handlers run in reverse, and cudart adds its own at the first call and
  // again with the first context. Ours is added after each, to run before them.
  static std::atomic<int> Stage{0};
  if (Stage == 2)
    return;
  StateLock Lock;
  int Now = registry().contexts().empty() ? 1 : 2;
  if (Stage.exchange(Now) == Now)
    return;
  Owner = getpid();
  events::cudaStarts();
  std::atexit(finishDevices);
}

bool isExiting() { return Exiting; }

void finishModule(const abi::Module &Module) {
  if (Owner != getpid() || Exiting || !Module.NumStubs)
    return;
  RuntimeScope Scope;
  for (const Launch &L : unfinishedLaunches()) {
    bool IsOwn = std::ranges::count(std::span(Module.Stubs, Module.NumStubs),
                                    L.Stub, &abi::Stub::Address);
    std::unique_lock Lock(stateMutex());
    Context *Its = IsOwn ? registry().findContext(L.ContextId) : nullptr;
    Lock.unlock();
    if (Its)
      finishKernels(*Its);
  }
}

void finish() {
  if (Owner && Owner != getpid())
    return;
  RuntimeScope Scope;
  if (Owner) {
    finishDevices();
    reportFaults();
    events::processEnds();
  }
  closeSink();
}

void catchHostFaults() {
  if (options().HandleSegv)
    watchSignal(SIGSEGV, Watch::Always, events::signalArrives);
}

void catchFatalSignals(bool IsWanted) {
  if (!options().HandleSegv)
    return;
  catchHostFaults();
  // The last two end a program that waits for a kernel that never ran.
  for (int Signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGINT, SIGTERM})
    watchSignal(Signal, IsWanted ? Watch::IfFatal : Watch::Never,
                events::signalArrives);
}

} // namespace cucheck
