#include "device/trace/Tracing.h"

#include "common/Annotations.h"
#include "device/Clones.h"
#include "device/Reach.h"
#include "device/Variables.h"
#include "device/trace/Probes.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace cucheck::abi::order;

namespace cucheck {

/// These keep the time to compile in bounds. Writes come first.
static constexpr size_t MaxCloneProbes = 384;
static constexpr size_t MaxArmedProbes = 96;
/// The roots of any more share a channel of each mode.
static constexpr size_t MaxRootedGroups = 24;

/// A copy of \p General whose callees are inlined, as far as is reasonable.
/// Without \p NumWords more parameters, it is only a draft.
static Function *copyWhole(Function &General, const Survey &Surveyed,
                           unsigned NumWords, const Twine &Name) {
  constexpr unsigned MaxCalls = 32;
  constexpr unsigned MaxInstructions = 20000;
  SmallVector<Type *> Parameters(General.getFunctionType()->params());
  Parameters.append(NumWords, Type::getInt64Ty(General.getContext()));
  Function *Clone = Function::Create(
      FunctionType::get(General.getReturnType(), Parameters, false),
      General.getLinkage(), Name, General.getParent());
  ValueToValueMapTy Copies;
  for (auto [Old, New] : zip(General.args(), Clone->args()))
    Copies[&Old] = &New;
  if (NumWords)
    copySharedVariables(General, Copies);
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Clone, &General, Copies,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);

  auto IsWorthIt = [&](Function &Callee) {
    if (Callee.isDeclaration() || Callee.isInterposable() ||
        Clone->getInstructionCount() > MaxInstructions)
      return false;
    Reach Calls = explore(Callee);
    return !Calls.Recurses && isInlineViable(Callee).isSuccess() &&
           any_of(Calls.Functions, [&](Function *F) {
             return any_of(instructions(*F), [&](Instruction &I) {
               return !Surveyed.accessesOf(I).empty();
             });
           });
  };
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(*Clone))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  for (unsigned Next = 0, Inlined = 0;
       Next < Calls.size() && Inlined < MaxCalls; ++Next) {
    Function *Callee = Calls[Next]->getCalledFunction();
    InlineFunctionInfo Info;
    if (Callee && IsWorthIt(*Callee) &&
        InlineFunction(*Calls[Next], Info).isSuccess()) {
      append_range(Calls, Info.InlinedCallSites);
      ++Inlined;
    }
  }
  return Clone;
}

namespace {

class KernelTracer {
public:
  KernelTracer(Function &Kernel, const Survey &Surveyed, DeviceContext &Context)
      : Kernel(Kernel), Surveyed(Surveyed), Context(Context) {}

  void run() {
    Reach Calls = explore(Kernel);
    bool IsObscure = Calls.CallsUnknown && Context.Facts.IsRelocatable;
    auto Include = [&](const SurveyedFunction &Facts) {
      HasFence |= Facts.HasFence;
      Header.Flags |= Facts.Waits ? TraceInfo::Waits : 0;
      IsObscure |= Facts.IsObscure;
    };
    for (Function *F : Calls.Functions)
      Include(Surveyed.factsOf(*F));
    if (Calls.CallsUnknown)
      Include(Surveyed.factsOfAnyCallee());
    if (IsObscure)
      for (Mode How : {Mode::FlagRead, Mode::FlagWrite})
        groupFor({}, How);

    // A compact kernel has only a fast clone, which is armed as the kernel is.
    Module &M = *Kernel.getParent();
    std::string Name = Kernel.getName().str();
    Function *General = M.getFunction(Name + abi::CloneSuffix);
    SmallVector<std::pair<Function *, SmallVector<Probe, 0>>, 2> Armed;
    for (Function *F :
         {&Kernel, General ? nullptr : M.getFunction(Name + abi::FastSuffix)})
      if (F)
        Armed.emplace_back(F, findProbes(*F, MaxArmedProbes));
    if (General)
      addClone(*General);
    else
      findFlags(Kernel);

    SurveyedFunction Own = Surveyed.factsOf(Kernel);
    if (Own.Key.size() == Kernel.arg_size() &&
        none_of(Kernel.args(), [](Argument &A) { return A.hasByValAttr(); }))
      Header.Flags |= TraceInfo::HasWholeKey;
    GlobalVariable *Info = describe(Own.Key);
    for (auto &[F, Probes] : Armed)
      emitArmedProbes(*F, Probes, *Info, Own.Key, Context);
  }

private:
  void addClone(Function &General) {
    // Inlining shows the channels, whose number decides the parameters.
    Function *Draft = copyWhole(General, Surveyed, 0, "");
    bool HasProbes = !findProbes(*Draft, MaxCloneProbes).empty();
    findFlags(*Draft);
    Draft->eraseFromParent();
    unsigned NumWords = 1 + AccessGroups.size();
    if (!HasProbes || !hasRoomFor(General, NumWords * sizeof(uint64_t)))
      return;
    Function *Clone = copyWhole(General, Surveyed, NumWords,
                                Kernel.getName() + abi::order::CloneSuffix);
    emitCloneProbes(*Clone, findProbes(*Clone, MaxCloneProbes),
                    AccessGroups.size(), Context);
    // It has to take any block that the kernel takes.
    if (Attribute Limit = Kernel.getFnAttribute("nvvm.maxnreg");
        Limit.isValid())
      Clone->addFnAttr(Limit);
    Header.Flags |= TraceInfo::HasClone;
  }

  unsigned groupFor(TraceRoot From, Mode How) {
    for (int Try = 0; Try < 2; ++Try) {
      for (auto [Index, Known] : enumerate(AccessGroups))
        if (Known.first.key() == From.key() && Known.second == How)
          return Index;
      if (AccessGroups.size() >= MaxRootedGroups)
        From = {};
    }
    AccessGroups.emplace_back(From, How);
    return AccessGroups.size() - 1;
  }

  unsigned siteFor(const Position &Where) {
    std::string Text = Where.File + '\0' + std::to_string(Where.Line) + ":" +
                       std::to_string(Where.Column) + '\0';
    auto [Entry, IsNew] = Sites.try_emplace(Text, Sites.size() + 1);
    if (IsNew)
      SiteStrings += Text;
    return Entry->second;
  }

  bool isFlag(const SurveyedAccess &S) const {
    return S.How == Strength::Flag || (S.How == Strength::Update && HasFence);
  }

  /// Calls \p Visit with each of the program's own accesses in \p F.
  void
  forEachAccess(Function &F,
                function_ref<void(Access &, const SurveyedAccess &, TraceRoot)>
                    Visit) const {
    for (Access &A : findAccesses(F).Known)
      for (const SurveyedAccess &S : Surveyed.accessesOf(*A.I)) {
        if (S.Flags != A.Flags)
          continue;
        std::optional<TraceRoot> From = S.Root;
        if (S.Root.From == Root::Unknown)
          From = traceRootOf(A.Pointer);
        if (From)
          Visit(A, S, *From);
        break;
      }
  }

  SmallVector<Probe, 0> findProbes(Function &F, size_t Limit) {
    SmallVector<Probe, 0> Probes;
    forEachAccess(F, [&](Access &A, const SurveyedAccess &S, TraceRoot From) {
      if (isFlag(S) || !S.IsCertain)
        return;
      // A matrix's rows have gaps between them.
      if (auto *Call = dyn_cast<IntrinsicInst>(A.I);
          Call && Call->getCalledFunction()->getName().contains("wmma"))
        A.Size = ConstantInt::get(A.Size->getType(), A.Alignment.value());
      unsigned AccessGroup =
          groupFor(From, A.Flags & abi::Atomic   ? Mode::Atomic
                         : A.Flags & abi::Writes ? Mode::Write
                                                 : Mode::Read);
      Probe Whole{A, AccessGroups[AccessGroup].first, AccessGroup,
                  siteFor(S.Where)};
      if (Whole.Site >= 1U << SizeShift)
        return;
      if (!S.Used)
        return Probes.push_back(Whole);
      for (auto [Offset, Size] : *S.Used) {
        Probe &Part = Probes.emplace_back(Whole);
        Part.Offset = Offset;
        Part.Size = ConstantInt::get(A.Size->getType(), Size);
      }
    });
    // Each channel gets its turn, so that a long unrolled loop leaves room.
    DenseMap<unsigned, unsigned> Counts;
    SmallVector<std::pair<unsigned, size_t>, 0> Turns;
    for (auto [Index, P] : enumerate(Probes))
      Turns.emplace_back(
          Counts[P.AccessGroup]++ * (P.Flags == abi::Reads ? 4 : 1), Index);
    sort(Turns);
    SmallVector<Probe, 0> Chosen;
    for (auto [Turn, Index] : ArrayRef(Turns).take_front(Limit))
      Chosen.push_back(Probes[Index]);
    return Chosen;
  }

  void findFlags(Function &Version) {
    for (Function *F : explore(Version).Functions)
      forEachAccess(
          *F, [&](Access &A, const SurveyedAccess &S, TraceRoot From) {
            if (isFlag(S) && A.Flags & abi::Reads && !A.I->use_empty())
              groupFor(From, Mode::FlagRead);
            if (isFlag(S) && A.Flags & abi::Writes)
              groupFor(From, Mode::FlagWrite);
          });
  }

  std::string nameOf(const TraceRoot &From) const {
    if (From.Variable)
      return nameVariable(*From.Variable, Context.Facts).Name;
    int Index = functionFactsIndex(Kernel);
    if (From.From == Root::Parameter && Index >= 0)
      for (const PointerFacts &P : Context.Facts.Functions[Index].Pointers)
        if (P.Parameter == From.Parameter && P.Offset == From.Offset)
          return P.Name;
    return "";
  }

  GlobalVariable *describe(ArrayRef<KeyPart> Key) {
    std::string Bytes;
    std::string Strings;
    auto Append = [&](const auto &Record) {
      Bytes.append(reinterpret_cast<const char *>(&Record), sizeof(Record));
    };
    Header.NumGroups = AccessGroups.size();
    Header.NumKeyParts = Key.size();
    Header.NumSites = Sites.size();
    // Its padding would make the output differ from run to run.
    Bytes.assign(reinterpret_cast<const char *>(&Header),
                 offsetof(TraceInfo, NumSites) + sizeof(Header.NumSites));
    Bytes.resize(sizeof(Header));
    for (const auto &[From, How] : AccessGroups) {
      Append(AccessGroup{From.From, How, From.Parameter, From.Offset});
      Strings += (From.Variable ? From.Variable->getName().str() : "") + '\0' +
                 nameOf(From) + '\0';
    }
    for_each(Key, Append);
    Constant *Contents = ConstantDataArray::getString(
        Kernel.getContext(), Bytes + Strings + SiteStrings);
    auto *Info = new GlobalVariable(
        *Kernel.getParent(), Contents->getType(), /*isConstant=*/false,
        Kernel.hasExternalLinkage() ? GlobalValue::ExternalLinkage
                                    : GlobalValue::WeakAnyLinkage,
        Contents, Kernel.getName() + abi::order::InfoSuffix, nullptr,
        GlobalValue::NotThreadLocal, GlobalSpace,
        /*isExternallyInitialized=*/true);
    Info->setAlignment(Align(alignof(TraceInfo)));
    return Info;
  }

  Function &Kernel;
  const Survey &Surveyed;
  DeviceContext &Context;
  TraceInfo Header{};
  bool HasFence = false;
  SmallVector<std::pair<TraceRoot, Mode>> AccessGroups;
  StringMap<unsigned> Sites;
  std::string SiteStrings;
};

} // namespace

void addTracing(Function &Kernel, const Survey &Surveyed,
                DeviceContext &Context) {
  KernelTracer(Kernel, Surveyed, Context).run();
}

} // namespace cucheck
