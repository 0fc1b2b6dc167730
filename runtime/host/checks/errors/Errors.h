// Reports the CUDA errors that the program ignores, with what the call's
// arguments show of their cause.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_ERRORS_H
#define CUCHECK_HOST_CHECKS_ERRORS_ERRORS_H

#include "checks/errors/Failures.h"
#include "core/Check.h"

namespace cucheck {

struct ErrorCheck : Check {
  using Check::admit;
  using Check::after;

  static bool admit(const ApiCall &, const op::Copy &);
  static void after(const ApiCall &, const op::ResetDevice &);

  template <typename Op> static void conclude(const ApiCall &C, const Op &) {
    if (!C.succeeded())
      recordFailure(C, [&] { return explainError(C, C.Result); });
  }
  static void conclude(const ApiCall &, const op::Allocate &);
  static void conclude(const ApiCall &, const op::Copy &);
  static void conclude(const ApiCall &, const op::LaunchKernel &);
  static void conclude(const ApiCall &, const op::SetKernelAttribute &);
  static void conclude(const ApiCall &, const op::FetchError &);

  static void cudaStarts() { setBeforeErrorHook(reportCausesOf); }
  static void callBegins(const ApiCall &) { noticeUncheckedFetches(); }
  static void kernelsFailed(cudaError_t);
  static void signalArrives(const Delivery &);
  static void processEnds() { reportIgnoredFailures(); }
};

/// For a process that is about to end without its exit handlers.
void reportBeforeSuddenEnd();

} // namespace cucheck

#endif
