#include "host/VersionStamp.h"

#include "cucheck/abi/Version.h"
#include "host/Records.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cucheck {

bool usesRuntime(const Module &M) {
  return any_of(M.global_values(), [](const GlobalValue &Symbol) {
    return Symbol.isDeclaration() && !Symbol.use_empty() &&
           Symbol.getName().starts_with("__cucheck_");
  });
}

void stampVersion(Module &M) {
  if (M.getFunction(abi::VersionCheck))
    return;
  Function *Stamp = defineFunction(M, "cucheck.version", [&](IRBuilder<> &B) {
    B.CreateCall(M.getOrInsertFunction(abi::VersionCheck, B.getVoidTy(),
                                       B.getInt32Ty(), B.getPtrTy()),
                 {B.getInt32(abi::Version),
                  B.CreateGlobalString(M.getSourceFileName())});
  });
  appendToGlobalCtors(M, Stamp, /*Priority=*/0);
}

} // namespace cucheck
