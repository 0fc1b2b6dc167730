// A block of memory, on the host or on a device, and its history.

#ifndef CUCHECK_HOST_CORE_MEMORY_ALLOCATION_H
#define CUCHECK_HOST_CORE_MEMORY_ALLOCATION_H

#include "cucheck/abi/Device.h"
#include "report/Place.h"

#include <atomic>
#include <memory>

namespace cucheck {

enum class Memory : uint8_t {
  Device,
  /// Another process's, opened by its IPC handle.
  Imported,
  /// For these two, the address is only a handle.
  Array,
  MipmappedArray,
  /// A __device__ or __constant__ variable.
  Symbol,
  Managed,
  Pinned,
  Registered,
  Heap,
  Stack,
  Global,
  /// Host memory of unknown extent.
  OtherHost,
};

enum class Life : uint8_t {
  Live,
  /// Freed, and held back, so that the address is still its own.
  Quarantined,
  /// Freed in stream order. The address may have been reused, but kernels find
  /// it freed until that is known.
  Returned,
  /// Freed, and the address may be another's by now.
  Released,
};

/// A moment at which one side took a buffer to hold elements of some type.
struct TypedUse {
  Place At;
  ElementType Type;
  /// The pointer, and the kernel if it was one, as the source names them.
  const char *Name = "";
  const void *Kernel = nullptr;
  size_t Offset = 0;
  uint64_t Epoch = 0;
};

/// How a buffer has been used, for the warnings about legal mistakes.
struct Usage {
  /// An upload that no kernel has seen yet, and the last kernel to write.
  TypedUse Upload;
  TypedUse Output;
  /// A download of only the first PartialBytes.
  TypedUse Partial;
  size_t PartialBytes = 0;
  bool RestWasRead = false;
  /// The only write so far, if its size may have been a count, and the launch
  /// that then had a thread read each element.
  TypedUse ShortWrite;
  Place ShortWriteReader;
  bool WasWritten = false;
  /// The size of that download may have been a count.
  bool PartialMayBeCount = false;
  uint8_t TailTrackedLaunches = 0;
  /// An index into abi::Mailbox::TailWritten, or -1.
  int TailFlag = -1;
};

/// What was recorded in a Usage in an earlier epoch may no longer hold.
inline std::atomic<uint64_t> UsageEpoch{1};
/// After code that the runtime cannot follow may have read or written any
/// buffer.
inline void forgetUsage() { ++UsageEpoch; }

class SliceSet;

struct Allocation {
  uintptr_t Base = 0;
  /// What the program asked for.
  size_t Size = 0;
  Memory Kind = Memory::Device;
  Life State = Life::Live;
  /// No other allocation lies in the bytes up to the next multiple of 256, so a
  /// pointer to its end still finds it.
  bool OwnsTail = false;
  /// From a stream-ordered allocator, or a graph's allocation node.
  bool IsPooled = false;
  /// One record for all the allocations that a graph makes at these addresses.
  bool IsInGraph = false;
  /// A range from cuMemAddressReserve, which may be mapped only in part.
  bool IsReservation = false;
  /// Unchecked code allocated it, and it is known only from the driver.
  bool Foreign = false;
  /// Its extent is uncertain, as for a registered part of a buffer, so an
  /// access that runs past it is not reported.
  bool Open = false;
  /// A texture or another process can use it unseen.
  bool IsShared = false;
  /// It is a Slice: a part of another allocation, and in no map or table.
  bool IsSlice = false;
  /// It is a framework's Buffer, and not in the registry.
  bool IsBuffer = false;
  /// An allocator has returned all of it, so a pointer to its start is not held
  /// to a smaller slice there.
  bool IsHandedOutWhole = false;
  /// A kernel has been given the pool itself, so the table has no bounds for
  /// its slices.
  bool IsUsedWhole = false;
  /// Its pages have a shadow for the init check.
  bool HasShadow = false;
  /// Its record in the DeviceTable, or 0.
  uint32_t TableIndex = 0;
  /// What the padding costs.
  uint32_t PaddingBytes = 0;
  /// The driver's ids of the buffer and of its context.
  uint64_t BufferId = 0;
  uint64_t ContextId = 0;
  const char *Name = "";
  ElementType Element;
  Place Allocated;
  Place Freed;
  const abi::HostVariable *Variable = nullptr;
  std::unique_ptr<Usage> Use;
  /// Null unless it serves as a pool.
  std::shared_ptr<SliceSet> Slices;

  uintptr_t end() const { return Base + Size; }
  /// How many bytes from Base on belong to nothing else.
  size_t reach() const {
    return OwnsTail ? (Size | (abi::TableRecord::TailAlignment - 1)) + 1 : Size;
  }
  /// Whether an allocator has cut it from a larger allocation.
  bool isPart() const { return IsSlice || IsBuffer; }
  /// Whether unchecked code has allocated it, and so may use it unseen.
  bool hasUncheckedOwner() const { return Foreign || Allocated.isUnchecked(); }
  bool isFreed() const { return State != Life::Live; }
  bool isGivenBack() const { return State >= Life::Returned; }
  bool isDeviceOnly() const { return Kind <= Memory::Symbol; }
  bool isHostOnly() const { return Kind >= Memory::Heap; }
};

using AllocationRef = std::shared_ptr<Allocation>;

template <typename T = Allocation>
std::shared_ptr<T> makeAllocation(Memory Kind, uintptr_t Base, size_t Size) {
  auto New = std::make_shared<T>();
  New->Kind = Kind;
  New->Base = Base;
  New->Size = Size;
  return New;
}

} // namespace cucheck

#endif
