// Follows how each buffer is used, to warn of what is legal but wrong: a host
// and a kernel that disagree on its type, input that is only partly sent, and
// output that is only partly fetched.

#ifndef CUCHECK_HOST_CHECKS_USAGE_USAGE_H
#define CUCHECK_HOST_CHECKS_USAGE_USAGE_H

#include "checks/bounds/CopyChecks.h"
#include "core/launch/LaunchLog.h"

namespace cucheck {

// These three need the state lock.
void noteCopy(const ApiCall &C, const Transfer &T);
void noteLaunch(const Launch &L);

/// An index into Mailbox::TailWritten if it is still worth finding out whether
/// a kernel writes the last byte of \p A, or -1.
int watchTail(Allocation &A, Context &Current);

/// Code that cannot be followed may have read or written any buffer.
void forgetUsage();

/// Gives the verdict on a buffer whose life is over.
void reportUsage(Allocation &A);

} // namespace cucheck

#endif
