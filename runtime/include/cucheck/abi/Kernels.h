// What a device module tells the host runtime of its kernels. Not for users.
//
// Beside kernel K, which keeps its signature and looks its bounds up, a device
// module holds:
//   K + InfoSuffix   a KernelInfo, its KernelSlots, its proof (see Proof.h),
//                    two strings per slot (the name and the element type),
//                    and then its AccessCounts
//   K + CloneSuffix  the general clone: K with more parameters, a launch number
//                    and then one Bounds (as three integers) per slot
//   K + FastSuffix   the fast clone: the same without the checks that the proof
//                    covers. Where a failed test is sure to be an error, its
//                    slow path does not return, which saves registers.
//   K + ResidentSuffix
//                    for a kernel that waits for other blocks: the fast clone,
//                    held to as few registers as K

#ifndef CUCHECK_ABI_KERNELS_H
#define CUCHECK_ABI_KERNELS_H

#include "cucheck/abi/Calls.h"

namespace cucheck::abi {

constexpr const char *InfoSuffix = "__cucheck_info";
constexpr const char *CloneSuffix = "__cucheck";
constexpr const char *FastSuffix = "__cucheck_fast";
constexpr const char *ResidentSuffix = "__cucheck_resident";
/// A device variable that holds the address of the DeviceState.
constexpr const char *StateSymbol = "__cucheck_state";

struct KernelInfo {
  enum : uint32_t {
    HasClone = 1 << 0,
    /// The kernel loads pointers, so even its clone uses the allocation table.
    UsesTable = 1 << 1,
    HasFastClone = 1 << 2,
    /// The fast clone ends at its first error, so it needs halt_on_error.
    FastCloneStops = 1 << 3,
    UsesHeap = 1 << 4,
    /// It may recurse, so the runtime must raise the stack limit for it.
    HasOpenStack = 1 << 5,
    /// A lean kernel: a large one of CUB's or Thrust's. It has only a fast
    /// clone, which treats any access outside its bounds as an error.
    IsLean = 1 << 6,
    /// It may wait for another block or kernel, which must then be running.
    Waits = 1 << 7,
    /// It is from Triton, whose programmers know of blocks and not of threads.
    /// Only its clones have checks.
    IsGenerated = 1 << 8,
    HasResidentClone = 1 << 9,
  };
  uint32_t Flags;
  uint32_t NumParameters;
  uint32_t NumSlots;
  uint32_t NumNodes;
  uint32_t NumObligations;
  /// With __block_size__, whose launches count clusters; else zeros.
  uint32_t BlockSize[3] = {}, ClusterSize[3] = {};
};

/// Of a kernel and all that it calls.
struct AccessCounts {
  /// Those that are proved safe count as checked.
  uint32_t Checked;
  uint32_t Unchecked;
};

/// A pointer among a kernel's parameters.
struct KernelSlot {
  enum : uint32_t {
    Reads = 1 << 0,
    Writes = 1 << 1,
    /// The kernel computes with the elements, and does not just move them.
    Interprets = 1 << 2,
    /// The fast clone treats any access outside these bounds as an error, so it
    /// may run only if they are certain.
    MustBeCertain = 1 << 3,
    /// It is a parameter by itself, not a member of a struct parameter.
    IsWhole = 1 << 4,
    /// The fast clone can be given TailWatched bounds for it.
    WatchesTail = 1 << 5,
  };
  uint32_t Parameter;
  uint32_t Offset;
  uint32_t Flags;
  uint32_t TypeSize;
  TypeClass Class;
};

} // namespace cucheck::abi

#endif
