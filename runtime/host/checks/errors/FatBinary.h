// Reads which GPUs a program has code for.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_FATBINARY_H
#define CUCHECK_HOST_CHECKS_ERRORS_FATBINARY_H

#include <set>

namespace cucheck {

/// The architectures, 90 for sm_90, that the kernel was built for. Empty if
/// that cannot be found out.
std::set<unsigned> builtArchitectures(const void *Stub);

} // namespace cucheck

#endif
