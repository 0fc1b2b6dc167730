// The memory of one running block: its shared memory, its parameters and a
// stack for each thread. It is reused, and committed only as it is touched.

#ifndef CUCHECK_CPU_KERNEL_WORKSPACE_H
#define CUCHECK_CPU_KERNEL_WORKSPACE_H

#include "Support.h"

namespace cucheck::cpu {

class Workspace {
public:
  static constexpr uint64_t StackBytes = 1 << 20;
  /// The end of a stack, kept for the calls that kernels make to the host.
  static constexpr uint64_t StackReserve = 256 << 10;

  /// Waits if all workspaces are in use.
  Workspace();
  ~Workspace();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;

  /// Whether a workspace is free, beyond those kept for other launches.
  static bool hasSpare();
  static unsigned numInUse();

  unsigned index() const { return Index; }
  uint64_t sharedWindow() const { return Start; }
  /// The parameters are at its start.
  uint64_t localWindow() const { return Start + 2 * SharedWindowBytes; }
  uint64_t stackTop(unsigned Number) const {
    // The odd distance spreads the stacks over the caches' sets.
    constexpr uint64_t Distance = StackBytes + 4096 + 320;
    constexpr uint64_t RoomForOverflow = 128 << 20;
    return localWindow() + RoomForOverflow + Number * Distance;
  }

private:
  unsigned Index;
  uint64_t Start;
};

} // namespace cucheck::cpu

#endif
