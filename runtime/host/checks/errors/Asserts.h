// The assert that has stopped a kernel.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_ASSERTS_H
#define CUCHECK_HOST_CHECKS_ERRORS_ASSERTS_H

#include "report/Place.h"

#include <optional>

namespace cucheck {

struct FailedAssert {
  Location Where;
  /// "block (0,0,0), thread (3,0,0)"
  std::string Thread;
};

/// Nothing if the assert was in code that is not checked.
std::optional<FailedAssert> findFailedAssert();

} // namespace cucheck

#endif
