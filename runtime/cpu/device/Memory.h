// The allocations that the device knows.

#ifndef CUCHECK_CPU_DEVICE_MEMORY_H
#define CUCHECK_CPU_DEVICE_MEMORY_H

#include "device/Arena.h"
#include "device/Ranges.h"

namespace cucheck::cpu {

enum class MemoryKind {
  Device,
  Variable,
  Constant,
  /// What kernels' malloc draws on. The host cannot name it.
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
  /// Never the same for two allocations.
  uint64_t Id = 0;
  /// The bytes that it takes up.
  uint64_t Footprint = 0;
  /// Null unless it is from the stream-ordered allocator.
  std::shared_ptr<MemoryPool> From = nullptr;
  bool IsInGraph = false;

  bool isDeviceOnly() const { return Kind < MemoryKind::Managed; }
  bool holds(uint64_t Address, uint64_t Bytes) const {
    return Address - Base <= Size && Bytes <= Size - (Address - Base);
  }
};

/// The memory stays in place until the last of these is gone.
using AllocationRef = std::shared_ptr<Allocation>;

class Memory {
public:
  /// Returns null if there is no room.
  AllocationRef allocate(MemoryKind Kind, uint64_t Size, unsigned Flags = 0,
                         uint64_t Alignment = 1);
  /// The program has no claim to a graph's allocation until a launch.
  AllocationRef allocateFrom(std::shared_ptr<MemoryPool> From, MemoryKind Kind,
                             uint64_t Size, bool IsInGraph);
  /// Makes \p Old, which was retired, a new allocation at the same address.
  void renew(const AllocationRef &Old, uint64_t Size);
  void registerHost(uint64_t Address, uint64_t Size, unsigned Flags);
  /// Gives up the program's claim to what starts at \p Address.
  AllocationRef retire(uint64_t Address,
                       const std::function<bool(const Allocation &)> &Suits,
                       cudaError_t Otherwise = cudaErrorInvalidValue);
  /// For a launch of a graph's allocation node, or its free node.
  void setClaim(const AllocationRef &Block, bool IsClaimed);
  /// The graph's allocation that starts at \p Address, or null.
  AllocationRef findInGraph(uint64_t Address);
  void retireAll();

  /// The allocation that \p Address lies in, if the host may name it.
  std::optional<Allocation> find(uint64_t Address);
  /// The same, but not what is being freed or awaits its graph's launch.
  std::optional<Allocation> findClaimed(uint64_t Address);
  /// The whole pages of the registered memory that has \p Address's page.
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
