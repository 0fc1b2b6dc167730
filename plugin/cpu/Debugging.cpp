// A debugger cannot find what lives in the runtime's registers or at addresses
// that the runtime chooses. With -g, each function therefore gets locals that
// stand for threadIdx and its kin, and for the variables that it names.

#include "common/Authors.h"
#include "cpu/Lowering.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck::cpu {

static DIType *describeDim3(DIBuilder &Info) {
  DIType *Unsigned =
      Info.createBasicType("unsigned int", 32, dwarf::DW_ATE_unsigned);
  SmallVector<Metadata *> Members;
  for (const char *Axis : {"x", "y", "z"})
    Members.push_back(Info.createMemberType(nullptr, Axis, nullptr, 0, 32, 0,
                                            32 * Members.size(),
                                            DINode::FlagZero, Unsigned));
  return Info.createStructType(nullptr, "", nullptr, 0, 96, 0, DINode::FlagZero,
                               nullptr, Info.getOrCreateArray(Members));
}

static bool isUsedIn(const Value &V, const Function &F) {
  return any_of(V.users(), [&](const User *U) {
    const auto *I = dyn_cast<Instruction>(U);
    return I ? I->getFunction() == &F : isa<ConstantExpr>(U) && isUsedIn(*U, F);
  });
}

static void expose(Lowering &L, Function &F,
                   ArrayRef<GlobalVariable *> Variables) {
  // Inlined functions are scopes of their own to a debugger.
  SmallSetVector<const DILocation *, 8> Scopes;
  for (Instruction &I : instructions(F))
    for (DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
      if (DISubprogram *Scope = At->getScope()->getSubprogram();
          Scope == F.getSubprogram() ||
          libraryOf(*Scope, L.Facts) == Library::None)
        Scopes.insert(
            DILocation::get(F.getContext(), 0, 0, Scope, At->getInlinedAt()));

  DIBuilder Info(L.M, false, F.getSubprogram()->getUnit());
  IRBuilder<> B(&F.front(), F.front().begin());
  auto Declare = [&](StringRef Name, DIType *T, Value *Address) {
    AllocaInst *Slot = B.CreateAlloca(B.getPtrTy());
    B.CreateStore(B.CreateAddrSpaceCast(Address, B.getPtrTy()), Slot,
                  /*isVolatile=*/true);
    for (const DILocation *At : Scopes)
      Info.insertDeclare(
          Slot, Info.createAutoVariable(At->getScope(), Name, nullptr, 0, T),
          Info.createExpression({dwarf::DW_OP_deref}), At, B.GetInsertPoint());
  };
  DIType *Dim3 = describeDim3(Info);
  Declare("threadIdx", Dim3, L.threadAddress(B, offsetof(Thread, Index)));
  for (auto [Name, Offset] :
       {std::pair("blockIdx", offsetof(Registers, BlockIndex)),
        std::pair("blockDim", offsetof(Registers, BlockSize)),
        std::pair("gridDim", offsetof(Registers, GridSize))})
    Declare(Name, Dim3, L.registerAddress(B, Offset));
  for (GlobalVariable *Global : Variables) {
    SmallVector<DIGlobalVariableExpression *, 1> Described;
    Global->getDebugInfo(Described);
    if (Described.empty() || !isUsedIn(*Global, F))
      continue;
    if (DIGlobalVariable *Source = Described.front()->getVariable();
        !Source->getName().empty())
      Declare(Source->getName(), Source->getType(), Global);
  }
}

void exposeToDebugger(Lowering &L, ArrayRef<GlobalVariable *> Variables) {
  for (Function &F : L.M)
    if (DISubprogram *Scope = F.getSubprogram();
        !F.isDeclaration() && Scope &&
        Scope->getUnit()->getEmissionKind() == DICompileUnit::FullDebug)
      expose(L, F, Variables);
}

} // namespace cucheck::cpu
