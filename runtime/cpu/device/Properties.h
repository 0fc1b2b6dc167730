// The device's properties and attributes. Its limits are those of compute
// capability 8.0.

#ifndef CUCHECK_CPU_DEVICE_PROPERTIES_H
#define CUCHECK_CPU_DEVICE_PROPERTIES_H

#include "Support.h"

namespace cucheck::cpu {

constexpr int ComputeCapability = 80;
constexpr uint32_t WarpSize = 32;
constexpr uint32_t MaxBlockThreads = 1024;
constexpr uint32_t MaxBlockDepth = 64;
constexpr uint32_t MaxGridWidth = 0x7fffffff;
constexpr uint32_t MaxGridHeight = 65535;
constexpr uint32_t MaxSharedBytes = 163 << 10;
constexpr uint32_t MaxLocalBytes = 512 << 10;
constexpr uint32_t MaxPitch = 0x7fffffff;
constexpr uint32_t PitchAlignment = 512;
constexpr int GreatestPriority = -5;

const cudaDeviceProp &properties();

/// \p Which is a cudaDeviceAttr or a CUdevice_attribute: same values.
int deviceAttribute(int Which);

} // namespace cucheck::cpu

#endif
