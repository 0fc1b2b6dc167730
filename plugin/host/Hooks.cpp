#include "host/Hooks.h"

#include "common/Locations.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

CallInst *Hooks::call(IRBuilder<> &B, StringRef Name,
                      ArrayRef<Value *> Arguments, Type *Result) {
  auto Types = map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  auto *Type = FunctionType::get(Result ? Result : B.getVoidTy(), Types, false);
  CallInst *Call = B.CreateCall(M.getOrInsertFunction(Name, Type), Arguments);
  Call->setDoesNotThrow();
  // The return address has to stand for this line alone.
  Call->addFnAttr(Attribute::NoMerge);
  Call->setTailCallKind(CallInst::TCK_NoTail);
  return Call;
}

Constant *Hooks::siteOf(const Instruction &I) {
  SiteInfo Site(I, "", Facts);
  if (Site.Flags & abi::Site::InLibrary || !isUsersCode(I, Facts))
    return Emit.null();
  Constant *&Known =
      Sites[{Site.Where.File, Site.Where.Line, Site.Where.Column}];
  return Known ? Known : Known = Emit.site(Site);
}

Value *Hooks::load(IRBuilder<> &B, StringRef Variable, size_t Size,
                   size_t Offset) {
  Constant *Record =
      M.getOrInsertGlobal(Variable, ArrayType::get(B.getInt64Ty(), Size / 8));
  LoadInst *Load = B.CreateAlignedLoad(
      B.getInt64Ty(), B.CreateConstGEP1_64(B.getInt8Ty(), Record, Offset),
      Align(8));
  Load->setAtomic(AtomicOrdering::Unordered);
  Load->setNoSanitizeMetadata();
  return Load;
}

void gatherAllocas(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  auto End = Entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &I : make_early_inc_range(make_range(End, Entry.end())))
    if (auto *Alloca = dyn_cast<AllocaInst>(&I);
        Alloca && Alloca->isStaticAlloca())
      Alloca->moveBefore(End);
}

Value *MemoryCall::bytes(IRBuilder<> &B) const {
  Value *Each = B.CreateZExtOrTrunc(Size, B.getInt64Ty());
  return Count ? B.CreateMul(Each, B.CreateZExtOrTrunc(Count, B.getInt64Ty()))
               : Each;
}

std::optional<MemoryCall> asMemoryCall(const CallBase &Call) {
  /// Argument numbers.
  struct Shape {
    int Written = -1, Read = -1, Size = -1, Count = -1, AlsoRead = -1;
  };
  const Function *Callee = Call.getCalledFunction();
  StringRef Name = isa<MemTransferInst>(Call)          ? "memcpy"
                   : isa<MemSetInst>(Call)             ? "memset"
                   : Callee && Callee->isDeclaration() ? Callee->getName()
                                                       : "";
  if (Name.consume_back("_chk") && !Name.consume_front("__"))
    return std::nullopt;
  Shape S =
      StringSwitch<Shape>(Name)
          .Cases({"memcpy", "memmove", "mempcpy"}, {0, 1, 2})
          .Case("memset", {0, -1, 2})
          .Cases({"memcmp", "bcmp"}, {-1, 0, 2, -1, 1})
          .Cases({"fwrite", "fwrite_unlocked"}, {-1, 0, 1, 2})
          .Cases({"write", "pwrite", "pwrite64", "send", "_ZNSo5writeEPKcl"},
                 {-1, 1, 2})
          .Default({});
  // The program may have a function of its own with such a name.
  bool Fits = S.Size >= 0;
  auto Argument = [&](int N, bool IsPointer) -> Value * {
    if (N < 0)
      return nullptr;
    Value *V =
        N < static_cast<int>(Call.arg_size()) ? Call.getArgOperand(N) : nullptr;
    Fits &= V && (IsPointer ? V->getType()->isPointerTy() &&
                                  !V->getType()->getPointerAddressSpace()
                            : V->getType()->isIntegerTy());
    return V;
  };
  MemoryCall Found{Argument(S.Written, true), Argument(S.Read, true),
                   Argument(S.AlsoRead, true), Argument(S.Size, false),
                   Argument(S.Count, false)};
  return Fits ? std::optional(Found) : std::nullopt;
}

} // namespace cucheck
