// Mends the symbols that clang gets wrong under separate compilation.

#include "dialect/Dialect.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cucheck {

/// Clang declares another file's kernel as a device function.
static void declareExternalKernels(Module &Device) {
  // It lists the kernels and variables of other files that this one names.
  GlobalVariable *List = Device.getNamedGlobal("__clang_gpu_used_external");
  if (!List || !List->hasInitializer())
    return;
  for (Value *Entry : List->getInitializer()->operands())
    if (auto *Kernel = dyn_cast<Function>(Entry->stripPointerCasts()))
      Kernel->setCallingConv(CallingConv::PTX_Kernel);
}

/// A static variable gets a unique name once the host is seen to use it. Device
/// code before that point is left with the old name.
static void joinStaticVariables(Module &Device) {
  SmallVector<std::pair<GlobalVariable *, GlobalVariable *>> Renamed;
  for (GlobalVariable &Global : Device.globals())
    if (auto [Name, Hash] = Global.getName().rsplit("__static__");
        !Hash.empty())
      if (GlobalVariable *Old = Device.getNamedGlobal(Name))
        Renamed.emplace_back(Old, &Global);
  for (auto [Old, New] : Renamed) {
    Old->replaceAllUsesWith(
        ConstantExpr::getPointerBitCastOrAddrSpaceCast(New, Old->getType()));
    Old->eraseFromParent();
  }
}

void mendLinkage(Module &Device) {
  declareExternalKernels(Device);
  joinStaticVariables(Device);
}

} // namespace cucheck
