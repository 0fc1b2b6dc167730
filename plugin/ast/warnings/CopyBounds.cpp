// A copy or a memset that is larger than its object: copy-out-of-bounds.
//
//   float host[8];
//   cudaMemcpy(host, device, 16 * sizeof(float), kind);

#include "ast/warnings/Buffers.h"

using namespace clang;

namespace cucheck::warnings {

void checkCopyBounds(const ApiCall &Call, const Scope &In) {
  std::optional<uint64_t> Size = In.Values.amount(Call.Size);
  if (!Size || *Size == 0 || Call.IsPitched)
    return;
  for (const Buffer &B : buffersOf(Call, In)) {
    if (!B.Bytes || !B.Bytes->Unknowns.empty())
      continue;
    bool IsSymbol =
        Call.Symbol && B.Pointer == Call.Symbol->IgnoreParenImpCasts();
    uint64_t Offset = IsSymbol ? In.Values.amount(Call.Offset).value_or(0) : 0;
    if (llvm::SaturatingAdd(*Size, Offset) <= B.Bytes->Constant ||
        mayBeGuarded(*Call.Node,
                     {*Size, *Size / std::max<uint64_t>(B.ElementSize, 1)}, In))
      continue;

    const VarDecl *Variable = B.Memory.Variable;
    std::string Name =
        Variable ? "'" + Variable->getNameAsString() + "'"
                 : "the allocation behind " + quote(*B.Pointer, In.Context);
    std::string Start = Offset ? " at offset " + std::to_string(Offset) : "";
    Finding Found(Kind::CopyOutOfBounds, *Call.Node, *Call.Size,
                  Call.Name + " of " + Twine(*Size) + " bytes" + Start +
                      " overruns " + Name + ", whose size is " +
                      Twine(B.Bytes->Constant),
                  "make the size smaller, or the object larger");
    if (Variable)
      Found.note(Variable->getLocation(), "declared here");
    else
      Found.note(B.Memory.Allocation->getBeginLoc(), "allocated here");
    return In.Out.report(Found);
  }
}

} // namespace cucheck::warnings
