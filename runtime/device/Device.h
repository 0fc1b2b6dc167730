// Shared by the parts of the device runtime. The plugin links this code into
// each device module and gives it internal linkage.

#ifndef CUCHECK_DEVICE_DEVICE_H
#define CUCHECK_DEVICE_DEVICE_H

#include "cucheck/abi/Device.h"
#include "cucheck/abi/Holds.h"

#define CUCHECK_INLINE __attribute__((device, always_inline)) inline
#define CUCHECK_OUTLINE __attribute__((device, noinline))
/// An entry point that the plugin inlines into the kernel.
#define CUCHECK_TEST __attribute__((device))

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

template <typename T> CUCHECK_INLINE T *globalAt(uint64_t Address) {
  return global(reinterpret_cast<T *>(Address));
}

template <typename T> CUCHECK_INLINE T loadFresh(const T &Value) {
  return *static_cast<const volatile T *>(&Value);
}

template <typename T> CUCHECK_INLINE void storeNow(T &Target, T Value) {
  *static_cast<volatile T *>(&Target) = Value;
}

CUCHECK_INLINE uint32_t blockThreads() {
  return __nvvm_read_ptx_sreg_ntid_x() * __nvvm_read_ptx_sreg_ntid_y() *
         __nvvm_read_ptx_sreg_ntid_z();
}

CUCHECK_INLINE uint32_t ownRank() {
  return (__nvvm_read_ptx_sreg_tid_z() * __nvvm_read_ptx_sreg_ntid_y() +
          __nvvm_read_ptx_sreg_tid_y()) *
             __nvvm_read_ptx_sreg_ntid_x() +
         __nvvm_read_ptx_sreg_tid_x();
}

CUCHECK_INLINE uint64_t gridId() {
  uint64_t Grid = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(Grid));
  return Grid;
}

} // namespace cucheck::device

#endif
