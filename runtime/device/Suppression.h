// Asks the host whether an error is suppressed, so that the access can still be
// carried out. Only the host can tell: a rule may name the launch's callers.

#ifndef CUCHECK_DEVICE_SUPPRESSION_H
#define CUCHECK_DEVICE_SUPPRESSION_H

#include "Record.h"

namespace cucheck::device {

/// A hash that is equal for errors which get the same answer: those of one
/// kind, site and launch.
CUCHECK_INLINE uint64_t questionKey(Problem What, Access &A) {
  constexpr uint64_t Odd = 0x9e3779b97f4a7c15;
  volatile Bounds &B = A.Object;
  uint32_t Kind =
      static_cast<uint32_t>(What) << 8 |
      static_cast<uint32_t>(kindOf(B.Origin)) << 4 | (B.Lo ? 1 : 0) |
      (A.Freed ? 2 : 0) |
      (!B.Length || holds(B.Lo, B.Length, A.Address, A.Size) ? 4 : 0);
  uint64_t Key = reinterpret_cast<uint64_t>(A.Site) * Odd +
                 (uint64_t{A.Launch} << 32 | Kind);
  if (kindOf(B.Origin) == OriginKind::Variable)
    Key = Key * Odd + B.Origin;
  return (Key ^ Key >> 29) * Odd & ~Answers::Mask;
}

/// Puts the question into the mailbox, and spins until the host answers. The
/// caller must hold the lock Answers::IsAsking.
CUCHECK_INLINE uint32_t askHost(volatile Problem &What, Access &A) {
  Mailbox *Box = global(global(__cucheck_state)->Mail);
  fill(Box->Question, A);
  __nvvm_membar_sys();
  storeNow(Box->Question.What, Problem{What});
  __nvvm_membar_sys();
  uint32_t Answer = 0;
  while (!(Answer = loadFresh(Box->Answer)))
    __nvvm_membar_gl();
  storeNow(Box->Answer, 0U);
  return Answer;
}

/// Whether the error is suppressed. Asks the host unless the answer is cached.
/// The variables are volatile, so that they take no registers. Call
/// describeThread first.
CUCHECK_INLINE bool isSuppressed(Problem Given, Access &A) {
  auto All = [] { return &global(loadFresh(__cucheck_state))->Suppressed; };
  if (Given == Problem::Unknown || !__cucheck_state || !All()->AreGiven)
    return false;
  volatile Problem What = Given;
  volatile uint64_t Key = questionKey(Given, A);
  volatile bool HasAsked = false;
  // The lock is taken and released within one iteration, so that lanes which
  // wait for it cannot hold up the lane that has it.
#pragma nounroll
  while (true) {
    volatile uint64_t Known = loadFresh(All()->Known[Answers::indexOf(Key)]);
    if (uint64_t Answer = Known ^ Key; Answer && Answer <= Answers::Mask) {
      // The host has counted the access that it was asked about.
      if (!HasAsked)
        __atomic_fetch_add(&All()->Counts[Answer], 1, __ATOMIC_RELAXED);
      return Answer != Answers::NotSuppressed;
    }
    if (!loadFresh(All()->IsAsking) &&
        !__atomic_exchange_n(&All()->IsAsking, 1, __ATOMIC_RELAXED)) {
      __nvvm_membar_gl();
      if (loadFresh(All()->Known[Answers::indexOf(Key)]) == Known) {
        uint32_t Answer = askHost(What, A);
        storeNow(All()->Known[Answers::indexOf(Key)], Key | Answer);
        HasAsked = true;
      }
      __nvvm_membar_sys();
      storeNow(All()->IsAsking, 0U);
    }
  }
}

} // namespace cucheck::device

#endif
