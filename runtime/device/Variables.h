// Finds variables by address, in the abi::Frame lists that the plugin emits.

#ifndef CUCHECK_DEVICE_VARIABLES_H
#define CUCHECK_DEVICE_VARIABLES_H

#include "Device.h"

extern "C" __attribute__((device)) cucheck::abi::Frame __cucheck_globals;

namespace cucheck::device {

CUCHECK_INLINE bool isLocal(uint64_t Address) {
  return __nvvm_isspacep_local(reinterpret_cast<const void *>(Address));
}

CUCHECK_INLINE bool isLocalOrShared(uint64_t Address) {
  return isLocal(Address) ||
         __nvvm_isspacep_shared(reinterpret_cast<const void *>(Address));
}

/// The variable that holds \p Address or, failing that, ends there. A variable
/// that is out of scope is the last choice: another may now have its address.
CUCHECK_INLINE const KnownVariable *findVariable(uint64_t Address,
                                                 uint64_t Scope) {
  if (!isLocalOrShared(Address))
    Scope = reinterpret_cast<uint64_t>(&__cucheck_globals);
  const KnownVariable *Best = nullptr;
#pragma nounroll
  while (const auto *Current =
             reinterpret_cast<const Frame *>(Scope & ~IncompleteScope)) {
    const auto *Each = reinterpret_cast<const KnownVariable *>(Current + 1);
#pragma nounroll
    for (uint32_t Left = Current->Count; Left; --Left, ++Each) {
      uint64_t Offset = Address - reinterpret_cast<uint64_t>(Each->Address);
      uint64_t Length = Each->LengthAndFlags & TableRecord::LengthMask;
      bool IsLive = Length == Each->LengthAndFlags;
      if (IsLive && Offset < Length)
        return Each;
      if (IsLive ? Offset == Length : Offset < Length && !Best)
        Best = Each;
    }
    Scope = Current->Outer;
  }
  return Best;
}

} // namespace cucheck::device

#endif
