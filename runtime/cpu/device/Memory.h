// The device's allocations. One is claimed while the program may use and free
// it. A free retires it, but its memory stays until queued work has let go of
// it.

#ifndef CUCHECK_CPU_DEVICE_MEMORY_H
#define CUCHECK_CPU_DEVICE_MEMORY_H

#include "device/Arena.h"
#include "device/Ranges.h"

namespace cucheck::cpu {

enum class MemoryKind {
  Device,
  Variable,
  Constant,
  /// The memory that malloc in a kernel uses. Host calls cannot refer to it.
  Heap,
  Managed,
  Pinned,
  Registered,
};

struct MemoryPool;

struct Allocation {
  uint64_t Base = 0;
  uint64_t Size = 0;
  MemoryKind Kind = MemoryKind::Device;
  unsigned Flags = 0;
  /// Unique, even among allocations at one address.
  uint64_t Id = 0;
  /// The size, rounded up to the granularity.
  uint64_t Footprint = 0;
  /// Null unless it is from the stream-ordered allocator.
  std::shared_ptr<MemoryPool> From = nullptr;
  bool IsInGraph = false;

  bool isDeviceOnly() const { return Kind < MemoryKind::Managed; }
  bool holds(uint64_t Address, uint64_t Bytes) const {
    return abi::holds(Base, Size, Address, Bytes);
  }
};

/// The memory stays mapped until the last reference is gone.
using AllocationRef = std::shared_ptr<Allocation>;

class Memory {
public:
  /// Returns null if there is no room.
  AllocationRef allocate(MemoryKind Kind, uint64_t Size, unsigned Flags = 0,
                         uint64_t Alignment = 1);
  /// Allocates from a pool. A graph's allocation is not claimed until a launch.
  AllocationRef allocateFrom(std::shared_ptr<MemoryPool> From, MemoryKind Kind,
                             uint64_t Size, bool IsInGraph);
  /// Makes \p Old, which was retired, a new allocation at the same address.
  void renew(const AllocationRef &Old, uint64_t Size);
  void registerHost(uint64_t Address, uint64_t Size, unsigned Flags);
  /// Ends the claim on the allocation that starts at \p Address. Throws
  /// \p Otherwise if there is none, or if \p Suits rejects it.
  AllocationRef retire(uint64_t Address,
                       FunctionRef<bool(const Allocation &)> Suits,
                       cudaError_t Otherwise = cudaErrorInvalidValue);
  /// Called when a graph's allocation node or free node is launched.
  void setClaim(const AllocationRef &Block, bool IsClaimed);
  /// The graph's allocation that starts at \p Address, or null.
  AllocationRef findInGraph(uint64_t Address);
  void retireAll();

  /// The allocation that \p Address lies in, other than the kernels' heap.
  std::optional<Allocation> find(uint64_t Address);
  /// The same, but leaves out a pool's blocks that are not claimed.
  std::optional<Allocation> findClaimed(uint64_t Address);
  /// The registered memory on \p Address's page, widened to whole pages.
  std::optional<Allocation> findRegisteredPages(uint64_t Address);

  uint64_t totalBytes() const;
  uint64_t freeBytes() const { return totalBytes() - DeviceBytes; }

private:
  Ranges &rangesFor(MemoryKind Kind);
  AllocationRef enter(Allocation New);
  void destroy(Allocation *Old);

  std::mutex Mutex;
  Ranges ForConstants{arena().Base + Arena::Granule,
                      ConstantWindowBytes - Arena::Granule};
  Ranges ForDevice{arena().Base + ConstantWindowBytes,
                   Arena::DeviceBytes - ConstantWindowBytes};
  Ranges ForHost{arena().Base + Arena::HostStart, Arena::HostBytes};
  std::map<uint64_t, Allocation *> All;
  std::map<uint64_t, AllocationRef> Claimed;
  std::map<uint64_t, std::weak_ptr<Allocation>> InGraphs;
  std::atomic<uint64_t> DeviceBytes{0};
  uint64_t LastId = 0;
};

inline Memory &memory() { return singleton<Memory>(); }

} // namespace cucheck::cpu

#endif
