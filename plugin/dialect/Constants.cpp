// With nvcc, the host can read a const device variable. ast/DeviceSymbols.cpp
// passes the value in an annotation.
//
//   @v = internal constant [2 x i32] undef
//   annotate(@v, "cucheck.constant", {1, 2})
// becomes
//   @v = internal constant [2 x i32] [i32 1, i32 2]

#include "common/Annotations.h"
#include "dialect/Dialect.h"

#include "llvm/IR/Constants.h"

using namespace llvm;

namespace cucheck {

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
