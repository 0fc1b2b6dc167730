// Decides which launches record their accesses, and has them do it.

#ifndef CUCHECK_HOST_CHECKS_ORDER_TRACER_H
#define CUCHECK_HOST_CHECKS_ORDER_TRACER_H

#include "checks/order/Races.h"

namespace cucheck::order {

/// For the kernels of one launch, or of one launch of a graph.
class Tracer {
public:
  /// \p IsContested says that other work may run beside them in any case.
  Tracer(cudaStream_t Handle, StreamRef In, bool IsContested = false)
      : Handle(Handle), In(std::move(In)), IsContested(IsContested) {}

  /// Gives \p Kernel a trace, if that is worth it and there is room.
  void consider(Races &All, Work &Kernel);

  /// The budget and the descriptors of \p Kernel, which has a trace.
  static std::vector<uint64_t> wordsOf(const Work &Kernel);

  /// Lets \p Kernels, which have traces and no clone, find those by their keys.
  void arm(Races &All, const std::vector<WorkRef> &Kernels);

  /// These go around the launch. Call them without a lock.
  void begin() const;
  void end() const;

private:
  struct Lane {
    /// On the device.
    CUdeviceptr Word;
    TraceRef Entries;
  };

  void arm(Races &All, const TracedKernel &Code, std::vector<uint64_t> Entries);
  void spareSuspects() const;

  cudaStream_t Handle;
  StreamRef In;
  bool IsContested;
  std::vector<TraceRef> Traces;
  std::vector<Lane> Lanes;
};

/// Whether the \p Count th of many like launches is among those looked at.
bool isSampled(uint64_t Count, uint64_t Always);

/// An operation whose call is under way.
struct Submission {
  /// Null if the stream cannot be told.
  StreamRef In;
  /// One, or the copies of a batch, or the nodes of a graph.
  std::vector<WorkRef> Batch;
  std::optional<Tracer> Tracing;
  /// For copies: whether the call waits for the stream, and whether it is
  /// ordered with all the work of two devices.
  bool Waits = false;
  bool JoinsDevices = false;

  void discard() const {
    for (const WorkRef &W : Batch)
      W->IsExcused = true;
  }
};

/// For work that the check cannot describe. If \p Stream is being captured, its
/// graph may do anything from now on, and the result is true.
bool abandonCapture(cudaStream_t Stream);

} // namespace cucheck::order

#endif
