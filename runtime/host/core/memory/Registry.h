// All CUDA memory that checked code has allocated, and the contexts it is in.

#ifndef CUCHECK_HOST_CORE_MEMORY_REGISTRY_H
#define CUCHECK_HOST_CORE_MEMORY_REGISTRY_H

#include "core/Context.h"
#include "core/memory/AllocationMap.h"
#include "core/memory/Arrays.h"
#include "core/memory/OrderedFrees.h"
#include "core/memory/Quarantine.h"
#include "core/memory/Untracked.h"

#include <mutex>

namespace cucheck {

/// Guards the registry, and all that the runtime knows of kernels and launches.
/// It is never held while the program's own call runs.
inline std::recursive_timed_mutex &stateMutex() {
  static std::recursive_timed_mutex Mutex;
  return Mutex;
}

struct StateLock : std::lock_guard<std::recursive_timed_mutex> {
  StateLock() : lock_guard(stateMutex()) {}
};

/// Keeps the host's map and the devices' tables in step.
class Registry {
public:
  /// Null if the thread has no context yet.
  Context *currentContext();
  Context *findContext(uint64_t Id) const;
  const std::vector<std::unique_ptr<Context>> &contexts() const {
    return Contexts;
  }
  /// Forgets a context that has ended; its memory counts as freed \p At there.
  void dropContext(Context &Ended, const Place &At);

  /// With \p Hidden, kernels cannot look it up.
  void track(const AllocationRef &New, bool Hidden = false);
  /// Gives \p A a new record in the table, for its present state.
  void enter(Allocation &A);
  void forget(Allocation &Old);

  /// Kernels that look \p A up from now on find it freed.
  void markFreed(Allocation &A, const Place &At);
  /// For memory that goes back to a pool. Its record is left as it is.
  void markReturned(Allocation &A, const Place &At);
  /// Call it before the driver gets the memory back.
  void markReleased(const AllocationRef &A);

  /// Undoes the above, for a free that has failed.
  void revive(Allocation &A);

  /// The record for \p Address, which unchecked code may have made stale.
  const AllocationRef &find(uintptr_t Address) const {
    return Map.find(Address);
  }
  std::vector<AllocationRef> overlapping(const Allocation &A) const {
    return Map.overlapping(A.Base, A.reach());
  }
  /// Like find, but only if the driver agrees.
  AllocationRef findConfirmed(uintptr_t Address);
  /// Forgets \p A, and returns false, if it is stale.
  bool confirm(Allocation &A);

  /// Brings the table of \p Target up to date, for a kernel that may use it.
  void publish(Context &Target);
  void publishEverywhere();
  /// The same, if a checked kernel may run without the runtime seeing its
  /// launch: because it is exposed, or is in a graph.
  void publishForUnseenLaunches();
  void recordCapturedKernel() { HasCapturedKernels = true; }
  /// The kernels that come after this point in \p Stream find \p A as it is
  /// now. Its record must be pinned.
  void publishInOrder(const Allocation &A, Context &Current, CUstream Stream);
  DeviceTable &table() { return Table; }
  bool isPublished(const Allocation &A) const {
    return A.TableIndex && Table.isPublished(A.TableIndex);
  }

  /// Whether the memory budget has room for \p Cost more bytes of padding.
  bool canAffordPadding(size_t Cost) const;

  std::vector<AllocationRef> all() const { return Map.all(); }
  size_t size() const { return Map.size(); }

  Quarantine Held;
  OrderedFrees PoolFrees;
  UntrackedRecords Untracked;
  ArrayRecords Arrays;
  /// The ends of address reservations that were in use with nothing behind
  /// them.
  std::set<uintptr_t> LoneEnds;
  /// Every allocation that has slices, and some that are gone.
  std::set<std::weak_ptr<Allocation>, std::owner_less<>> Pools;

private:
  void withdraw(Allocation &A);

  AllocationMap Map;
  DeviceTable Table;
  std::vector<std::unique_ptr<Context>> Contexts;
  /// The released allocations that are still remembered, oldest first.
  std::deque<AllocationRef> Tombstones;
  size_t HeldBytes = 0;
  size_t PaddingBytes = 0;
  uintptr_t LastConfirmed = 0;
  bool HasCapturedKernels = false;
};

/// False if no record can hold \p Address. It needs no lock.
bool mayBeTracked(uintptr_t Address);

inline Registry &registry() { return singleton<Registry>(); }
inline Quarantine &quarantine() { return registry().Held; }
inline OrderedFrees &orderedFrees() { return registry().PoolFrees; }
inline UntrackedRecords &untrackedRecords() { return registry().Untracked; }

} // namespace cucheck

#endif
