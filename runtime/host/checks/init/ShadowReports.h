// Explains the faults that the init and race checks of kernels record.

#ifndef CUCHECK_HOST_CHECKS_INIT_SHADOWREPORTS_H
#define CUCHECK_HOST_CHECKS_INIT_SHADOWREPORTS_H

#include "report/Report.h"

namespace cucheck {

/// Needs the state lock.
Report explainShadowFault(const abi::Fault &Found);

} // namespace cucheck

#endif
