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

} // namespace cucheck::order

#endif
