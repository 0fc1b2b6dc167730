#include "device/checks/bounds/early/LineKeeper.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace cucheck {

void LineKeeper::update(Function &F) {
  for (Instruction &I : instructions(F)) {
    if (!isa<LoadInst, StoreInst, GetElementPtrInst>(I))
      continue;
    if (DILocation *Own = I.getDebugLoc(); Own && Own->getLine())
      Known[&I] = Own;
    else if (DILocation *Earlier = Known.lookup(&I);
             Earlier &&
             Earlier->getInlinedAtScope()->getSubprogram() == F.getSubprogram())
      I.setDebugLoc(Earlier);
  }
}

} // namespace cucheck
