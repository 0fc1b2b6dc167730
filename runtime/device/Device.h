// Shared by the parts of the device runtime. The plugin links this code into
// each device module and gives it internal linkage.

#ifndef CUCHECK_DEVICE_DEVICE_H
#define CUCHECK_DEVICE_DEVICE_H

#include "cucheck/abi/Abi.h"
#include "cucheck/abi/Holds.h"

#define CUCHECK_INLINE __attribute__((device, always_inline)) inline
#define CUCHECK_OUTLINE __attribute__((device, noinline))

/// Null until the host runtime has stored the state's address in this module.
extern "C" __attribute__((device)) cucheck::abi::DeviceState *__cucheck_state;

namespace cucheck::device {

using namespace abi;

using Access = volatile Query;

/// Tells the compiler that \p Pointer is in global memory.
template <typename T> CUCHECK_INLINE T *global(T *Pointer) {
  __builtin_assume(__nvvm_isspacep_global((const void *)Pointer));
  return Pointer;
}

template <typename T> CUCHECK_INLINE T loadFresh(const T &Value) {
  return *static_cast<const volatile T *>(&Value);
}

template <typename T> CUCHECK_INLINE void storeNow(T &Target, T Value) {
  *static_cast<volatile T *>(&Target) = Value;
}

} // namespace cucheck::device

#endif
