// Kernels: what the device pass has published about each, and a call to run
// one.

#ifndef CUCHECK_HOST_CORE_LAUNCH_KERNELS_H
#define CUCHECK_HOST_CORE_LAUNCH_KERNELS_H

#include "core/ApiCall.h"
#include "core/Driver.h"
#include "core/launch/Assumptions.h"
#include "core/launch/LaunchProof.h"
#include "cucheck/abi/Kernels.h"

#include <any>
#include <cstring>
#include <map>
#include <memory>
#include <span>

namespace cucheck {

/// The threads of a block, or the blocks of a grid.
inline uint64_t volume(const dim3 &Size) {
  return uint64_t{Size.x} * Size.y * Size.z;
}

/// One description for all of CUDA's forms of launch.
struct LaunchRequest {
  /// For code that the program has loaded itself, a CUfunction or a CUkernel.
  const void *Stub;
  dim3 Grid;
  dim3 Block;
  void **Arguments;
  size_t SharedBytes;
  cudaStream_t Stream;
  bool IsCooperative = false;
  /// The call only gives a graph's node its parameters.
  bool IsNode = false;
  std::span<const cudaLaunchAttribute> Attributes = {};
  /// The driver API's other way to pass the arguments, in one buffer.
  void **Extra = nullptr;
  /// The grid and the block as the program gave them, if __block_size__ makes
  /// them differ from those that the kernel sees.
  std::optional<std::pair<dim3, dim3>> Given = std::nullopt;

  static LaunchRequest from(const cudaLaunchConfig_t *Config, const void *Stub,
                            void **Arguments);
  static LaunchRequest from(const CUlaunchConfig *Config, const void *Stub,
                            void **Arguments);
  LaunchRequest with(void **Buffer) {
    Extra = Buffer;
    return *this;
  }
};

struct KernelSlot {
  uint32_t Parameter;
  uint32_t Offset;
  /// abi::KernelSlot's flags.
  uint32_t Flags;
  const char *Name;
  ElementType Element;
};

/// The pointer at byte \p Offset of one of a launch's parameters.
inline uintptr_t pointerAt(void *const *Values, uint32_t Parameter,
                           uint32_t Offset) {
  uintptr_t Value = 0;
  std::memcpy(&Value, static_cast<char *>(Values[Parameter]) + Offset,
              sizeof(Value));
  return Value;
}

/// A copy of a kernel that takes bounds as parameters.
struct Clone {
  CUfunction Function = nullptr;
  /// 0 if there is no such clone.
  int MaxThreads = 0;
  /// It keeps the state of its checks in shared memory.
  bool HasMoreShared = false;
};

/// A variable that describes a kernel. It is empty if there is none.
struct KernelRecord {
  CUdeviceptr Address = 0;
  std::string Bytes;
};

/// Where a parameter lies in the buffer that holds them all.
struct ParameterPlace {
  size_t Offset = 0, Size = 0;
};

class Context;

/// A kernel as loaded into one context.
struct Kernel {
  CUfunction Entry = nullptr;
  CUmodule Module = nullptr;
  /// It is not linked into the program, and so its handle serves as its stub.
  bool IsLoadedByProgram = false;
  Clone General;
  Clone Fast;
  /// The fast clone of a kernel that waits, with as few registers as the
  /// kernel.
  Clone Resident;
  /// Records its accesses, for the race check.
  Clone Tracing;
  /// As in device code.
  std::string Name;
  bool IsChecked = false;
  abi::KernelInfo Info{};
  abi::AccessCounts Accesses{};
  std::vector<KernelSlot> Slots;
  /// These change under the state lock.
  mutable LaunchProof Proof;
  mutable LaunchAssumptions Assumptions;
  mutable std::map<const abi::Site *, unsigned> TailTrackedLaunches;
  mutable bool WasProved = false;
  mutable bool WasCounted = false;
  /// The program may count on all blocks of a grid running at once.
  mutable bool WasSizedByOccupancy = false;
  /// What the clones' attributes were last set to.
  mutable std::map<CUfunction_attribute, int> CloneAttributes;
  /// What the race check has read about it.
  mutable std::any RaceInfo;
  mutable std::optional<std::string> Writes;

  bool has(uint32_t Flag) const { return Info.Flags & Flag; }
  /// Those that exist.
  std::vector<CUfunction> clones() const;
  /// The one whose name is the kernel's plus \p Suffix. Nothing if reading
  /// fails.
  std::optional<KernelRecord> readRecord(const char *Suffix,
                                         const Context &Current) const;
  /// Nothing if the driver cannot say.
  std::optional<std::vector<ParameterPlace>> parameterPlaces() const;
};

/// What findKernel does the first time, for the function \p Entry.
std::shared_ptr<Kernel> loadKernel(const void *Stub, CUfunction Entry,
                                   Context &Current);

/// Loads the kernel and all its clones into the current context, and binds its
/// module. Null if it cannot run there. Call it without the state lock.
std::shared_ptr<const Kernel> findKernel(const ApiCall &C, const void *Stub);

/// For a CUfunction or a CUkernel: finds out, once, whether cucheck has
/// compiled it. That needs none of the runtime's memory on the device. Null if
/// the handle is bad.
std::shared_ptr<const Kernel> identifyKernel(const void *Handle);

/// After \p Module, or without one any code that the program has loaded, has
/// gone. The handles may come back for other code. Needs the state lock.
void forgetLoadedKernels(CUmodule Module = nullptr);

/// Adds a launch to the counts of `cucheck run`. Needs the state lock.
void countLaunch(const void *Stub, const Kernel &Code, bool IsChecked);

/// Updates the device's table if there are exposed kernels, which unchecked
/// code may launch at any time. With a call \p C, whose cudart can load them,
/// it also binds their modules.
void prepareExposedKernels(const ApiCall *C = nullptr);

/// Before a clone is launched, finds the attributes that were set through the
/// driver or by unchecked code. Needs the state lock.
void catchUpWithAttributes(const Kernel &Code, size_t SharedBytes);

} // namespace cucheck

#endif
