// The checks. A check is given only statements that can be reached, and warns
// only if every path to one makes it wrong.

#ifndef CUCHECK_AST_WARNINGS_CHECKS_H
#define CUCHECK_AST_WARNINGS_CHECKS_H

#include "ast/Syntax.h"
#include "ast/warnings/ApiCall.h"
#include "ast/warnings/PointerFlow.h"
#include "ast/warnings/Program.h"
#include "ast/warnings/Reporter.h"

namespace cucheck::warnings {

/// The host function that is being checked, and what is known around it.
struct Scope {
  const clang::ASTContext &Context;
  const Program &Unit;
  Variables &Values;
  const clang::FunctionDecl &Function;
  const PointerFlow &Flow;
  Reporter &Out;
};

/// Whether the program looks at \p Call's failure, which it may be there to
/// test.
bool mayBeHandled(const clang::CallExpr &Call, const Scope &In);

/// Whether \p Call may be held back by a run-time test of one of \p Amounts, as
/// in `if (threads > limit) return;`.
bool mayBeGuarded(const clang::CallExpr &Call, llvm::ArrayRef<uint64_t> Amounts,
                  const Scope &In);

void checkCopyBounds(const ApiCall &Call, const Scope &In);
void checkCopyDirection(const ApiCall &Call, const Scope &In);
void checkDevicePointerOnHost(const clang::Stmt &S, const Scope &In);
void checkHostPointerOnDevice(const clang::CUDAKernelCallExpr &Launch,
                              const Scope &In);
void checkLaunchShape(const ApiCall &Call, const Scope &In);
void checkLostAllocation(const ApiCall &Call, const Scope &In);
void checkMallocTarget(const ApiCall &Call, const Scope &In);
void checkMemsetValue(const ApiCall &Call, const Scope &In);
void checkSymbol(const ApiCall &Call, const Scope &In);

/// These return whether they found a mistake.
bool checkBareCount(const ApiCall &Call, const Scope &In);
bool checkSizeof(const ApiCall &Call, const Scope &In);

} // namespace cucheck::warnings

#endif
