// The list of checks, and the function that takes each CUDA call through them.

#ifndef CUCHECK_HOST_CHECKS_CHECKS_H
#define CUCHECK_HOST_CHECKS_CHECKS_H

#include "checks/bounds/Bounds.h"
#include "checks/conflicts/Conflicts.h"
#include "checks/errors/Errors.h"
#include "checks/init/Init.h"
#include "checks/leaks/Leaks.h"
#include "checks/order/Order.h"
#include "checks/usage/Usage.h"
#include "core/Lifecycle.h"
#include "core/fault/Faults.h"

#include <tuple>

namespace cucheck {

/// An earlier check finds the causes of what a later one would report.
using Checks = std::tuple<ErrorCheck, BoundsCheck, UsageCheck, LeakCheck,
                          order::OrderCheck, ConflictCheck, InitCheck>;

template <typename Visitor> void forEachCheck(Checks &All, Visitor Visit) {
  std::apply([&](auto &...Each) { (Visit(Each), ...); }, All);
}

template <size_t Count = std::tuple_size_v<Checks>, typename Visitor>
void forEachCheckReversed(Checks &All, Visitor Visit) {
  Visit(std::get<Count - 1>(All));
  if constexpr (Count > 1)
    forEachCheckReversed<Count - 1>(All, Visit);
}

/// Checks and carries out \p Op, in the steps that core/Operation.h describes.
/// Returns what the program is to get.
template <typename Operation>
cudaError_t submit(ApiCall &C, Operation &&Op,
                   Effect SideEffect = Effect::None) {
  C.SideEffect = SideEffect;
  Checks All;
  lookUp(C, Op);
  bool IsAdmitted = true;
  forEachCheck(All, [&](auto &Each) {
    IsAdmitted = IsAdmitted && (!Each.isOn() || Each.admit(C, Op));
  });
  if (!IsAdmitted)
    return Refused;

  prepare(C, Op);
  forEachCheck(All, [&](auto &Each) {
    if (Each.isOn())
      Each.before(C, Op);
  });
  perform(C, Op);
  forEachCheck(All, [&](auto &Each) {
    if (Each.isOn())
      Each.after(C, Op);
  });

  // Reading the last error does not start CUDA, so a child may yet be its user.
  if constexpr (!std::is_same_v<std::decay_t<Operation>, op::FetchError>)
    watchForExit();
  reportFaults();
  // In reverse, so that a failure counts as such only if no check explains it.
  forEachCheckReversed(All, [&](auto &Each) {
    if (Each.isOn())
      Each.conclude(C, Op);
  });
  return C.Result;
}

inline cudaError_t submit(ApiCall &C, op::AnyNode &&Op) {
  return std::visit([&](auto &Each) { return submit(C, Each); }, Op);
}

} // namespace cucheck

#endif
