// Explains a kernel's fault.

#ifndef CUCHECK_HOST_CHECKS_BOUNDS_FAULTREPORTS_H
#define CUCHECK_HOST_CHECKS_BOUNDS_FAULTREPORTS_H

#include "report/Report.h"

namespace cucheck {

/// Needs the state lock.
Report explainFault(const abi::Fault &Found);

} // namespace cucheck

#endif
