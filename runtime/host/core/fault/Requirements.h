// The report of a kernel that did not meet a requirement. Its words come from
// the plugin's check, by way of the fault's strings.

#ifndef CUCHECK_HOST_CORE_FAULT_REQUIREMENTS_H
#define CUCHECK_HOST_CORE_FAULT_REQUIREMENTS_H

#include "cucheck/abi/Abi.h"
#include "report/Report.h"

namespace cucheck {

Kind kindOfRequirement(const abi::Fault &Found);
Report explainRequirement(const abi::Fault &Found);

} // namespace cucheck

#endif
