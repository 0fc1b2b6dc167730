#include "device/model/Cloning.h"

#include "device/model/CallSummary.h"
#include "device/model/Target.h"
#include "device/model/Variables.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cucheck {

/// What every GPU and every version of PTX allow.
static constexpr uint64_t MaxParameterBytes = 4096;

bool hasRoomFor(const Function &Kernel, uint64_t MoreBytes) {
  const DataLayout &Layout = Kernel.getDataLayout();
  uint64_t Bytes = 0;
  for (const Argument &A : Kernel.args()) {
    Type *T = A.hasByValAttr() ? A.getParamByValType() : A.getType();
    Align Alignment =
        std::max(Layout.getABITypeAlign(T), A.getParamAlign().valueOrOne());
    Bytes = alignTo(Bytes, Alignment) + Layout.getTypeAllocSize(T);
  }
  return alignTo(Bytes + 4, 16) + MoreBytes <= MaxParameterBytes;
}

static bool isOnlyInKernels(const User *U) {
  if (const auto *I = dyn_cast<Instruction>(U))
    return isKernel(*I->getFunction());
  return isa<ConstantExpr>(U) && all_of(U->users(), isOnlyInKernels);
}

static void copySharedVariables(Function &Kernel, ValueToValueMapTy &Copies) {
  bool MayBeNamedElsewhere = summarizeCalls(Kernel).CallsUnknown;
  for (GlobalVariable *Global : globalsUsedBy(Kernel)) {
    if (Global->getAddressSpace() != SharedSpace || Global->isDeclaration() ||
        !all_of(Global->users(), isOnlyInKernels) ||
        (MayBeNamedElsewhere && Global->hasExternalLinkage()))
      continue;
    auto *Copy = new GlobalVariable(
        *Kernel.getParent(), Global->getValueType(), /*isConstant=*/false,
        GlobalValue::InternalLinkage, Global->getInitializer(),
        Global->getName() + "_clone" + Twine(Kernel.getParent()->size()),
        nullptr, GlobalValue::NotThreadLocal, SharedSpace);
    Copy->setAlignment(Global->getAlign());
    Copy->copyMetadata(Global, 0);
    Copies[Global] = Copy;
  }
}

Function *cloneKernel(Function &Kernel, ArrayRef<Type *> Added,
                      const Twine &Name, ValueToValueMapTy &Copies) {
  SmallVector<Type *> Parameters(Kernel.getFunctionType()->params());
  append_range(Parameters, Added);
  Function *Clone = Function::Create(
      FunctionType::get(Kernel.getReturnType(), Parameters, false),
      Kernel.getLinkage(), Name, Kernel.getParent());
  for (auto [Old, New] : zip(Kernel.args(), Clone->args()))
    Copies[&Old] = &New;
  if (!Added.empty())
    copySharedVariables(Kernel, Copies);
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Clone, &Kernel, Copies,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);
  return Clone;
}

} // namespace cucheck
