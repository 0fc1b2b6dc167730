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
  /// Those of an array, but the first.
  std::vector<int64_t> InnerDimensions;
};

/// What the source says about an access. A string is empty if it says nothing.
struct AccessSource {
  /// As they are written: the pointer, the array that the index is read from,
  /// and the test that limits the index.
  std::string Pointer, IndexArray, Guard;
  bool IndexIsData = false;
  bool IndexIsFromThread = false;
  /// The test is like `i <= n`.
  bool GuardIncludesLimit = false;
};

struct FaultText {
  std::optional<DeviceVariable> Variable;
  /// Innermost first.
  std::vector<DeviceFrame> Frames;
  /// Several accesses may share the position of the first frame.
  std::vector<AccessSource> Sources;
  /// For a block of the device heap. The init and race checks put their second
  /// access in the place of the free.
  std::vector<DeviceFrame> Allocated, Freed;

  explicit FaultText(const abi::Fault &F);
};

} // namespace cucheck

#endif
