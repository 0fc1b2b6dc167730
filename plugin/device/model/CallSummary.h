// A summary of a function together with all that it calls.

#ifndef CUCHECK_DEVICE_MODEL_CALLSUMMARY_H
#define CUCHECK_DEVICE_MODEL_CALLSUMMARY_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Function.h"

namespace cucheck {

struct CallSummary {
  /// The function, and those that it reaches through direct calls.
  llvm::SmallSetVector<llvm::Function *, 8> Functions;
  /// It may search the device's table of allocations.
  bool LooksUp = false;
  bool UsesHeap = false;
  bool Recurses = false;
  /// It calls through a pointer, or into another file.
  bool CallsUnknown = false;
};

CallSummary summarizeCalls(llvm::Function &F);

} // namespace cucheck

#endif
