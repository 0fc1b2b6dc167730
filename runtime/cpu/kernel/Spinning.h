// Watches a block that spins on memory. Starts the blocks that it may be
// waiting for, and detects that it will spin for ever.

#ifndef CUCHECK_CPU_KERNEL_SPINNING_H
#define CUCHECK_CPU_KERNEL_SPINNING_H

#include "kernel/Launch.h"

#include <set>

namespace cucheck::cpu {

inline uint64_t mix(uint64_t Hash, uint64_t Word) {
  Hash = (Hash ^ Word) * 0x9e3779b97f4a7c15;
  return Hash ^ Hash >> 32;
}

/// Spins for a short time, and sleeps for a longer one.
void pauseFor(Clock::duration Time);

class SpinWatch {
public:
  explicit SpinWatch(Grid &Owner) : Owner(Owner) {}
  ~SpinWatch() { setStalled(false); }
  SpinWatch(const SpinWatch &) = delete;
  SpinWatch &operator=(const SpinWatch &) = delete;

  /// Whether it is time to call isStuck. Ask after each round in which a
  /// thread's poll read the same value twice.
  bool wantsSample();
  /// \p State is a hash of all the block's threads. A block is stalled if its
  /// state has occurred before. Returns true once all running blocks have been
  /// stalled for deadlock_seconds.
  bool isStuck(uint64_t State, bool HostMayEndIt);

private:
  void setStalled(bool Now);

  Grid &Owner;
  unsigned NumRounds = 0;
  Clock::time_point LastSample = Clock::now();
  Clock::time_point LastHope = LastSample;
  std::set<uint64_t> States;
  bool IsStalled = false;
};

} // namespace cucheck::cpu

#endif
