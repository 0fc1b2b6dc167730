// The address space that kernels see; abi/Cpu.h has the scheme.

#ifndef CUCHECK_CPU_DEVICE_ARENA_H
#define CUCHECK_CPU_DEVICE_ARENA_H

#include "Support.h"

namespace cucheck::cpu {

class Arena {
public:
  static constexpr uint64_t Granule = uint64_t{1} << GranuleShift;

  // The regions, as offsets from Base.
  static constexpr uint64_t DeviceBytes = UsableBit / 4;
  static constexpr uint64_t HostStart = UsableBit + DeviceBytes;
  static constexpr uint64_t HostBytes = UsableBit / 4;
  static constexpr uint64_t WorkersStart = HostStart + HostBytes;
  static constexpr uint64_t WorkersBytes = UsableBit / 2;

  Arena();

  uint64_t Base;
  uint8_t *Present;

  bool contains(uint64_t Address) const {
    return Address - Base < 2 * UsableBit;
  }
  /// Whether all of these bytes are in granules that are mapped (present).
  bool isPresent(uint64_t Address, uint64_t Size) const;
  /// The address at which this process can really read and write \p Address.
  char *usable(uint64_t Address) const {
    return pointerTo(contains(Address) ? Address | UsableBit : Address);
  }

  /// Makes the granules of a range present. They are reference-counted, and
  /// stay so until each retain has had its release. The caller must serialise
  /// both.
  bool retain(uint64_t Address, uint64_t Size);
  void release(uint64_t Address, uint64_t Size);

  /// Like memset with 0, but returns large parts of device memory to the
  /// system.
  void zero(uint64_t Address, uint64_t Size) const;

private:
  bool isDevice(uint64_t Address) const { return Address - Base < DeviceBytes; }

  uint32_t *Users;
};

inline Arena &arena() { return singleton<Arena>(); }

} // namespace cucheck::cpu

#endif
