// The checks that Checks.def lists.

#ifndef CUCHECK_DEVICE_CHECKS_CHECKS_H
#define CUCHECK_DEVICE_CHECKS_CHECKS_H

#include "llvm/ADT/StringRef.h"

namespace cucheck {

class CheckList;

#define CUCHECK_DEVICE_CHECK(Name, Pass, Group)                                \
  void add##Name##Check(CheckList &);
#include "device/checks/Checks.def"

struct CheckInfo {
  llvm::StringRef Pass, Group;
  void (*Add)(CheckList &);
};

inline constexpr CheckInfo DeviceChecks[] = {
#define CUCHECK_DEVICE_CHECK(Name, Pass, Group) {Pass, Group, add##Name##Check},
#include "device/checks/Checks.def"
};

} // namespace cucheck

#endif
