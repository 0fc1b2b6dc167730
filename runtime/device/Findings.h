// Reports what a check has found, in the words that the plugin gave it.

#ifndef CUCHECK_DEVICE_FINDINGS_H
#define CUCHECK_DEVICE_FINDINGS_H

#include "Suppression.h"
#include "cucheck/abi/Findings.h"

namespace cucheck::device {

/// The caller has prepared \p A, and given it the finding's values. It returns
/// if the kernel may go on.
CUCHECK_INLINE void reportFinding(Access &A, const Descriptor *Finding) {
  A.Object.Lo = A.Object.Length = 0;
  A.Object.Origin =
      makeOrigin(OriginKind::Variable, reinterpret_cast<uint64_t>(Finding));
  describeThread(A);
  auto Next = static_cast<Sequel>(*global(Finding));
  if (Next == Sequel::Warns || !isSuppressed(Problem::UnmetRequirement, A))
    recordDescribed(Problem::UnmetRequirement, A, Next != Sequel::Stops, Next);
}

} // namespace cucheck::device

#endif
