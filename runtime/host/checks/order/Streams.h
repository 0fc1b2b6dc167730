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
  /// The gates before it. A gate is work that may wait for anything at all,
  /// even for what is yet to come, so nothing behind it can be accused.
  Clock Gates;

  void join(const Position &Other) {
    Order.join(Other.Order);
    Gates.join(Other.Gates);
  }
};

struct Stream {
  /// One that unchecked code has created is taken to be blocking.
  enum class Kind { Legacy, PerThread, Blocking, NonBlocking };

  Kind What;
  uint64_t ContextId;
  Place Created;
  /// Among those created at that place, from 1 on.
  unsigned Ordinal = 0;
  unsigned Line = 0;
  Position End;
};

using StreamRef = std::shared_ptr<Stream>;

/// All threads share one clock: a mutex or a join, which cannot be seen, may
/// pass on what any of them has waited for.
class Streams {
public:
  /// Null if the thread has no context to tell the stream by.
  StreamRef find(cudaStream_t Handle);
  void create(cudaStream_t Handle, unsigned Flags, const Place &At);
  void destroy(cudaStream_t Handle) { Named.erase(Handle); }
  /// Ends a context's streams, and all their work.
  void dropContext(uint64_t Id);

  /// Adds work to \p S.
  Moment enqueue(Stream &S, bool IsGate = false);
  /// Whether the latest work of \p S is behind a gate that may be shut.
  bool isGated(const Stream &S) const {
    return IsBlind || !Passed.covers(S.End.Gates);
  }
  bool followsAll(const Stream &S) const { return S.End.Order.covers(All); }
  /// Whether any stream may be held up by one.
  bool hasShutGates() const { return IsBlind || !Passed.covers(Gates); }
  /// Where work given to \p S now would start.
  Position endOf(const Stream &S);

  /// An event that is not known may be recorded by others.
  void createEvent(cudaEvent_t Event) { Events[Event] = {}; }
  void forgetEvent(cudaEvent_t Event) { Events.erase(Event); }
  void record(cudaEvent_t Event, Stream &S);
  void wait(Stream &S, cudaEvent_t Event);

  /// The host has seen these end.
  void await(const Position &Reached);
  void await(cudaEvent_t Event);
  void awaitDevice();
  /// The host may have waited for that, or for all the work there is.
  void assume(const Clock &Reached) { Host.join(Reached); }
  void assumeAll() { Host.join(All); }
  /// Puts a gate into every stream, until the host waits for a device.
  void blind() { IsBlind = true; }

  const Clock &host() const { return Host; }
  /// Whether the program has had a stream that runs beside \p S.
  bool hasRival(const Stream &S) const;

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
  /// A line is free once nothing refers to its stream.
  std::vector<std::weak_ptr<Stream>> Lines;
  /// All work and what the host has waited for; all gates and those now open.
  Clock All, Host, Gates, Passed;
  bool IsBlind = false;
  uint64_t NumStreams = 0;
  uint64_t NumNonBlocking = 0;
};

} // namespace cucheck::order

#endif
