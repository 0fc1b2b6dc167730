// Tells the host which assert is about to stop the kernel.

#ifndef CUCHECK_DEVICE_ASSERT_H
#define CUCHECK_DEVICE_ASSERT_H

#include "Device.h"

namespace cucheck::device {

CUCHECK_INLINE void recordAssert(const char *File, uint32_t Line) {
  if (!__cucheck_state || !File)
    return;
  DeviceState *State = global(__cucheck_state);
  if (__atomic_fetch_add(&State->FailedAsserts, 1, __ATOMIC_RELAXED) == 0) {
    volatile AssertRecord &To = global(State->Mail)->Assert;
#pragma nounroll
    for (unsigned I = 0; I + 1 < sizeof(To.File) && File[I]; ++I)
      To.File[I] = File[I];
    To.Block[0] = __nvvm_read_ptx_sreg_ctaid_x();
    To.Block[1] = __nvvm_read_ptx_sreg_ctaid_y();
    To.Block[2] = __nvvm_read_ptx_sreg_ctaid_z();
    To.Thread[0] = __nvvm_read_ptx_sreg_tid_x();
    To.Thread[1] = __nvvm_read_ptx_sreg_tid_y();
    To.Thread[2] = __nvvm_read_ptx_sreg_tid_z();
    __nvvm_membar_sys();
    To.Line = Line;
    __nvvm_membar_sys();
    storeNow(State->AssertIsOut, 1U);
  }
  // Wait until the record is complete: a thread that went on to its trap would
  // end the kernel first.
  while (!loadFresh(State->AssertIsOut))
    __nvvm_membar_gl();
}

} // namespace cucheck::device

#endif
