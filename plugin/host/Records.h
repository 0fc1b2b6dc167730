// Emits what host code gives the runtime: the constant records that abi/Calls.h
// defines, and calls.

#ifndef CUCHECK_HOST_RECORDS_H
#define CUCHECK_HOST_RECORDS_H

#include "common/SourceFacts.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace cucheck {

/// The contents of an abi::Site.
struct SiteInfo {
  Position Where;
  std::string Callee;
  uint32_t Flags = 0;
  llvm::ArrayRef<ArgumentFacts> Arguments;
  llvm::StringRef Mistake;

  /// Places the site at the user's line nearest to \p Call.
  SiteInfo(const llvm::Instruction &Call, llvm::StringRef Callee,
           const SourceFacts &Facts);
  /// For a declaration, which has no position.
  SiteInfo(llvm::StringRef Callee, llvm::ArrayRef<ArgumentFacts> Parameters)
      : Callee(Callee), Arguments(Parameters) {}
};

class Records {
public:
  explicit Records(llvm::Module &M) : M(M) {}

  llvm::Constant *string(llvm::StringRef Text);
  llvm::Constant *i32(uint32_t Value) { return B.getInt32(Value); }
  llvm::Constant *i64(uint64_t Value) { return B.getInt64(Value); }
  llvm::Constant *null() { return llvm::Constant::getNullValue(B.getPtrTy()); }

  /// The address of a new struct, or array of like items.
  llvm::Constant *record(llvm::ArrayRef<llvm::Constant *> Fields,
                         llvm::StringRef Name, bool Writable = false);
  llvm::Constant *array(llvm::ArrayRef<llvm::Constant *> Items,
                        llvm::StringRef Name);

  llvm::Constant *site(const SiteInfo &Info);
  llvm::Constant *variable(const VariableFacts &Variable, uint64_t Size);
  llvm::Constant *cudartFunctions();

private:
  llvm::GlobalVariable *global(llvm::Constant *Contents, llvm::StringRef Name,
                               bool Writable);

  llvm::Module &M;
  llvm::IRBuilder<> B{M.getContext()};
  llvm::StringMap<llvm::Constant *> Strings;
  llvm::Constant *Cudart = nullptr;
};

/// Calls a function of the runtime that returns nothing.
void callRuntime(llvm::IRBuilderBase &B, llvm::StringRef Name,
                 llvm::ArrayRef<llvm::Value *> Arguments = {});

/// Defines a function for the module's constructors or destructors.
llvm::Function *
defineFunction(llvm::Module &M, llvm::StringRef Name,
               llvm::function_ref<void(llvm::IRBuilder<> &)> EmitBody);

/// Whether \p M names anything of cucheck's runtimes.
bool usesRuntime(const llvm::Module &M);

/// Has \p M tell the runtime, at load, which version built it. A second call
/// does nothing.
void stampVersion(llvm::Module &M);

/// The definitions that code can be added to.
llvm::SmallVector<llvm::Function *> checkedFunctions(llvm::Module &M);

/// Splits the block before \p Place, for code that runs if \p Condition holds,
/// which is seldom. Returns the end of that code.
llvm::Instruction *insertRareBranch(llvm::Value *Condition,
                                    llvm::Instruction &Place);

/// Where code goes that is to run once \p Call has returned.
llvm::BasicBlock::iterator afterCall(llvm::CallBase &Call);

} // namespace cucheck

#endif
