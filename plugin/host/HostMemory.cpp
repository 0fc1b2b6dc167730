// Tells the runtime about host memory, so that it can check the host end of a
// copy and name what a stray pointer points to. It runs after optimisation, so
// that only what is still in memory costs anything.

#include "common/Annotations.h"
#include "common/Locations.h"
#include "host/CallFinder.h"
#include "host/HostPass.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cucheck {

static StringRef heapAllocatorName(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Call.getType()->isPointerTy() || Call.isMustTailCall())
    return "";
  StringRef Name = Callee->getName();
  return StringSwitch<StringRef>(Name)
      .Cases({"malloc", "calloc", "realloc", "aligned_alloc"}, Name)
      .StartsWith("_Znwm", Name == "_ZnwmPv" ? "" : "new")
      .StartsWith("_Znam", Name == "_ZnamPv" ? "" : "new[]")
      .Default("");
}

static void tagHeapBlocks(Function &F, Records &Emit,
                          const SourceFacts &Facts) {
  SmallVector<CallBase *> Allocations;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (!heapAllocatorName(*Call).empty())
        Allocations.push_back(Call);
  for (CallBase *Call : Allocations) {
    SiteInfo Site(*Call, heapAllocatorName(*Call), Facts);
    if (Site.Flags & abi::Site::InLibrary)
      continue;
    IRBuilder<> B(&*afterCall(*Call));
    callRuntime(B, "__cucheck_tag_block", {Call, Emit.site(Site)});
  }
}

static bool containsArray(const Type *T) {
  return T->isArrayTy() || any_of(T->subtypes(), containsArray);
}

/// Arrays may reach a copy by any route. Other variables are far more common,
/// and are worth the cost only if they are given to CUDA on the spot.
static SmallVector<AllocaInst *> findBuffers(Function &F,
                                             const SourceFacts &Facts) {
  SmallPtrSet<const Value *, 8> GivenToCuda;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (Call && Call->isMustTailCall())
      return {};
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (Callee && Callee->getName().starts_with("__cucheck_cudaMem"))
      for (Value *Argument : Call->args())
        if (Argument->getType()->isPointerTy())
          GivenToCuda.insert(getUnderlyingObject(Argument));
  }
  SmallVector<AllocaInst *> Buffers;
  for (Instruction &I : F.getEntryBlock()) {
    auto *Alloca = dyn_cast<AllocaInst>(&I);
    if (Alloca && Alloca->isStaticAlloca() && variableFacts(I, Facts) &&
        (GivenToCuda.contains(Alloca) ||
         (containsArray(Alloca->getAllocatedType()) &&
          PointerMayBeCaptured(Alloca, /*ReturnCaptures=*/true))))
      Buffers.push_back(Alloca);
  }
  return Buffers;
}

static void announceBuffer(AllocaInst &Buffer, Records &Emit,
                           const SourceFacts &Facts) {
  Function &F = *Buffer.getFunction();
  SmallVector<Instruction *> Starts;
  SmallVector<Instruction *> Ends;
  for (User *U : Buffer.users())
    if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U))
      (Marker->getIntrinsicID() == Intrinsic::lifetime_start ? Starts : Ends)
          .push_back(Marker);
  if (Starts.empty())
    Starts.push_back(&Buffer);
  if (Ends.empty())
    for (BasicBlock &Block : F)
      if (isa<ReturnInst, ResumeInst>(Block.getTerminator()))
        Ends.push_back(Block.getTerminator());

  std::optional<TypeSize> Size = Buffer.getAllocationSize(F.getDataLayout());
  Constant *Variable = Emit.variable(*variableFacts(Buffer, Facts),
                                     Size ? Size->getFixedValue() : 0);
  IRBuilder<> B(F.getContext());
  for (Instruction *Start : Starts) {
    B.SetInsertPoint(Start->getNextNode());
    callRuntime(B, "__cucheck_enter_scope", {&Buffer, Variable});
  }
  for (Instruction *End : Ends) {
    B.SetInsertPoint(End);
    callRuntime(B, "__cucheck_leave_scope", &Buffer);
  }
}

static SmallVector<Constant *> listGlobals(Module &M, Records &Emit,
                                           const SourceFacts &Facts) {
  SmallVector<Constant *> List;
  for (GlobalVariable &Global : M.globals()) {
    const VariableFacts *Variable = variableFacts(Global, Facts);
    // Sections are laid out by hand to be walked as one array.
    if (!Variable || Global.isDeclarationForLinker() || Global.hasSection() ||
        Global.isThreadLocal() || Global.isInterposable() ||
        Global.getAddressSpace() != 0)
      continue;
    uint64_t Size = M.getDataLayout().getTypeAllocSize(Global.getValueType());
    List.push_back(
        ConstantStruct::getAnon({&Global, Emit.variable(*Variable, Size)}));
  }
  return List;
}

/// The name that \p Stub is registered under. It stands beside the stub in the
/// call of __cudaRegisterFunction or, with clang's newer driver, in a table.
static StringRef deviceName(const Function &Stub) {
  for (const User *U : Stub.users()) {
    const auto *Call = dyn_cast<CallBase>(U);
    const auto *Entry = dyn_cast<ConstantStruct>(U);
    if (Call ? Call->getCalledOperand()->getName() != "__cudaRegisterFunction"
             : !Entry || Entry->getType()->isLiteral() ||
                   Entry->getType()->getName() != "struct.__tgt_offload_entry")
      continue;
    for (const Value *Operand : U->operand_values())
      if (StringRef Name; getConstantStringInfo(Operand, Name))
        return Name;
  }
  return Stub.getName();
}

static SmallVector<Constant *> listKernels(Module &M, Records &Emit) {
  SmallVector<Constant *> List;
  for (Function &F : M)
    if (!F.isDeclarationForLinker() && isKernelStub(F))
      List.push_back(ConstantStruct::getAnon({&F, Emit.string(deviceName(F))}));
  return List;
}

/// Whether \p U does more with a stub than to launch or register its kernel.
static bool exposes(const Use &U) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return !Callee ||
         !(Call->isCallee(&U) || is_contained({"__cudaRegisterFunction",
                                               "__cucheck_cudaLaunchKernel"},
                                              Callee->getName()));
}

static Constant *findExposedStub(Module &M, Records &Emit) {
  for (Function &F : M)
    if (isKernelStub(F) && any_of(F.uses(), exposes))
      return &F;
  return Emit.null();
}

static Constant *findImage(Module &M, Records &Emit) {
  const GlobalVariable *Wrapper = M.getNamedGlobal("__cuda_fatbin_wrapper");
  return Wrapper && Wrapper->hasInitializer()
             ? Wrapper->getInitializer()->getAggregateElement(2)
             : Emit.null();
}

/// The symboliser does not know which folder such a path starts from.
static std::string listRelativeFiles(Module &M, const SourceFacts &Facts) {
  DebugInfoFinder Finder;
  Finder.processModule(M);
  SmallSetVector<const DIFile *, 8> Files;
  for (const DIScope *Scope : Finder.scopes())
    Files.insert(Scope->getFile());
  for (const DISubprogram *Subprogram : Finder.subprograms())
    Files.insert(Subprogram->getFile());
  std::string List;
  for (const DIFile *File : Files)
    if (File && !File->getFilename().starts_with("/") &&
        !Facts.isLibraryFile(pathOf(*File)))
      List += File->getFilename().str() + "\n" + pathOf(*File) + "\n";
  return List;
}

static void registerModule(Module &M, Records &Emit, const SourceFacts &Facts) {
  Constant *Exposed = findExposedStub(M, Emit);
  SmallVector<Constant *> Globals = listGlobals(M, Emit, Facts);
  SmallVector<Constant *> Kernels = listKernels(M, Emit);
  if (Globals.empty() && Facts.ApiFunctions.empty())
    return;
  Constant *Record = Emit.record(
      {Emit.string(join(Facts.LibraryFolders, "\n")),
       Emit.string(listRelativeFiles(M, Facts)), findImage(M, Emit), Exposed,
       Emit.i64(Globals.size()), Emit.array(Globals, "cucheck.globals"),
       Emit.i64(Kernels.size()), Emit.array(Kernels, "cucheck.kernels")},
      "cucheck.module");
  constexpr int BeforeUserCode = 1;
  auto Calling = [&](StringRef Hook, StringRef Name) {
    return defineFunction(
        M, Name, [&](IRBuilder<> &B) { callRuntime(B, Hook, Record); });
  };
  appendToGlobalCtors(M, Calling("__cucheck_register_module", "cucheck.load"),
                      BeforeUserCode);
  if (Facts.CheckInit)
    appendToGlobalCtors(M, Calling("__cucheck_check_init", "cucheck.init"),
                        BeforeUserCode);
  appendToGlobalDtors(M, Calling("__cucheck_remove_module", "cucheck.unload"),
                      BeforeUserCode);
}

void describeHostMemory(Module &M, const SourceFacts &Facts) {
  Records Emit(M);
  for (Function *F : checkedFunctions(M)) {
    // Launches and allocations note their callers by walking frame pointers.
    if (F->getFnAttribute("frame-pointer").getValueAsString() != "all")
      F->addFnAttr("frame-pointer", "non-leaf");
    tagHeapBlocks(*F, Emit, Facts);
    for (AllocaInst *Buffer : findBuffers(*F, Facts))
      announceBuffer(*Buffer, Emit, Facts);
  }
  registerModule(M, Emit, Facts);
  if (usesRuntime(M))
    stampVersion(M);
}

} // namespace cucheck
