// Tells the runtime of calls that go past its signal and exit handlers.
//
//   call @sigaction(i32 %n, ...)  becomes  call @__cucheck_uncover_signal(%n)
//                                          call @sigaction(i32 %n, ...)
//                                          call @__cucheck_cover_signal(%n)
//
// and _exit is preceded by __cucheck_sudden_exit.

#ifndef CUCHECK_HOST_PROCESSCALLS_H
#define CUCHECK_HOST_PROCESSCALLS_H

#include "llvm/IR/Module.h"

namespace cucheck {

void instrumentProcessCalls(llvm::Module &M);

} // namespace cucheck

#endif
