// The order that streams, events and synchronising calls give to work.

#ifndef CUCHECK_HOST_CHECKS_ORDER_STREAMS_H
#define CUCHECK_HOST_CHECKS_ORDER_STREAMS_H

#include "checks/order/Clock.h"
#include "report/Place.h"

#include <cuda_runtime_api.h>
#include <map>
#include <memory>
#include <pthread.h>
#include <unordered_map>

namespace cucheck::order {

/// A point in a stream.
struct Position {
  Clock Order;
  /// The blockers before it. A blocker is an operation that may wait for
  /// anything, even for a later one, such as a kernel that spins on a flag.
  /// What follows it in its stream may thus be ordered after anything, and is
  /// not checked.
  Clock Blockers;

  void join(const Position &Other) {
    Order.join(Other.Order);
    Blockers.join(Other.Blockers);
  }
};

struct Stream {
  /// One that unchecked code has created is taken to be blocking, unless
  /// that code is a framework's.
  enum class Kind { Legacy, PerThread, Blocking, NonBlocking };

  Kind What;
  uint64_t ContextId;
  Place Created;
  /// Among those created at that place, from 1 on.
  unsigned Ordinal = 0;
  unsigned Component = 0;
  Position End;
};

using StreamRef = std::shared_ptr<Stream>;

/// All host threads share one clock. A mutex or a join, which the runtime
/// cannot see, may order any thread after what another has waited for.
class Streams {
public:
  /// Null if the thread has no context to tell the stream by.
  StreamRef find(cudaStream_t Handle);
  void create(cudaStream_t Handle, unsigned Flags, const Place &At);
  void destroy(cudaStream_t Handle) { Named.erase(Handle); }
  /// Ends a context's streams, and all their work.
  void dropContext(uint64_t Id);

  /// Adds work to \p S.
  Timestamp enqueue(Stream &S, bool MayBlock = false);
  /// Whether the latest operation of \p S follows a blocker that may be
  /// unfinished.
  bool mayBeBlocked(const Stream &S) const {
    return AllMayBeBlocked || !FinishedBlockers.covers(S.End.Blockers);
  }
  bool followsAll(const Stream &S) const { return S.End.Order.covers(All); }
  /// Whether that holds of any stream.
  bool hasLiveBlockers() const {
    return AllMayBeBlocked || !FinishedBlockers.covers(Blockers);
  }
  /// Where work given to \p S now would start.
  Position endOf(const Stream &S);

  /// Only these events are followed. Unchecked code or another process may
  /// record any other, so a wait for one counts as a wait for everything.
  void createEvent(cudaEvent_t Event) { Events[Event] = {}; }
  void forgetEvent(cudaEvent_t Event) { Events.erase(Event); }
  void record(cudaEvent_t Event, Stream &S);
  void wait(Stream &S, cudaEvent_t Event);

  /// The host has waited for these.
  void await(const Position &Reached);
  void await(cudaEvent_t Event);
  void awaitDevice();
  /// The host may have waited for that, or for all the work there is.
  void assume(const Clock &Reached) { Host.join(Reached); }
  void assumeAll() { Host.join(All); }
  /// Treats every stream as blocked until the host waits for a device.
  void blockAll() { AllMayBeBlocked = true; }

  const Clock &host() const { return Host; }
  /// Whether the program has had a stream that runs beside \p S.
  bool hasConcurrentStream(const Stream &S) const;

private:
  struct Device {
    StreamRef Legacy;
    std::unordered_map<pthread_t, StreamRef> PerThread;
    /// The ends of the blocking streams, and of all.
    Position Blocking, Whole;
  };

  StreamRef add(Stream::Kind What, uint64_t ContextId);
  void publish(const Stream &S);

  std::map<uint64_t, Device> Devices;
  std::unordered_map<cudaStream_t, StreamRef> Named;
  std::unordered_map<cudaEvent_t, Position> Events;
  std::map<const abi::Site *, unsigned> Creations;
  /// The stream of each component, which is free once nothing refers to that.
  std::vector<std::weak_ptr<Stream>> Components;
  /// All operations, and those that the host has waited for; the same for
  /// blockers.
  Clock All, Host, Blockers, FinishedBlockers;
  bool AllMayBeBlocked = false;
  uint64_t NumStreams = 0;
  uint64_t NumNonBlocking = 0;
};

} // namespace cucheck::order

#endif
