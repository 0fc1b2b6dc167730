#include "host/Records.h"

#include "common/Locations.h"
#include "cucheck/abi/Version.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cucheck {

SiteInfo::SiteInfo(const Instruction &Call, StringRef Callee,
                   const SourceFacts &Facts)
    : Callee(Callee) {
  auto Frames = userFrames(Call.getDebugLoc(), Facts);
  if (!Frames.empty())
    Where = Frames.front().Where;
  if (!Where.Line || Facts.isLibraryFile(Where.File))
    Flags |= abi::Site::InLibrary;
  if (Facts.CheckRace)
    Flags |= abi::Site::ChecksRaces;
}

GlobalVariable *Records::global(Constant *Contents, StringRef Name,
                                bool Writable) {
  auto *Global =
      new GlobalVariable(M, Contents->getType(), !Writable,
                         GlobalValue::PrivateLinkage, Contents, Name);
  Global->setNoSanitizeMetadata();
  if (!Writable)
    Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return Global;
}

Constant *Records::string(StringRef Text) {
  Constant *&Known = Strings[Text];
  if (!Known) {
    GlobalVariable *Global =
        global(ConstantDataArray::getString(M.getContext(), Text),
               "cucheck.string", false);
    Global->setAlignment(Align(1));
    Known = Global;
  }
  return Known;
}

Constant *Records::record(ArrayRef<Constant *> Fields, StringRef Name,
                          bool Writable) {
  return global(ConstantStruct::getAnon(Fields), Name, Writable);
}

Constant *Records::array(ArrayRef<Constant *> Items, StringRef Name) {
  if (Items.empty())
    return null();
  auto *Type = ArrayType::get(Items.front()->getType(), Items.size());
  return global(ConstantArray::get(Type, Items), Name, false);
}

Constant *Records::site(const SiteInfo &Info) {
  SmallVector<Constant *> Arguments;
  for (const ArgumentFacts &A : Info.Arguments)
    Arguments.push_back(ConstantStruct::getAnon(
        {string(A.Name), string(A.Pointee.Name), i32(A.Pointee.Size),
         i32(static_cast<uint32_t>(A.Pointee.Class)), i32(A.Flags)}));
  return record({string(Info.Where.File), i32(Info.Where.Line),
                 i32(Info.Where.Column), string(Info.Callee), i32(Info.Flags),
                 i32(Arguments.size()), array(Arguments, "cucheck.arguments"),
                 Info.Mistake.empty() ? null() : string(Info.Mistake), null()},
                "cucheck.site", /*Writable=*/true);
}

Constant *Records::variable(const VariableFacts &Variable, uint64_t Size) {
  return record({string(Variable.Name), string(Variable.Declared.File),
                 i32(Variable.Declared.Line), i32(Variable.Declared.Column),
                 i64(Size)},
                "cucheck.variable");
}

Constant *Records::cudartFunctions() {
  if (Cudart)
    return Cudart;
  // The type is of no account: only the runtime calls them.
  auto *AnyType = FunctionType::get(B.getInt32Ty(), false);
#define CUCHECK_DECLARE(Name)                                                  \
  cast<Constant>(M.getOrInsertFunction(#Name, AnyType).getCallee()),
  Constant *Functions[] = {CUCHECK_CUDART_FUNCTIONS(CUCHECK_DECLARE)};
#undef CUCHECK_DECLARE
  Cudart = array(Functions, "cucheck.cudart");
  return Cudart;
}

void callRuntime(IRBuilderBase &B, StringRef Name,
                 ArrayRef<Value *> Arguments) {
  auto Types = map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  B.CreateCall(
      B.GetInsertBlock()->getModule()->getOrInsertFunction(
          Name, FunctionType::get(B.getVoidTy(), Types, false),
          AttributeList().addFnAttribute(B.getContext(), Attribute::NoUnwind)),
      Arguments);
}

Function *defineFunction(Module &M, StringRef Name,
                         function_ref<void(IRBuilder<> &)> EmitBody) {
  IRBuilder<> B(M.getContext());
  Function *F = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                 GlobalValue::InternalLinkage, Name, M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  EmitBody(B);
  B.CreateRetVoid();
  return F;
}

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

SmallVector<Function *> checkedFunctions(Module &M) {
  SmallVector<Function *> Found;
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasFnAttribute(Attribute::Naked))
      Found.push_back(&F);
  return Found;
}

Instruction *insertRareBranch(Value *Condition, Instruction &Place) {
  return SplitBlockAndInsertIfThen(
      Condition, Place.getIterator(), /*Unreachable=*/false,
      MDBuilder(Place.getContext()).createUnlikelyBranchWeights());
}

BasicBlock::iterator afterCall(CallBase &Call) {
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  if (!Invoke)
    return std::next(Call.getIterator());
  if (!Invoke->getNormalDest()->getSinglePredecessor())
    SplitEdge(Invoke->getParent(), Invoke->getNormalDest());
  return Invoke->getNormalDest()->getFirstInsertionPt();
}

} // namespace cucheck
