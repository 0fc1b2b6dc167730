// An argument that was evaluated early, and whose class cannot be copied as
// bytes, must be passed where it was built. The AST has no way to say so, and
// leaves a placeholder call instead.
//
//   call void @cucheck.argument(ptr sret(%T) %slot, ptr %built)
//   call void @f(ptr %slot)                   becomes  call void @f(ptr %built)

#include "dialect/Dialect.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

void passArgumentsInPlace(Module &Host) {
  Function *Placeholder = Host.getFunction(InPlaceArgument);
  if (!Placeholder)
    return;
  for (User *U : make_early_inc_range(Placeholder->users())) {
    auto *Call = cast<CallInst>(U);
    Value *Slot = Call->getArgOperand(0);
    for (User *Other : make_early_inc_range(Slot->users()))
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(Other))
        Marker->eraseFromParent();
    Slot->replaceAllUsesWith(Call->getArgOperand(1));
    Call->eraseFromParent();
  }
  Placeholder->eraseFromParent();
}

} // namespace cucheck
