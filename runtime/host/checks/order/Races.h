// The work that the host has not waited for, and the races that it is in.

#ifndef CUCHECK_HOST_CHECKS_ORDER_RACES_H
#define CUCHECK_HOST_CHECKS_ORDER_RACES_H

#include "checks/order/RaceReports.h"
#include "core/graph/Graphs.h"

#include <array>
#include <mutex>
#include <unordered_set>

namespace cucheck::order {

/// Bytes that host code has touched while a kernel may have been running.
struct HostRun : Span {
  WorkRef Kernel;
  unsigned Touch;
  /// The address of the code.
  uintptr_t Code;
  Place At;
  bool IsWrite;
};

class Races {
public:
  /// Work, and what a search needs of it without following the pointer.
  struct Entry {
    WorkRef Does;
    Moment When;
    Span Known;
    bool UsesFlags;
  };

  Streams Order;

  /// Puts \p Batch, which has one piece of work or the nodes of a graph, into
  /// \p S, and compares it with what runs beside it. False if nothing can be
  /// said of it.
  bool submit(const std::vector<WorkRef> &Batch, const StreamRef &S);
  /// For two that nothing orders.
  void compare(const WorkRef &Earlier, const WorkRef &Later);

  /// Forgets the work that the host has waited for.
  void retire();
  /// After what may have waited for any work.
  void assumeAll() {
    Order.assumeAll();
    retire();
  }
  /// After what may also have made any stream or graph wait for later work.
  void blockAllStreams() {
    Order.blind();
    ++Graph::Epoch;
    assumeAll();
  }

  /// Judges the launches that have finished. Unless \p All, it looks only at
  /// the likely ones.
  void settle(bool All = false);
  /// For a trace whose memory is needed.
  void save(Trace &Finished);
  bool hasOpenCases() const { return !Open.empty(); }
  /// Whether unordered work that has yet to be judged may share some of \p
  /// Bytes.
  bool hasSuspectsOver(const Span &Bytes) const;
  /// Whether the launch that \p Unsettled traces is among such work.
  bool isSuspect(const Trace &Unsettled) const;

  void addRace(Race Found) { Findings.push_back(std::move(Found)); }
  /// The runs that wait for the trace of \p Kernel.
  std::vector<HostRun> &runsAgainst(const WorkRef &Kernel);
  void forgetRuns();

  const std::deque<Entry> &pending() const { return Pending; }
  /// Whether work that has not finished may be waiting for later work.
  bool mayHaveWaiters() const { return SawUnchecked || Order.hasShutGates(); }

  /// Pinned, registered and managed allocations: the end of each, by its start.
  std::map<uintptr_t, uintptr_t> HostMemory;
  /// By context.
  std::map<uint64_t, TracePool> Pools;
  /// Whether a call of the driver through a pointer may put up a gate.
  bool DriverMayBlock = false;

  /// The functions that modules with the race check define.
  std::unordered_set<std::string> CheckedFunctions;
  /// What the host functions that cannot signal have come after. One may yet
  /// set a flag with a plain store, for another thread to poll.
  Clock BeforeInertFunctions;

  /// How often each executable graph was launched, and where last.
  struct GraphHistory {
    uint64_t Launches = 0;
    Position Latest;
  };
  std::unordered_map<cudaGraphExec_t, GraphHistory> Execs;

  /// For Tracer: how often each site, and each set of arguments, has launched.
  std::map<std::pair<const abi::Site *, const void *>, uint64_t> LaunchesBySite;
  std::unordered_map<uint64_t, uint64_t> LaunchesByKey;
  /// Who has last used each slot of each kernel, by context and TraceInfo.
  struct SlotOwner {
    std::weak_ptr<Trace> Entries;
    const Stream *In = nullptr;
  };
  std::map<std::pair<uint64_t, CUdeviceptr>,
           std::array<SlotOwner, abi::order::TraceInfo::NumLanes>>
      SlotOwners;

  /// Tells host code what to watch, after a change to the above.
  void publish() const;

private:
  friend class RaceLock;

  /// What cannot be judged before a launch has finished.
  struct Case {
    WorkRef Kernel;
    std::vector<Race> Suspects;
    std::vector<HostRun> Runs;
  };

  Case &caseOf(const WorkRef &Kernel);
  void settle(Trace &Finished);
  void judge(const Race &Suspect);
  void judge(Case &Closed);
  void watch(const Work &W, Span &Written, Span &Touched) const;

  /// Oldest first.
  std::deque<Entry> Pending;
  std::map<const Trace *, Case> Open;
  std::vector<Race> Findings;
  /// A kernel has been launched of which nothing is known.
  bool SawUnchecked = false;
};

/// Guards all of this folder's state, and reports the races that were found
/// once it ends. The state lock must not be taken under it, and nothing may be
/// put into the program's streams: their host functions need it.
class RaceLock {
public:
  RaceLock();
  ~RaceLock();
  RaceLock(const RaceLock &) = delete;
  RaceLock &operator=(const RaceLock &) = delete;

  Races *operator->() const { return &singleton<Races>(); }
  Races &operator*() const { return singleton<Races>(); }

  /// Whether this thread holds it. A replaced operator new is checked code.
  static bool isHeld();
};

/// Changes whenever host code has more to watch.
uint64_t watchGeneration();
void renewWatch();
void watchNothing();

} // namespace cucheck::order

#endif
