// Calls that hand memory to another process, a texture or a stream.

#ifndef CUCHECK_HOST_CORE_MEMORY_SHARING_H
#define CUCHECK_HOST_CORE_MEMORY_SHARING_H

#include "core/ApiCall.h"

namespace cucheck {

/// From now on, \p Pointer's buffer can be used without the runtime seeing it.
cudaError_t share(ApiCall &C, const void *Pointer, unsigned Argument,
                  RealCall Real);

/// The memory behind a texture, or null if that is an array.
const void *linearMemoryOf(const cudaResourceDesc *Resource);

/// The length to give cudaStreamAttachMemAsync, which insists on the whole of a
/// managed allocation, padding included.
size_t lengthToAttach(const void *Pointer, size_t Length);

} // namespace cucheck

#endif
