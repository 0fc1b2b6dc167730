// Explains a kernel's access outside an object whose bounds are known.

#ifndef CUCHECK_HOST_CHECKS_BOUNDS_OVERRUNREPORTS_H
#define CUCHECK_HOST_CHECKS_BOUNDS_OVERRUNREPORTS_H

#include "core/fault/FaultScene.h"

namespace cucheck {

Report explainOverrun(const FaultScene &S);

} // namespace cucheck

#endif
