// The prelude writes a kernel's attribute as an annotation, whose arguments
// clang evaluates, in templates too.
//
//   annotate("cucheck.nvvm.cluster_dim", 2, 1, 1)
// becomes
//   "nvvm.cluster_dim"="2,1,1"

#include "dialect/Dialect.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cucheck {

/// The arguments of an annotation, if they are all integers.
static std::optional<SmallVector<std::string>>
annotationArguments(const Constant &Entry) {
  SmallVector<std::string> Numbers;
  const auto *List =
      dyn_cast<GlobalVariable>(Entry.getOperand(4)->stripPointerCasts());
  for (unsigned I = 0; List && I < List->getValueType()->getStructNumElements();
       ++I) {
    const auto *Number =
        dyn_cast<ConstantInt>(List->getInitializer()->getAggregateElement(I));
    if (!Number)
      return std::nullopt;
    Numbers.push_back(utostr(Number->getLimitedValue()));
  }
  return Numbers;
}

/// False if \p Entry is some other annotation.
static bool applyAnnotation(const Constant &Entry) {
  auto *Kernel = dyn_cast<Function>(Entry.getOperand(0)->stripPointerCasts());
  StringRef Name;
  if (!Kernel ||
      !getConstantStringInfo(Entry.getOperand(1)->stripPointerCasts(), Name) ||
      !Name.consume_front("cucheck.") || !Name.starts_with("nvvm."))
    return false;
  bool IsCluster = Name == "nvvm.cluster_dim";
  std::optional<SmallVector<std::string>> Numbers = annotationArguments(Entry);
  if (!Numbers || Numbers->size() > 3 || is_contained(*Numbers, "0")) {
    Kernel->getContext().emitError(
        Twine(IsCluster ? "__cluster_dims__ takes up to three positive integers"
                        : "__maxnreg__ takes a positive integer") +
        ", in '" + Kernel->getName() + "'");
    return true;
  }
  // Zeros leave the shape of the cluster to the launch.
  if (IsCluster)
    Numbers->resize(3, Numbers->empty() ? "0" : "1");
  Kernel->addFnAttr(Name, join(*Numbers, ","));
  return true;
}

void applyKernelAttributes(Module &Device) {
  GlobalVariable *List = Device.getGlobalVariable("llvm.global.annotations");
  if (!List || !isa<ConstantArray>(List->getInitializer()))
    return;
  SmallVector<Constant *> Kept;
  for (Value *Entry : List->getInitializer()->operands())
    if (!applyAnnotation(*cast<Constant>(Entry)))
      Kept.push_back(cast<Constant>(Entry));
  if (Kept.size() == List->getInitializer()->getNumOperands())
    return;
  if (Kept.empty())
    List->eraseFromParent();
  else
    List->replaceInitializer(ConstantArray::get(
        ArrayType::get(Kept.front()->getType(), Kept.size()), Kept));
  for (Function &F : Device)
    F.removeDeadConstantUsers();
  for (GlobalVariable &Text : make_early_inc_range(Device.globals())) {
    Text.removeDeadConstantUsers();
    if (Text.hasPrivateLinkage() && Text.getSection() == "llvm.metadata" &&
        Text.use_empty())
      Text.eraseFromParent();
  }
}

} // namespace cucheck
