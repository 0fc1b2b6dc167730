// What is legal but wrong in a single copy or memset.

#ifndef CUCHECK_HOST_CHECKS_USAGE_COPYWARNINGS_H
#define CUCHECK_HOST_CHECKS_USAGE_COPYWARNINGS_H

#include "core/copy/CopySide.h"

namespace cucheck {

/// Needs the state lock.
void warnAboutCopy(const ApiCall &C, const Transfer &T);

/// Whether reading one type as the other gives nonsense. Programs commonly view
/// any data as bytes, vectors or unsigned integers, and one integer type as
/// another, so those never disagree.
bool disagree(const ElementType &One, const ElementType &Other);

/// Whether the size is the number of elements in the whole of each buffer, and
/// nothing in the source says that it is in bytes. That alone proves nothing:
/// a quarter of a buffer of floats is such a size too.
bool mayBeCount(const ApiCall &C, const Transfer &T);

/// The report on a call \p At, whose size is \p Count, once that is evident.
Report sizeIsCount(const Place &At, size_t Count, const ElementType &Element,
                   const Allocation &Buffer);

} // namespace cucheck

#endif
