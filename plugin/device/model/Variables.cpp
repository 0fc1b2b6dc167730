#include "device/model/Variables.h"

#include "common/Annotations.h"
#include "device/model/Target.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cucheck {

static std::optional<Variable> asGlobal(const GlobalVariable &Global) {
  const DataLayout &Layout = Global.getDataLayout();
  Align Alignment = Global.getPointerAlignment(Layout);
  Type *T = Global.getValueType();
  uint64_t Size = T->isSized() ? Layout.getTypeAllocSize(T).getFixedValue() : 0;
  unsigned Space = Global.getAddressSpace();
  if (Space == SharedSpace && Global.isDeclaration())
    return Variable{abi::Space::DynamicShared, 0, Alignment};
  if (!Size || Global.isInterposable())
    return std::nullopt;
  return Variable{Space == SharedSpace     ? abi::Space::Shared
                  : Space == ConstantSpace ? abi::Space::Constant
                                           : abi::Space::Global,
                  Size, Alignment};
}

std::optional<Variable> asVariable(const Value &Root) {
  if (const auto *Global = dyn_cast<GlobalVariable>(&Root))
    return asGlobal(*Global);
  if (const auto *Alloca = dyn_cast<AllocaInst>(&Root))
    if (auto Size = Alloca->getAllocationSize(Alloca->getDataLayout()))
      return Variable{abi::Space::Local, Size->getFixedValue(),
                      Alloca->getAlign()};
  if (const auto *Parameter = dyn_cast<Argument>(&Root))
    if (Parameter->hasByValAttr())
      return Variable{abi::Space::Parameter,
                      Parameter->getPassPointeeByValueCopySize(
                          Parameter->getParent()->getDataLayout()),
                      Parameter->getParamAlign().valueOrOne()};
  return std::nullopt;
}

Value *emitLength(IRBuilder<> &B, const Variable &Info) {
  if (Info.Space != abi::Space::DynamicShared)
    return B.getInt64(Info.Size);
  return B.CreateZExt(
      B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size, {}),
      B.getInt64Ty());
}

SmallSetVector<GlobalVariable *, 8> globalsUsedBy(Function &F) {
  SmallSetVector<GlobalVariable *, 8> Found;
  for (Instruction &I : instructions(F))
    for (Value *Operand : I.operands()) {
      while (auto *Expression = dyn_cast<ConstantExpr>(Operand))
        Operand = Expression->getOperand(0);
      if (auto *Global = dyn_cast<GlobalVariable>(Operand))
        Found.insert(Global);
    }
  return Found;
}

PointerFacts namePointer(const Function &Kernel, unsigned Parameter,
                         uint64_t Offset, const SourceFacts &Facts) {
  if (int Index = functionFactsIndex(Kernel); Index >= 0)
    for (const PointerFacts &Known : Facts.Functions[Index].Pointers)
      if (Known.Parameter == Parameter && Known.Offset == Offset)
        return Known;
  return {Parameter, Offset, "", {}};
}

VariableFacts nameVariable(const Value &Root, const SourceFacts &Facts) {
  if (const VariableFacts *Known = variableFacts(Root, Facts))
    return *Known;
  VariableFacts Guessed;
  const auto *Global = dyn_cast<GlobalVariable>(&Root);
  if (!Global || Global->hasPrivateLinkage())
    return Guessed;
  std::string Name = demangle(Global->getName());
  Guessed.Name = Name.substr(Name.rfind(':') + 1);
  Type *Element = Global->getValueType();
  while (Element->isArrayTy())
    Element = Element->getArrayElementType();
  if (Element->isSized() && !Element->isIntegerTy(8)) {
    Guessed.Element.Name = Element->isFloatTy()    ? "float"
                           : Element->isDoubleTy() ? "double"
                                                   : "element";
    Guessed.Element.Size = Global->getDataLayout().getTypeAllocSize(Element);
  }
  return Guessed;
}

} // namespace cucheck
