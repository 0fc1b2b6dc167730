// What the optional checks share on the device.

#ifndef CUCHECK_DEVICE_OPTIONAL_TABLES_H
#define CUCHECK_DEVICE_OPTIONAL_TABLES_H

#include "../Findings.h"
#include "cucheck/abi/Conflicts.h"

namespace cucheck::device {

using namespace abi::conflicts;

constexpr uint64_t Odd = 0x9e3779b97f4a7c15;

CUCHECK_INLINE bool hasTables() {
  return __cucheck_state && global(__cucheck_state)->Tables;
}

CUCHECK_INLINE Tables &tables() {
  return *globalAt<Tables>(global(__cucheck_state)->Tables);
}

CUCHECK_INLINE uint64_t mix(uint64_t Hash, uint64_t Word) {
  Hash = (Hash ^ Word) * Odd;
  return (Hash ^ Hash >> 32) * Odd;
}

template <typename T> CUCHECK_INLINE T least(T A, T B) { return A < B ? A : B; }
template <typename T> CUCHECK_INLINE T most(T A, T B) { return A < B ? B : A; }

CUCHECK_INLINE uint64_t gridBlocks() {
  return uint64_t{static_cast<uint32_t>(__nvvm_read_ptx_sreg_nctaid_x())} *
         static_cast<uint32_t>(__nvvm_read_ptx_sreg_nctaid_y()) *
         static_cast<uint32_t>(__nvvm_read_ptx_sreg_nctaid_z());
}

CUCHECK_INLINE uint64_t ownBlock() {
  return (uint64_t{static_cast<uint32_t>(__nvvm_read_ptx_sreg_ctaid_z())} *
              __nvvm_read_ptx_sreg_nctaid_y() +
          __nvvm_read_ptx_sreg_ctaid_y()) *
             __nvvm_read_ptx_sreg_nctaid_x() +
         __nvvm_read_ptx_sreg_ctaid_x();
}

CUCHECK_INLINE uint32_t ownLane() { return __nvvm_read_ptx_sreg_laneid(); }

/// \p Offset counts from the start of a module's descriptors; 0 gives null.
template <typename T = Descriptor>
CUCHECK_INLINE const T *describedAt(const char *Text, uint32_t Offset) {
  return Offset ? global(reinterpret_cast<const T *>(Text + Offset)) : nullptr;
}

/// Reports \p Finding with its values, and with the sites of its two notes.
inline CUCHECK_OUTLINE void reportWith(const Descriptor *Site,
                                       const Descriptor *Finding,
                                       uint32_t Launch, uint64_t First,
                                       uint64_t Second, uint64_t Third = 0,
                                       const Descriptor *Note = nullptr,
                                       const Descriptor *LastNote = nullptr) {
  Access A;
  prepare(A, Site, First, Launch, Third);
  A.Size = Second;
  A.Allocated = Note;
  A.Freed = LastNote;
  reportFinding(A, Finding);
}

} // namespace cucheck::device

#endif
