#include "device/checks/bounds/Asserts.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace cucheck {

void recordAsserts(Module &M, DeviceRuntime &Runtime) {
  // __assertfail(message, file, line, function, size of a character)
  Function *Fail = M.getFunction("__assertfail");
  if (!Fail || Fail->arg_size() != 5)
    return;
  for (User *U : Fail->users())
    if (auto *Call = dyn_cast<CallInst>(U);
        Call && Call->getCalledFunction() == Fail) {
      IRBuilder<> B(Call);
      Runtime.call(B, "assert",
                   {Call->getArgOperand(1), Call->getArgOperand(2)});
    }
}

} // namespace cucheck
