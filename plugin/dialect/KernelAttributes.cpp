// The prelude writes a kernel's attribute as an annotation, whose arguments
// clang evaluates, in templates too.
//
//   annotate("cucheck.nvvm.cluster_dim", 2, 1, 1)
// becomes
//   "nvvm.cluster_dim"="2,1,1"

#include "common/Annotations.h"
#include "dialect/Dialect.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace cucheck {

/// The arguments of an annotation, if they are all integers.
static std::optional<SmallVector<std::string>>
annotationArguments(const Constant *List) {
  SmallVector<std::string> Numbers;
  for (unsigned I = 0; List && I < List->getType()->getStructNumElements();
       ++I) {
    const auto *Number = dyn_cast<ConstantInt>(List->getAggregateElement(I));
    if (!Number)
      return std::nullopt;
    Numbers.push_back(utostr(Number->getLimitedValue()));
  }
  return Numbers;
}

/// False if it is some other annotation.
static bool applyAnnotation(const GlobalAnnotation &Annotation) {
  auto *Kernel = dyn_cast<Function>(Annotation.Target);
  StringRef Name = Annotation.Text;
  if (!Kernel || !Name.consume_front("cucheck.") || !Name.starts_with("nvvm."))
    return false;
  bool IsCluster = Name == "nvvm.cluster_dim";
  std::optional<SmallVector<std::string>> Numbers =
      annotationArguments(Annotation.Arguments);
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
  takeGlobalAnnotations(Device, applyAnnotation);
}

} // namespace cucheck
