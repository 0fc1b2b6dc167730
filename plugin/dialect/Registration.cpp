// nvcc registers a file's kernels and variables before the file's static
// constructors run, and clang after them.

#include "dialect/Dialect.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cucheck {

void registerBeforeConstructors(Module &Host) {
  Function *Register = Host.getFunction("__cuda_module_ctor");
  GlobalVariable *List = Host.getGlobalVariable("llvm.global_ctors");
  if (!Register || !List)
    return;
  auto *Old = cast<ConstantArray>(List->getInitializer());
  SmallVector<Constant *> Entries;
  for (Value *Operand : Old->operands()) {
    auto *Entry = cast<Constant>(Operand);
    Entries.insert(Entry->getOperand(1) == Register ? Entries.begin()
                                                    : Entries.end(),
                   Entry);
  }
  List->setInitializer(ConstantArray::get(Old->getType(), Entries));
}

} // namespace cucheck
