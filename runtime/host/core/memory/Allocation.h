// A block of memory, on the host or on a device, and its history.

#ifndef CUCHECK_HOST_CORE_MEMORY_ALLOCATION_H
#define CUCHECK_HOST_CORE_MEMORY_ALLOCATION_H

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
  /// Freed in stream order. The address may be another's by now, but kernels
  /// find it freed until that is known.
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
  uint8_t WatchedLaunches = 0;
  /// An index into abi::Mailbox::TailWritten, or -1.
  int Watch = -1;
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
  /// The bytes up to the next multiple of 256 are no one else's.
  bool OwnsTail = false;
  /// From a stream-ordered allocator, or a graph's allocation node.
  bool IsPooled = false;
  /// It stands for all that a graph allocates at these addresses.
  bool IsInGraph = false;
  /// A range from cuMemAddressReserve, which may be mapped only in part.
  bool IsReservation = false;
  /// Known only from the driver: unchecked code allocated it.
  bool Foreign = false;
  /// It may be used as one array with its neighbour.
  bool Open = false;
  /// A texture or another process can use it unseen.
  bool IsShared = false;
  /// It is a Slice: a part of another allocation, and in no map or table.
  bool IsSlice = false;
  /// A pool has handed out all of it, so its base is no smaller slice's.
  bool IsHandedOutWhole = false;
  /// A kernel may compute pointers into it that are no slice's.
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
