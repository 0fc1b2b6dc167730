// Makes pointers traceable in unoptimised code.

#ifndef CUCHECK_DEVICE_FLATTEN_H
#define CUCHECK_DEVICE_FLATTEN_H

#include "common/SourceFacts.h"
#include "device/Analyses.h"

namespace cucheck {

/// At -O0 every pointer passes through stack slots and calls, where its origin
/// is lost. This inlines the functions that pointers pass through and lifts the
/// slots into registers. No access to an array is removed, and a debugger still
/// finds each scalar variable in memory.
void flatten(llvm::Module &M, const SourceFacts &Facts, Analyses &Passes);

struct Flattening {
  /// Which functions to flatten, and which of those to inline.
  llvm::function_ref<bool(const llvm::Function &)> Takes, Inlines;
  bool IsForDebugger;
};

/// The same for other functions, and for code that will be optimised.
void flatten(llvm::Module &M, const SourceFacts &Facts, Analyses &Passes,
             const Flattening &Choice);

} // namespace cucheck

#endif
