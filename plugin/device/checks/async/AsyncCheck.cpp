// The device's part of the async-race check: a launch records a sample of the
// bytes that it touches, as abi/Order.h describes. The host compares those with
// the bytes of other streams' work.

#include "common/Speculation.h"
#include "cucheck/abi/Kernels.h"
#include "device/checks/Checks.h"
#include "device/checks/async/Async.h"
#include "device/core/Check.h"
#include "device/core/Debug.h"
#include "device/core/Emit.h"
#include "device/model/CallSummary.h"
#include "device/model/Cloning.h"
#include "device/model/Variables.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

#define DEBUG_TYPE "async"

using namespace llvm;
using namespace cucheck::abi::order;

namespace cucheck {

STATISTIC(NumTracedKernels, "Kernels that can record their accesses");
STATISTIC(NumAccessGroups, "Access groups in those kernels");

/// These limit compile time. If there are more accesses, writes are preferred.
static constexpr size_t MaxCloneProbes = 384;
static constexpr size_t MaxKernelProbes = 96;
/// Beyond this many groups, further roots share one group for each mode.
static constexpr size_t MaxRootedGroups = 24;

/// A copy of \p General with \p NumWords more parameters, into which its
/// callees are inlined up to a limit.
static Function *copyWhole(Function &General, const AccessSummary &Summary,
                           unsigned NumWords, const Twine &Name) {
  constexpr unsigned MaxCalls = 32;
  constexpr unsigned MaxInstructions = 20000;
  ValueToValueMapTy Copies;
  Function *Clone = cloneKernel(
      General,
      SmallVector<Type *>(NumWords, Type::getInt64Ty(General.getContext())),
      Name, Copies);

  auto IsWorthIt = [&](Function &Callee) {
    if (Callee.isDeclaration() || Callee.isInterposable() ||
        Clone->getInstructionCount() > MaxInstructions)
      return false;
    CallSummary Calls = summarizeCalls(Callee);
    return !Calls.Recurses && isInlineViable(Callee).isSuccess() &&
           any_of(Calls.Functions, [&](Function *F) {
             return any_of(instructions(*F), [&](Instruction &I) {
               return !Summary.accessesOf(I).empty();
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
  KernelTracer(Function &Kernel, const AccessSummary &Summary,
               DeviceContext &Context)
      : Kernel(Kernel), Summary(Summary), Context(Context) {}

  void run() {
    CallSummary Calls = summarizeCalls(Kernel);
    bool HasHiddenFlags = Calls.CallsUnknown && Context.Facts.IsRelocatable;
    auto Include = [&](const SyncSummary &Facts) {
      HasFence |= Facts.HasFence;
      Header.Flags |= Facts.Waits ? TraceInfo::Waits : 0;
      Header.Flags |=
          Facts.AwaitsEarlierGrid ? TraceInfo::AwaitsEarlierGrid : 0;
      Header.Flags |= Facts.StartsLaterGrid ? TraceInfo::StartsLaterGrid : 0;
      HasHiddenFlags |= Facts.HasHiddenFlags;
    };
    for (Function *F : Calls.Functions)
      Include(Summary.factsOf(*F));
    if (Calls.CallsUnknown) {
      Include(Summary.factsOfAnyCallee());
      Header.Flags |= TraceInfo::AwaitsEarlierGrid;
    }
    Header.Flags |= HasFence ? TraceInfo::HasFence : 0;
    if (HasHiddenFlags)
      for (Mode How : {Mode::FlagRead, Mode::FlagWrite})
        groupFor({}, How);

    // A lean kernel has no general clone to make a tracing clone from. Its fast
    // clone gets the same probes as the kernel itself.
    Module &M = *Kernel.getParent();
    std::string Name = Kernel.getName().str();
    Function *General = M.getFunction(Name + abi::CloneSuffix);
    SmallVector<std::pair<Function *, SmallVector<Probe, 0>>, 2> TracedInPlace;
    for (Function *F :
         {&Kernel, General ? nullptr : M.getFunction(Name + abi::FastSuffix)})
      if (F)
        TracedInPlace.emplace_back(F, findProbes(*F, MaxKernelProbes));
    if (General)
      addClone(*General);
    else
      findFlags(Kernel);

    SyncSummary Own = Summary.factsOf(Kernel);
    if (Own.Key.size() == Kernel.arg_size() &&
        none_of(Kernel.args(), [](Argument &A) { return A.hasByValAttr(); }))
      Header.Flags |= TraceInfo::HasWholeKey;
    ++NumTracedKernels;
    NumAccessGroups += AccessGroups.size();
    LLVM_DEBUG(dbgs() << Name << ": " << AccessGroups.size() << " access groups"
                      << (HasFence ? ", has a fence" : "")
                      << (Header.Flags & TraceInfo::Waits ? ", may wait" : "")
                      << '\n');
    GlobalVariable *Info = describe(Own.Key);
    for (auto &[F, Probes] : TracedInPlace)
      emitKernelProbes(*F, Probes, *Info, Own.Key, Context);
  }

private:
  void addClone(Function &General) {
    // The number of parameters depends on the access groups, which show only
    // after inlining. So a draft is made first.
    Function *Draft = copyWhole(General, Summary, 0, "");
    bool HasProbes = !findProbes(*Draft, MaxCloneProbes).empty();
    findFlags(*Draft);
    Draft->eraseFromParent();
    unsigned NumWords = 1 + AccessGroups.size();
    if (!HasProbes || !hasRoomFor(General, NumWords * sizeof(uint64_t)))
      return;
    Function *Clone = copyWhole(General, Summary, NumWords,
                                Kernel.getName() + abi::order::CloneSuffix);
    emitCloneProbes(*Clone, findProbes(*Clone, MaxCloneProbes),
                    AccessGroups.size(), Context);
    // The clone must accept any block size that the kernel accepts.
    if (Attribute Limit = Kernel.getFnAttribute("nvvm.maxnreg");
        Limit.isValid())
      Clone->addFnAttr(Limit);
    Header.Flags |= TraceInfo::HasClone;
  }

  unsigned groupFor(TraceRoot From, Mode How) {
    for (int Try = 0; Try < 2; ++Try) {
      if (auto *Known = find(AccessGroups, std::pair(From, How));
          Known != AccessGroups.end())
        return Known - AccessGroups.begin();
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

  bool isFlag(const SourceAccess &S) const {
    return S.How == Strength::Flag || (S.How == Strength::Update && HasFence);
  }

  /// Calls \p Visit with each of the program's own accesses in \p F.
  void
  forEachAccess(Function &F,
                function_ref<void(Access &, const SourceAccess &, TraceRoot)>
                    Visit) const {
    for (Access &A : findAccesses(F).Known)
      for (const SourceAccess &S : Summary.accessesOf(*A.I)) {
        if (S.Flags != A.Flags)
          continue;
        std::optional<TraceRoot> From = S.Root;
        if (S.Root.From == Root::Unknown)
          From = traceRootOf(A.Pointer);
        if (From) {
          From->IsEarly = S.IsEarly;
          Visit(A, S, *From);
        }
        break;
      }
  }

  SmallVector<Probe, 0> findProbes(Function &F, size_t Limit) {
    SmallVector<Probe, 0> Probes;
    forEachAccess(F, [&](Access &A, const SourceAccess &S, TraceRoot From) {
      if (isFlag(S) || !S.IsCertain)
        return;
      // The gaps between a matrix's rows are not touched, so only its first
      // element is recorded.
      if (A.IsStrided)
        A.Size = ConstantInt::get(A.Size->getType(), A.Alignment.value());
      unsigned Group = groupFor(From, A.Flags & abi::Atomic   ? Mode::Atomic
                                      : A.Flags & abi::Writes ? Mode::Write
                                                              : Mode::Read);
      Probe Whole{A, AccessGroups[Group].first, Group, siteFor(S.Where)};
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
    // The groups take turns, so that one long unrolled loop cannot use up the
    // limit.
    DenseMap<unsigned, unsigned> Counts;
    SmallVector<std::pair<unsigned, size_t>, 0> Turns;
    for (auto [Index, P] : enumerate(Probes))
      Turns.emplace_back(Counts[P.Group]++ * (P.Flags == abi::Reads ? 4 : 1),
                         Index);
    sort(Turns);
    SmallVector<Probe, 0> Chosen;
    for (auto [Turn, Index] : ArrayRef(Turns).take_front(Limit))
      Chosen.push_back(Probes[Index]);
    return Chosen;
  }

  void findFlags(Function &Version) {
    for (Function *F : summarizeCalls(Version).Functions)
      forEachAccess(*F, [&](Access &A, const SourceAccess &S, TraceRoot From) {
        if (isFlag(S) && A.Flags & abi::Reads && !A.I->use_empty())
          groupFor(From, Mode::FlagRead);
        if (isFlag(S) && A.Flags & abi::Writes)
          groupFor(From, Mode::FlagWrite);
      });
  }

  std::string nameOf(const TraceRoot &From) const {
    if (From.Variable)
      return nameVariable(*From.Variable, Context.Facts).Name;
    return From.From == Root::Parameter
               ? namePointer(Kernel, From.Parameter, From.Offset, Context.Facts)
                     .Name
               : "";
  }

  GlobalVariable *describe(ArrayRef<KeyPart> Key) {
    std::string Bytes;
    std::string Strings;
    auto Append = [&](const auto &Record) { appendBytes(Bytes, Record); };
    Header.NumGroups = AccessGroups.size();
    Header.NumKeyParts = Key.size();
    Header.NumSites = Sites.size();
    // Its padding would make the output differ from run to run.
    Bytes.assign(reinterpret_cast<const char *>(&Header),
                 offsetof(TraceInfo, NumSites) + sizeof(Header.NumSites));
    Bytes.resize(sizeof(Header));
    for (const auto &[From, How] : AccessGroups) {
      Append(AccessGroup{From.From, How, From.Parameter, From.Offset,
                         From.IsEarly});
      Strings += (From.Variable ? From.Variable->getName().str() : "") + '\0' +
                 nameOf(From) + '\0';
    }
    for_each(Key, Append);
    return defineKernelInfo(Kernel, abi::order::InfoSuffix,
                            Bytes + Strings + SiteStrings,
                            Align(alignof(TraceInfo)), /*HostWrites=*/true);
  }

  Function &Kernel;
  const AccessSummary &Summary;
  DeviceContext &Context;
  TraceInfo Header{};
  bool HasFence = false;
  SmallVector<std::pair<TraceRoot, Mode>> AccessGroups;
  StringMap<unsigned> Sites;
  std::string SiteStrings;
};

class AsyncCheck : public DeviceCheck {
public:
  explicit AsyncCheck(CheckList &Checks) : Optimized(Checks.Optimized) {}

  void markSource(Module &M) override {
    if (Optimized)
      markSourceLoads(M);
  }

  void analyze(DeviceContext &Context) override {
    for (Function *F : functionsToCheck(Context.M))
      Summary.add(*F, Context);
  }

  void publish(Function &Kernel, DeviceContext &Context) override {
    KernelTracer(Kernel, Summary, Context).run();
  }

private:
  bool Optimized;
  AccessSummary Summary;
};

} // namespace

void addAsyncCheck(CheckList &Checks) { Checks.get<AsyncCheck>(); }

} // namespace cucheck
