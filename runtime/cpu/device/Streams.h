// Streams, events and graphs: what decides which jobs depend on which.

#ifndef CUCHECK_CPU_DEVICE_STREAMS_H
#define CUCHECK_CPU_DEVICE_STREAMS_H

#include "device/Memory.h"
#include "device/Queue.h"

#include <set>
#include <thread>

namespace cucheck::cpu {

/// What an allocation node makes, or with a size of 0, what a free node frees.
struct NodeMemory {
  AllocationRef Block;
  uint64_t Size = 0;
};

struct Graph {
  struct Node {
    Work What;
    /// The indices of the nodes that it depends on, which are all earlier.
    std::set<size_t> After;
    cudaGraphNode_t Handle;
    std::optional<NodeMemory> Memory;
  };
  std::vector<Node> Nodes;
  /// For an executable graph, its latest launch.
  JobRef Last;

  void listNodes(cudaGraphNode_t *Handles, size_t &Count) const;
};

struct Capture {
  std::shared_ptr<Graph> Recorded;
  cudaGraph_t Handle = nullptr;
  uint64_t Id = 0;
  cudaStreamCaptureMode Mode = cudaStreamCaptureModeGlobal;
  std::thread::id Owner;
  const struct Stream *Origin = nullptr;
  bool IsInvalid = false;
  bool HasEnded = false;
};

/// A point in a stream's work.
struct Position {
  JobRef Last;
  /// During a capture: the capture, and the nodes that the next would depend
  /// on.
  std::shared_ptr<Capture> Capturing;
  std::set<size_t> Frontier;

  bool isCapturing() const { return Capturing && !Capturing->HasEnded; }
};

struct Stream : Position {
  unsigned Flags = cudaStreamDefault;
  int Priority = 0;
  uint64_t Id = 0;
  /// The frontier as an array, which cudaStreamGetCaptureInfo points into.
  std::vector<cudaGraphNode_t> Shown;
};

struct Event : Position {
  unsigned Flags = cudaEventDefault;
};

/// A null stream is the legacy one here.
class Streams {
public:
  Streams();

  Handles<Event, cudaEvent_t, cudaErrorInvalidResourceHandle> Events;
  Handles<Graph, cudaGraph_t, cudaErrorInvalidValue> Graphs;
  Handles<Graph, cudaGraphExec_t, cudaErrorInvalidValue> Executables;

  cudaStream_t create(unsigned Flags, int Priority);
  void destroy(cudaStream_t Handle);
  Stream describe(cudaStream_t Handle);

  /// Returns null if the work was captured.
  JobRef submit(cudaStream_t Handle, Work What);
  /// Adds an allocation node or a free node to a stream's capture.
  void captureMemory(cudaStream_t Handle, Work What, NodeMemory Step);
  /// The graph that \p Handle was captured into, and the node's place in it.
  std::pair<std::shared_ptr<Graph>, size_t> findNode(cudaGraphNode_t Handle);
  void launch(cudaGraphExec_t Executable, cudaStream_t Handle);
  void record(cudaEvent_t Which, cudaStream_t Handle);
  void recordAll(cudaEvent_t Which);
  void waitEvent(cudaStream_t Handle, cudaEvent_t Which);

  /// The job that finishes after all work so far of a stream, an event or the
  /// device. The first two throw if a capture forbids waiting for it.
  JobRef end(cudaStream_t Handle);
  JobRef end(cudaEvent_t Which);
  JobRef endOfAll();

  void beginCapture(cudaStream_t Handle, cudaStreamCaptureMode Mode);
  cudaGraph_t endCapture(cudaStream_t Handle);
  cudaStreamCaptureStatus captureStatus(cudaStream_t Handle) {
    return describeCapture(Handle, nullptr, nullptr, nullptr, nullptr);
  }
  /// The same. During a capture, it also fills in the outputs that are not
  /// null.
  cudaStreamCaptureStatus describeCapture(cudaStream_t Handle, uint64_t *Id,
                                          cudaGraph_t *Into,
                                          const cudaGraphNode_t **Frontier,
                                          size_t *Count);
  /// Called by functions that cannot be captured, such as cudaMalloc. If a
  /// capture's mode forbids them, invalidates that capture and throws.
  void forbidDuringCapture();
  /// The same for a call that waits for every stream, which no mode allows.
  void forbidBesideAnyCapture();
  static cudaStreamCaptureMode &threadCaptureMode();

  void reset();

private:
  Stream &find(cudaStream_t Handle);
  std::shared_ptr<Stream> add(unsigned Flags);
  std::vector<JobRef> predecessors(Stream &S, const JobRef &Also = nullptr);

  std::mutex Mutex;
  Handles<Stream, cudaStream_t, cudaErrorInvalidResourceHandle> Named;
  /// Destroyed streams stay until their work is done.
  std::vector<std::shared_ptr<Stream>> All;
  /// By the number of the capture, which is a part of each node's handle.
  std::map<uint64_t, std::weak_ptr<Graph>> Captured;
  uint64_t LastId = 0;
  std::shared_ptr<Stream> Legacy;
};

inline Streams &streams() { return singleton<Streams>(); }

/// Waits for \p Awaited, and prints what kernels have printed.
void synchronize(const JobRef &Awaited);

} // namespace cucheck::cpu

#endif
