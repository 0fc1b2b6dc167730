#include "device/Reach.h"

#include "device/DeviceRuntime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

static void visit(Function &F, SmallPtrSetImpl<Function *> &Active,
                  Reach &Found) {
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
      Found.LooksUp |=
          Name.starts_with("lookup") || Name == "free" || Name == "escape";
      Found.UsesHeap |= Name == "malloc";
    } else if (Callee && !Callee->isDeclaration()) {
      visit(*Callee, Active, Found);
    } else if (!Callee || !isSystemCall(*Callee)) {
      Found.LooksUp = Found.CallsUnknown = true;
    }
  }
  Active.erase(&F);
}

Reach explore(Function &Kernel) {
  Reach Found;
  SmallPtrSet<Function *, 8> Active;
  visit(Kernel, Active, Found);
  return Found;
}

bool isTiny(const Function &F) {
  constexpr unsigned MaxInstructions = 120;
  constexpr int MaxLoads = 12;
  auto IsCall = [](const Instruction &I) {
    return isa<CallBase>(I) && !isa<IntrinsicInst>(I);
  };
  return F.getInstructionCount() <= MaxInstructions &&
         count_if(instructions(F), IsaPred<LoadInst>) <= MaxLoads &&
         none_of(instructions(F), [&](const Instruction &I) {
           return IsCall(I) || I.getType()->isStructTy();
         });
}

} // namespace cucheck
