// What the device pass has published about a kernel's accesses.

#ifndef CUCHECK_HOST_CHECKS_ORDER_TRACEDKERNEL_H
#define CUCHECK_HOST_CHECKS_ORDER_TRACEDKERNEL_H

#include "core/launch/Kernels.h"
#include "cucheck/abi/Order.h"

namespace cucheck::order {

using abi::order::Mode;

struct AccessGroup : abi::order::AccessGroup {
  const char *Name = "";
  /// Of a variable, if the driver knows it.
  CUdeviceptr Address = 0;
  size_t Size = 0;
  bool IsManaged = false;
};

struct TracedKernel {
  /// Where the abi::order::TraceInfo is.
  CUdeviceptr Info = 0;
  uint32_t Flags = 0;
  Clone Tracing;
  std::vector<AccessGroup> AccessGroups;
  std::vector<abi::order::KeyPart> Key;
  /// Empty where the line is not the user's.
  std::vector<Location> Sites;

  bool has(uint32_t Flag) const { return Flags & Flag; }
  uint64_t keyOf(const LaunchRequest &Request) const;
};

/// Null if the kernel was not checked for races. Call it without a lock.
std::shared_ptr<const TracedKernel>
findTracedKernel(const std::shared_ptr<const Kernel> &Code);

} // namespace cucheck::order

#endif
