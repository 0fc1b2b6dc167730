// What host code does with unwritten bytes. A value's shadow has a bit set for
// each of its bits that is unwritten. A Frame is the frame pointer of the hook,
// and a Site is null in a library's code.

#ifndef CUCHECK_HOST_CHECKS_INIT_HOSTUSES_H
#define CUCHECK_HOST_CHECKS_INIT_HOSTUSES_H

#include "cucheck/abi/Calls.h"

#include <cstddef>

namespace cucheck {

/// These follow the access, of at most 8 bytes. The first returns the shadow.
uint64_t recordHostLoad(uintptr_t Address, size_t Size);
void recordHostStore(uintptr_t Address, size_t Size, uint64_t Shadow);

/// Follows a memcpy, or a memset if \p From is 0.
void recordHostCopy(uintptr_t To, uintptr_t From, size_t Size);

/// An argument or a result, of 2, 4 or 8 bytes, has no address. It is unwritten
/// if it holds the pattern, and the last such value that the thread passed was.
void recordPassedValue(uint64_t Bits, size_t Size, uint64_t Shadow);
uint64_t shadowOfReceivedValue(uint64_t Bits, size_t Size);

/// A large struct that is passed by value is copied between the two calls.
/// \p Number is that of the argument.
void recordPassedStruct(size_t Number, uintptr_t Address);
void recordReceivedStruct(size_t Number, uintptr_t Address, size_t Size);

void reportHostUse(uint64_t Shadow, abi::Site *Site, const void *Frame);

/// Before bytes are written to a file, and before memcmp.
void checkHostOutput(uintptr_t Address, size_t Size, abi::Site *Site,
                     const void *Frame);
void checkHostComparison(uintptr_t One, uintptr_t Other, size_t Size,
                         abi::Site *Site, const void *Frame);

} // namespace cucheck

#endif
