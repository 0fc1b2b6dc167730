// Notes the program's own accesses to global memory before any check is added,
// so that they can be told from the checks' in each copy of a kernel.

#ifndef CUCHECK_DEVICE_TRACE_SURVEY_H
#define CUCHECK_DEVICE_TRACE_SURVEY_H

#include "cucheck/abi/Order.h"
#include "device/Context.h"
#include "device/UsedBytes.h"
#include "device/trace/Ordering.h"

namespace cucheck {

/// Where the pointers of a channel come from.
struct TraceRoot {
  abi::order::Root From = abi::order::Root::Unknown;
  uint32_t Parameter = 0;
  uint32_t Offset = 0;
  llvm::GlobalVariable *Variable = nullptr;

  auto key() const { return std::tuple(From, Parameter, Offset, Variable); }
};

/// Nothing if \p Pointer is to memory that only its own block can reach.
std::optional<TraceRoot> traceRootOf(llvm::Value *Pointer);

struct SurveyedAccess {
  /// As in Access; it tells the two of a memcpy apart.
  int32_t Flags;
  Strength How;
  TraceRoot Root;
  /// False if it may not be accused.
  bool IsCertain;
  /// The user's line, if there is one.
  Position Where;
  /// For a read of which not all bytes are used: those that are.
  std::optional<ByteRuns> Used;
};

struct SurveyedFunction {
  bool HasFence = false;
  bool Waits = false;
  /// It may use flags in ways that have no SurveyedAccess.
  bool IsObscure = false;
  /// For a kernel: what it reads of its parameters.
  llvm::SmallVector<abi::order::KeyPart, 0> Key;
};

class Survey {
public:
  void add(llvm::Function &F, DeviceContext &Context);

  /// For an instruction, or a copy of one.
  llvm::ArrayRef<SurveyedAccess> accessesOf(const llvm::Instruction &I) const;
  SurveyedFunction factsOf(const llvm::Function &F) const {
    return Functions.lookup(&F);
  }
  /// What holds of any function that is no kernel.
  const SurveyedFunction &factsOfAnyCallee() const { return AnyCallee; }

private:
  std::vector<llvm::SmallVector<SurveyedAccess, 1>> Instructions;
  llvm::DenseMap<const llvm::Function *, SurveyedFunction> Functions;
  SurveyedFunction AnyCallee;
};

} // namespace cucheck

#endif
