// The prelude makes a __managed__ variable a __device__ one in a section of its
// own. On the host it then becomes what nvcc makes of it, a pointer that cudart
// sets when the module is loaded, so that objects from both compilers can share
// it.
//
//   @v = global i32 undef        __cudaRegisterVar(%handle, @v, ...)
//   load i32, ptr @v
// becomes
//   @v = global ptr null         __cudaRegisterManagedVar(%handle, @v, ...)
//   call void @cucheck.managed.ensure()
//   %address = load ptr, ptr @v
//   load i32, ptr %address

#include "common/Annotations.h"
#include "dialect/Dialect.h"
#include "host/Records.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cucheck {

using GlobalSet = SmallSetVector<GlobalVariable *, 8>;

static GlobalSet findManagedVariables(Module &M) {
  GlobalSet Found;
  for (GlobalVariable &Global : M.globals())
    if (Global.getSection() == "__nv_managed_data__")
      Found.insert(&Global);
  return Found;
}

void markManagedVariables(Module &Device) {
  IRBuilder<> B(Device.getContext());
  for (GlobalVariable *Variable : findManagedVariables(Device)) {
    Variable->setSection("");
    Device.getOrInsertNamedMetadata("nvvm.annotations")
        ->addOperand(MDNode::get(B.getContext(),
                                 {ValueAsMetadata::get(Variable),
                                  MDString::get(B.getContext(), "managed"),
                                  ValueAsMetadata::get(B.getInt32(1))}));
  }
}

/// Adds the globals whose initial values hold the address of \p C.
static void findHolders(Constant &C, GlobalSet &Holders) {
  for (User *U : C.users())
    if (auto *Global = dyn_cast<GlobalVariable>(U)) {
      if (!Global->getName().starts_with("llvm."))
        Holders.insert(Global);
    } else if (isa<ConstantExpr, ConstantAggregate>(U)) {
      findHolders(*cast<Constant>(U), Holders);
    }
}

/// The function that is given the module's handle, to register its contents.
static Function *findRegistration(Module &Host) {
  for (Function &F : Host)
    if (F.getName().starts_with("__cudaRegisterLinkedBinary") && !F.use_empty())
      return cast<Function>(cast<CallBase>(F.user_back())->getArgOperand(0));
  return Host.getFunction("__cuda_register_globals");
}

namespace {

class ManagedLowering {
public:
  ManagedLowering(Module &M, const SourceFacts &Facts)
      : M(M), Facts(Facts), B(M.getContext()),
        Start(createFunction("cucheck.managed.start")),
        Ensure(createFunction("cucheck.managed.ensure")),
        IsReady(createVariable(B.getInt8Ty(), "cucheck.managed.ready")),
        Handle(createVariable(B.getPtrTy(), "cucheck.managed.handle")) {}

  void run(const GlobalSet &Variables) {
    if (Function *Register = findRegistration(M)) {
      B.SetInsertPoint(Register->front().begin());
      B.CreateStore(Register->getArg(0), Handle);
    }
    defineEnsure();
    Instruction *Loaded = defineStart();
    GlobalSet Holders;
    for (GlobalVariable *Variable : Variables) {
      if (Facts.isChecked())
        announce(*Variable, Loaded);
      findHolders(*Variable, Holders);
    }
    for (GlobalVariable *Holder : Holders)
      initializeLate(*Holder, Loaded);
    for (GlobalVariable *Variable : Variables)
      replaceWithPointer(*Variable);
  }

private:
  Function *createFunction(StringRef Name) {
    Function *F = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                   GlobalValue::InternalLinkage, Name, M);
    F->setDoesNotThrow();
    return F;
  }

  GlobalVariable *createVariable(Type *T, StringRef Name) {
    return new GlobalVariable(M, T, /*isConstant=*/false,
                              GlobalValue::InternalLinkage,
                              Constant::getNullValue(T), Name);
  }

  /// Gives \p F the body `if (Condition()) {}`, and moves into the braces.
  void defineAsIf(Function &F, function_ref<Value *()> Condition) {
    BasicBlock *Entry = BasicBlock::Create(M.getContext(), "", &F);
    BasicBlock *Then = BasicBlock::Create(M.getContext(), "", &F);
    BasicBlock *Done = BasicBlock::Create(M.getContext(), "", &F);
    B.SetInsertPoint(Entry);
    B.CreateCondBr(Condition(), Then, Done);
    ReturnInst::Create(M.getContext(), Done);
    B.SetInsertPoint(BranchInst::Create(Done, Then));
  }

  void defineEnsure() {
    defineAsIf(*Ensure, [&] {
      LoadInst *Flag = B.CreateLoad(B.getInt8Ty(), IsReady);
      Flag->setAtomic(AtomicOrdering::Acquire);
      return B.CreateIsNull(Flag);
    });
    B.CreateCall(Start);
  }

  /// Returns the point at which the variables have just got their addresses.
  Instruction *defineStart() {
    Start->addFnAttr(Attribute::NoInline);
    defineAsIf(*Start, [&] {
      return B.CreateIsNotNull(
          B.CreateCall(M.getOrInsertFunction("__cudaInitModule", B.getInt8Ty(),
                                             B.getPtrTy()),
                       B.CreateLoad(B.getPtrTy(), Handle)));
    });
    StoreInst *Set = B.CreateStore(B.getInt8(1), IsReady);
    Set->setAtomic(AtomicOrdering::Release);
    return Set;
  }

  void announce(GlobalVariable &Variable, Instruction *Loaded) {
    Type *T = Variable.getValueType();
    if (!T->isSized())
      return;
    VariableFacts Declared;
    Declared.Name = demangle(Variable.getName());
    const VariableFacts *Defined = variableFacts(Variable, Facts);
    Records Emit(M);
    B.SetInsertPoint(Loaded);
    callRuntime(
        B, "__cucheck_add_managed",
        {&Variable, Emit.variable(Defined ? *Defined : Declared,
                                  M.getDataLayout().getTypeAllocSize(T))});
  }

  /// Clang took the address for a constant, as in `int *list[] = {&v}`.
  void initializeLate(GlobalVariable &Holder, Instruction *Loaded) {
    if (Holder.isThreadLocal())
      return M.getContext().emitError(
          "cucheck: '" + demangle(Holder.getName()) +
          "' is thread-local, and cannot start with the address of a "
          "__managed__ variable; assign to it instead");
    GlobalSet Outer;
    findHolders(Holder, Outer);
    // Only its uses in this file can be made to wait for the address.
    constexpr int DefaultPriority = 65535;
    if (!Holder.isDiscardableIfUnused() || !Outer.empty())
      appendToGlobalCtors(M, Ensure, DefaultPriority);
    forEachUse(Holder, [](Use &) {});
    B.SetInsertPoint(Loaded);
    B.CreateAlignedStore(Holder.getInitializer(), &Holder, Holder.getAlign());
    Holder.setInitializer(Constant::getNullValue(Holder.getValueType()));
    Holder.setConstant(false);
  }

  /// Calls \p Visit for each use of \p Global in code, with the builder at a
  /// point before it where the module has been loaded.
  void forEachUse(GlobalVariable &Global, function_ref<void(Use &)> Visit) {
    convertUsersOfConstantsToInstructions({&Global});
    for (Use *U : SmallVector<Use *>(make_pointer_range(Global.uses()))) {
      auto *At = dyn_cast<Instruction>(U->getUser());
      if (!At || U->get() != &Global)
        continue;
      if (auto *Phi = dyn_cast<PHINode>(At))
        At = Phi->getIncomingBlock(*U)->getTerminator();
      B.SetInsertPoint(At);
      if (At->getFunction() != Start)
        B.CreateCall(Ensure);
      Visit(*U);
    }
  }

  void replaceWithPointer(GlobalVariable &Variable) {
    auto *Pointer = new GlobalVariable(
        M, B.getPtrTy(), /*isConstant=*/false, Variable.getLinkage(),
        Variable.isDeclaration() ? nullptr
                                 : Constant::getNullValue(B.getPtrTy()));
    Pointer->takeName(&Variable);
    Pointer->copyAttributesFrom(&Variable);
    Pointer->setComdat(Variable.getComdat());
    Pointer->setAlignment(Align(alignof(void *)));

    for (User *U : make_early_inc_range(Variable.users()))
      if (auto *Call = dyn_cast<CallInst>(U);
          Call && Call->getCalledOperand()->getName() == "__cudaRegisterVar") {
        Call->setCalledFunction(M.getOrInsertFunction(
            "__cudaRegisterManagedVar", Call->getFunctionType()));
        Call->replaceUsesOfWith(&Variable, Pointer);
      }
    forEachUse(Variable, [&](Use &U) {
      Value *Address = B.CreateLoad(B.getPtrTy(), Pointer);
      if (auto *Phi = dyn_cast<PHINode>(U.getUser()))
        Phi->setIncomingValueForBlock(Phi->getIncomingBlock(U), Address);
      else
        U.set(Address);
    });
    Variable.replaceAllUsesWith(Pointer);
    Variable.eraseFromParent();
  }

  Module &M;
  const SourceFacts &Facts;
  IRBuilder<> B;
  Function *Start;
  /// Calls Start unless that has succeeded before.
  Function *Ensure;
  GlobalVariable *IsReady;
  GlobalVariable *Handle;
};

} // namespace

void lowerManagedVariables(Module &Host, const SourceFacts &Facts) {
  GlobalSet Variables = findManagedVariables(Host);
  if (Variables.empty())
    return;
  bindAnnotations(Host);
  ManagedLowering(Host, Facts).run(Variables);
}

} // namespace cucheck
