// Tells the runtime of calls that go past its signal and exit handlers.
//
//   call @sigaction(i32 %n, ...)  becomes  call @__cucheck_uncover_signal(%n)
//                                          call @sigaction(i32 %n, ...)
//                                          call @__cucheck_cover_signal(%n)
//
// and _exit is preceded by __cucheck_sudden_exit.

#include "host/HostPass.h"

#include "host/Records.h"

using namespace llvm;

namespace cucheck {

static SmallVector<CallBase *> callsOf(Module &M, ArrayRef<StringRef> Names) {
  SmallVector<CallBase *> Calls;
  for (StringRef Name : Names)
    if (Function *F = M.getFunction(Name); F && F->isDeclaration())
      for (Use &U : F->uses())
        if (auto *Call = dyn_cast<CallBase>(U.getUser());
            Call && Call->isCallee(&U) && !Call->isMustTailCall() &&
            !Call->arg_empty() &&
            Call->getArgOperand(0)->getType()->isIntegerTy(32))
          Calls.push_back(Call);
  return Calls;
}

void instrumentProcessCalls(Module &M) {
  // The leak check looks for a replaced allocator's frame in a call stack.
  for (StringRef Name : {"malloc", "calloc", "realloc", "_Znwm", "_Znam"})
    if (Function *F = M.getFunction(Name); F && !F->isDeclaration())
      F->addFnAttr("disable-tail-calls", "true");

  for (CallBase *Call : callsOf(M, {"sigaction", "signal", "bsd_signal",
                                    "sysv_signal", "__sysv_signal"})) {
    Value *Signal = Call->getArgOperand(0);
    IRBuilder<> B(Call);
    callRuntime(B, "__cucheck_uncover_signal", Signal);
    B.SetInsertPoint(afterCall(*Call));
    callRuntime(B, "__cucheck_cover_signal", Signal);
  }
  for (CallBase *Call : callsOf(M, {"_exit", "_Exit", "quick_exit"})) {
    IRBuilder<> B(Call);
    callRuntime(B, "__cucheck_sudden_exit");
  }
}

} // namespace cucheck
