// The words of a report that a check of kernels gives the runtime.

#ifndef CUCHECK_DEVICE_CORE_FINDINGS_H
#define CUCHECK_DEVICE_CORE_FINDINGS_H

#include "cucheck/abi/Findings.h"
#include "device/core/DescriptorPool.h"

namespace cucheck {

/// abi/Findings.h says how a message shows values.
struct Finding {
  /// The tag of a kind in abi/Kinds.def.
  const char *Kind;
  const char *Message;
  /// May be empty.
  const char *Hint;
  /// For the sites that the kernel may add.
  const char *Note = "", *LastNote = "";
  abi::Sequel Next = abi::Sequel::Stops;

  llvm::Constant *describe(DescriptorPool &Descriptors) const {
    return Descriptors.add(static_cast<int32_t>(Next),
                           {Kind, Message, Hint, Note, LastNote});
  }
  uint32_t offsetIn(DescriptorPool &Descriptors) const {
    return Descriptors.offsetOf(describe(Descriptors));
  }
};

} // namespace cucheck

#endif
