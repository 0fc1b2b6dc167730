// Reads the strings that a faulting thread copied out.

#ifndef CUCHECK_HOST_CORE_FAULT_FAULTTEXT_H
#define CUCHECK_HOST_CORE_FAULT_FAULTTEXT_H

#include "report/Place.h"

#include <optional>

namespace cucheck {

struct DeviceFrame {
  Location Where;
  std::string Function;
};

struct DeviceVariable {
  const char *Name;
  ElementType Element;
  Location Declared;
};

struct FaultText {
  std::optional<DeviceVariable> Variable;
  /// Innermost first.
  std::vector<DeviceFrame> Frames;
  /// For a block of the device heap.
  Location Allocated;
  Location Freed;

  explicit FaultText(const abi::Fault &F);
};

} // namespace cucheck

#endif
