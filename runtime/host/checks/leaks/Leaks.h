// Reports CUDA memory that is still allocated at exit, once for each site.

#ifndef CUCHECK_HOST_CHECKS_LEAKS_LEAKS_H
#define CUCHECK_HOST_CHECKS_LEAKS_LEAKS_H

#include "core/Check.h"

namespace cucheck {

struct LeakCheck : Check {
  static void processEnds();
};

} // namespace cucheck

#endif
