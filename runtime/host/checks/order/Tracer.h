// Decides which launches record their accesses, and has them do it.

#ifndef CUCHECK_HOST_CHECKS_ORDER_TRACER_H
#define CUCHECK_HOST_CHECKS_ORDER_TRACER_H

#include "checks/order/Races.h"

namespace cucheck::order {

/// For the kernels of one launch, or of one launch of a graph.
class Tracer {
public:
  /// \p HasBranches says that they are in a graph whose nodes can run side by
  /// side.
  Tracer(cudaStream_t Handle, StreamRef In, bool HasBranches = false)
      : Handle(Handle), In(std::move(In)), HasBranches(HasBranches) {}

  /// Gives \p Kernel a trace, if that is worth it and there is room.
  void maybeTrace(Races &All, Operation &Kernel);

  /// The budget and the descriptors of \p Kernel, which has a trace.
  static std::vector<uint64_t> wordsOf(const Operation &Kernel);

  /// For kernels that run without a tracing clone, as in a graph: lists their
  /// traces on the device, where each finds its own by the key of its
  /// arguments.
  void traceByKey(Races &All, const std::vector<OperationRef> &Kernels);

  bool hasTraces() const { return !Traces.empty(); }

  /// These go around the launch. Call them without a lock.
  void begin() const;
  void end() const;

private:
  struct KeySlot {
    /// The address of one of TraceInfo's slots, or 0.
    CUdeviceptr Word;
    TraceRef Entries;
  };

  void traceByKey(Races &All, const TracedKernel &Code,
                  std::vector<uint64_t> Entries);
  void warnInitCheck() const;

  cudaStream_t Handle;
  StreamRef In;
  bool HasBranches;
  std::vector<TraceRef> Traces;
  std::vector<KeySlot> KeySlots;
};

/// Whether launch number \p Count of many is checked. The first \p Always all
/// are.
bool isSampled(uint64_t Count, uint64_t Always);

/// An operation whose call is under way.
struct Submission {
  /// Null if the stream cannot be told.
  StreamRef In;
  /// One, or the copies of a batch, or the nodes of a graph.
  std::vector<OperationRef> Batch;
  std::optional<Tracer> Tracing;
  /// For copies: whether the call waits for the stream, and whether it is
  /// ordered with all the work of two devices.
  bool Waits = false;
  bool JoinsDevices = false;

  void discard() const {
    for (const OperationRef &W : Batch)
      W->IsIgnored = true;
  }
};

/// For work that the check cannot describe. If \p Stream is being captured, its
/// graph may do anything from now on, and the result is true.
bool abandonCapture(cudaStream_t Stream);

} // namespace cucheck::order

#endif
