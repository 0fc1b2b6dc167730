#include "device/core/DeviceRuntime.h"

#include "cucheck/abi/Device.h"
#include "cucheck/abi/Kernels.h"
#include "device/model/Target.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

asm(".pushsection .rodata\n"
    ".balign 4\n"
    "__cucheck_bitcode_begin:\n"
    ".incbin \"" CUCHECK_DEVICE_BITCODE "\"\n"
    "__cucheck_bitcode_end:\n"
    ".balign 4\n"
    "__cucheck_shadow_begin:\n"
    ".incbin \"" CUCHECK_SHADOW_BITCODE "\"\n"
    "__cucheck_shadow_end:\n"
    ".balign 4\n"
    "__cucheck_optional_begin:\n"
    ".incbin \"" CUCHECK_OPTIONAL_BITCODE "\"\n"
    "__cucheck_optional_end:\n"
    ".popsection");
#pragma GCC visibility push(hidden)
extern "C" const char __cucheck_bitcode_begin[];
extern "C" const char __cucheck_bitcode_end[];
extern "C" const char __cucheck_shadow_begin[];
extern "C" const char __cucheck_shadow_end[];
extern "C" const char __cucheck_optional_begin[];
extern "C" const char __cucheck_optional_end[];
#pragma GCC visibility pop

using namespace llvm;

namespace cucheck {

StringRef mainRuntimeBitcode() {
  return StringRef(__cucheck_bitcode_begin,
                   __cucheck_bitcode_end - __cucheck_bitcode_begin);
}

StringRef shadowRuntimeBitcode() {
  return StringRef(__cucheck_shadow_begin,
                   __cucheck_shadow_end - __cucheck_shadow_begin);
}

StringRef optionalRuntimeBitcode() {
  return StringRef(__cucheck_optional_begin,
                   __cucheck_optional_end - __cucheck_optional_begin);
}

DeviceRuntime::DeviceRuntime(Module &M, StringRef Bitcode) : M(M) {
  Library = cantFail(
      parseBitcodeFile(MemoryBufferRef(Bitcode, "cucheck"), M.getContext()));
  // The runtime takes on the module's target and settings.
  Library->setTargetTriple(M.getTargetTriple());
  Library->setDataLayout(M.getDataLayout());
  while (!Library->named_metadata_empty())
    Library->eraseNamedMetadata(&*Library->named_metadata_begin());
  removeFromUsedLists(*Library, [](Constant *) { return true; });
  for (Function &F : *Library) {
    F.removeFnAttr("target-cpu");
    F.removeFnAttr("target-features");
  }
}

CallInst *DeviceRuntime::call(IRBuilder<> &B, StringRef Name,
                              ArrayRef<Value *> Arguments) {
  const Function *Definition =
      Library->getFunction((DeviceRuntimePrefix + Name).str());
  FunctionCallee Callee = M.getOrInsertFunction(Definition->getName(),
                                                Definition->getFunctionType());
  CallInst *Call = B.CreateCall(Callee, Arguments);
  Call->setAttributes(
      Definition->getAttributes().removeFnAttributes(M.getContext()));
  return Call;
}

void DeviceRuntime::allowInlining(StringRef Name) {
  Library->getFunction((DeviceRuntimePrefix + Name).str())
      ->removeFnAttr(Attribute::NoInline);
}

bool DeviceRuntime::mayInline(StringRef Name) const {
  return !Library->getFunction((DeviceRuntimePrefix + Name).str())
              ->hasFnAttribute(Attribute::NoInline);
}

void DeviceRuntime::addKernel(StringRef Name) {
  Function *Definition = Library->getFunction(Name);
  Definition->setLinkage(GlobalValue::WeakODRLinkage);
  M.getOrInsertFunction(Name, Definition->getFunctionType());
}

/// For a direct call, the assembler gives the callee registers on top of all
/// that the caller holds. For a call through a pointer, the callee saves those
/// that it needs. But such a call would also seem to reach any other function
/// whose address is taken, with its registers and its shared memory.
static void
callThroughPointer(Function &Callee,
                   function_ref<bool(const Function &)> SuitsCaller) {
  Module &M = *Callee.getParent();
  if (any_of(M, [](const Function &F) {
        return !isKernel(F) && !F.getName().starts_with(DeviceRuntimePrefix) &&
               isAddressTaken(F);
      }))
    return;
  SmallVector<User *> Calls(Callee.users());
  erase_if(Calls, [&](User *U) {
    return !SuitsCaller(*cast<CallInst>(U)->getFunction());
  });
  if (Calls.empty())
    return;
  // Direct calls of a function whose address is taken cost as many registers as
  // indirect ones, so those keep a copy of their own.
  ValueToValueMapTy Copies;
  Function *Target =
      Callee.hasNUses(Calls.size()) ? &Callee : CloneFunction(&Callee, Copies);
  std::string Name = (Callee.getName() + "_pointer").str();
  if (Target != &Callee)
    Target->setName(Callee.getName() + "_copy");
  auto *Pointer = new GlobalVariable(
      M, Callee.getType(), /*isConstant=*/false, GlobalValue::InternalLinkage,
      Target, Name, nullptr, GlobalValue::NotThreadLocal, GlobalSpace,
      /*isExternallyInitialized=*/true);
  for (User *U : Calls) {
    auto *Call = cast<CallInst>(U);
    // A volatile load would have the assembler let lanes leave a loop apart.
    Call->setCalledOperand(
        IRBuilder<>(Call).CreateLoad(Callee.getType(), Pointer));
  }
}

/// Inlines the calls of \p F, but not where a function has dozens of lookups,
/// as the body of a lambda that captures by reference may. Each lookup has
/// loops, and with hundreds of those the assembler takes minutes.
static void inlineCalls(Function &F) {
  constexpr unsigned MaxInlinedLookups = 48;
  DenseMap<const Function *, unsigned> Lookups;
  for (User *U : F.users())
    Lookups[cast<CallBase>(U)->getFunction()] += isLookup(*U);
  for (User *U : make_early_inc_range(F.users()))
    if (auto &Call = *cast<CallBase>(U);
        Lookups[Call.getFunction()] <= MaxInlinedLookups) {
      InlineFunctionInfo Info;
      InlineFunction(Call, Info);
    }
}

void DeviceRuntime::link(bool Optimize) {
  bool UsesGlobals = Library->getNamedGlobal(abi::GlobalsSymbol);
  for (Function &F : *Library)
    if (!F.isDeclaration() && !isKernel(F))
      Defined.push_back(F.getName().str());
  if (Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded))
    return;

  // Separately compiled files share one state, and nothing else.
  if (GlobalVariable *State = M.getNamedGlobal(abi::StateSymbol);
      State && !State->isDeclaration())
    State->setLinkage(GlobalValue::WeakAnyLinkage);
  for (StringRef Name : Defined) {
    Function *F = M.getFunction(Name);
    if (!F)
      continue;
    F->setLinkage(GlobalValue::InternalLinkage);
    F->setComdat(nullptr);
    if (Optimize && !F->hasFnAttribute(Attribute::NoInline))
      inlineCalls(*F);
    if (F->use_empty())
      F->eraseFromParent();
  }

  // Each file has its own list of globals, which only the runtime reads.
  if (GlobalVariable *Globals = M.getNamedGlobal(abi::GlobalsSymbol);
      Globals && UsesGlobals) {
    Globals->setLinkage(GlobalValue::InternalLinkage);
    Globals->removeDeadConstantUsers();
    if (Globals->use_empty())
      Globals->eraseFromParent();
  }
}

void DeviceRuntime::linkForChecks(bool Optimize, const SourceFacts &Facts) {
  // A large kernel would spill all that it holds around each indirect call.
  constexpr unsigned MaxCallerSize = 1500;
  link(Optimize);
  if (Optimize && !Facts.IsRelocatable && !Facts.IsLoadedModule)
    callThroughPointers({}, MaxCallerSize);
}

void DeviceRuntime::callThroughPointers(ArrayRef<StringRef> Names,
                                        unsigned MaxCallerSize) {
  DenseSet<const Function *> Small;
  for (const Function &F : M)
    if (F.getInstructionCount() <= MaxCallerSize)
      Small.insert(&F);
  for (StringRef Name : Defined)
    if (Function *F = M.getFunction(Name);
        F && Name.consume_front(DeviceRuntimePrefix) &&
        (Names.empty() || is_contained(Names, Name)))
      callThroughPointer(
          *F, [&](const Function &Caller) { return Small.contains(&Caller); });
}

} // namespace cucheck
