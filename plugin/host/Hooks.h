// What the init and race checks of host code share: calls of the runtime beside
// the program's own instructions, and what the C library does to memory.

#ifndef CUCHECK_HOST_HOOKS_H
#define CUCHECK_HOST_HOOKS_H

#include "host/Records.h"

namespace cucheck {

class Hooks {
public:
  Hooks(llvm::Module &M, const SourceFacts &Facts)
      : Emit(M), M(M), Facts(Facts) {}

  /// The function returns nothing, unless there is a \p Result.
  llvm::CallInst *call(llvm::IRBuilder<> &B, llvm::StringRef Name,
                       llvm::ArrayRef<llvm::Value *> Arguments,
                       llvm::Type *Result = nullptr);

  /// Null in a library's code, where only the call stack has the user's line.
  llvm::Constant *siteOf(const llvm::Instruction &I);

  /// Loads the i64 at \p Offset in a variable of the runtime's.
  llvm::Value *load(llvm::IRBuilder<> &B, llvm::StringRef Variable, size_t Size,
                    size_t Offset = 0);

  Records Emit;

private:
  llvm::Module &M;
  const SourceFacts &Facts;
  std::map<std::tuple<std::string, unsigned, unsigned>, llvm::Constant *> Sites;
};

/// Moves the fixed-size allocas of \p F to its start, so that splitting the
/// entry block leaves them in it.
void gatherAllocas(llvm::Function &F);

/// What memcpy, memset, memcmp, fwrite or one of their kin is given.
struct MemoryCall {
  /// Pointers, or null. Only a comparison has two that are read.
  llvm::Value *Written = nullptr, *Read = nullptr, *AlsoRead = nullptr;
  /// Integers. Count may be null.
  llvm::Value *Size = nullptr, *Count = nullptr;

  /// As an i64.
  llvm::Value *bytes(llvm::IRBuilder<> &B) const;
};
std::optional<MemoryCall> asMemoryCall(const llvm::CallBase &Call);

} // namespace cucheck

#endif
