// Downloads of which no byte has been written. A kernel finds that out, when
// the stream reaches the copy.

#ifndef CUCHECK_HOST_SHADOW_DOWNLOADS_H
#define CUCHECK_HOST_SHADOW_DOWNLOADS_H

#include "api/CopySide.h"
#include "launch/Context.h"

namespace cucheck {

/// Returns the watch that the kernel is to answer in, or -1. Both of these need
/// the state lock.
int watchDownload(const ApiCall &C, const CopySide &From, Context &Current);

/// Reports those that have been answered for.
void reportDownloads();

} // namespace cucheck

#endif
