// Links, registers and initialises kernels and device variables as nvcc does.

#include "common/Annotations.h"
#include "dialect/Dialect.h"

#include "llvm/IR/Constants.h"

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

/// nvcc registers a file's kernels and variables before the file's static
/// constructors run, and clang after them.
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

/// With nvcc, the host can read a const device variable. ast/DeviceSymbols.cpp
/// passes the value in an annotation.
///
///   @v = internal constant [2 x i32] undef
///   annotate(@v, "cucheck.constant", {1, 2})
/// becomes
///   @v = internal constant [2 x i32] [i32 1, i32 2]
void initializeConstants(Module &Host) {
  takeGlobalAnnotations(Host, [&](const GlobalAnnotation &Annotation) {
    auto *Variable = dyn_cast<GlobalVariable>(Annotation.Target);
    if (!Variable || !Annotation.Arguments ||
        Annotation.Text != SourceFacts::ValueAnnotation)
      return false;
    Constant *Value = Annotation.Arguments->getAggregateElement(0U);
    const DataLayout &Layout = Host.getDataLayout();
    if (Value->getType()->isIntegerTy(1))
      Value = ConstantInt::get(Variable->getValueType(), Value->isOneValue());
    if (Variable->hasInitializer() &&
        Layout.getTypeAllocSize(Value->getType()) ==
            Layout.getTypeAllocSize(Variable->getValueType()))
      Variable->replaceInitializer(Value);
    return true;
  });
}

} // namespace cucheck
