#include "device/model/CallSummary.h"

#include "device/model/Target.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

static void visit(Function &F, SmallPtrSetImpl<Function *> &Active,
                  CallSummary &Found) {
  Found.Recurses |= Active.contains(&F);
  if (!Found.Functions.insert(&F))
    return;
  Active.insert(&F);
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || Call->isInlineAsm() || isa<IntrinsicInst>(Call))
      continue;
    Function *Callee = Call->getCalledFunction();
    if (StringRef Name = runtimeCallName(I); !Name.empty()) {
      Found.LooksUp |= isLookup(I) || Name == "free" || Name == "escape";
      Found.UsesHeap |= Name == "malloc";
    } else if (Callee && !Callee->isDeclaration()) {
      visit(*Callee, Active, Found);
    } else if (!Callee || !isSystemCall(*Callee)) {
      Found.LooksUp = Found.CallsUnknown = true;
    }
  }
  Active.erase(&F);
}

CallSummary summarizeCalls(Function &F) {
  CallSummary Found;
  SmallPtrSet<Function *, 8> Active;
  visit(F, Active, Found);
  return Found;
}

} // namespace cucheck
