// Turns the placeholders of the check of global races into calls of the
// runtime, and has each barrier, warp sync and fence advance the thread's
// state.

#include "device/checks/global/GlobalRaces.h"
#include "device/core/Debug.h"
#include "device/core/Occupancy.h"
#include "device/model/Variables.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#define DEBUG_TYPE "global-race"

using namespace llvm;
using namespace cucheck::abi::conflicts;

namespace cucheck {

STATISTIC(NumGlobalAccesses, "Global accesses that are checked for races");

SiteTable::SiteTable(Module &M)
    : Table(new GlobalVariable(M, Type::getInt8Ty(M.getContext()), true,
                               GlobalValue::InternalLinkage, nullptr,
                               "__cucheck_sites", nullptr,
                               GlobalValue::NotThreadLocal, GlobalSpace)) {}

uint32_t SiteTable::numberOf(Constant *Site, Value *Pointer) {
  auto Roots = findRoots(Pointer);
  auto *Global =
      Roots.size() == 1 ? dyn_cast<GlobalVariable>(Roots[0]) : nullptr;
  std::pair Key(Site, Global && asVariable(*Global) ? Global : nullptr);
  if (Numbers.size() + 1 < AccessSite::MaxCount)
    Numbers.try_emplace(Key, Numbers.size() + 1);
  return Numbers.lookup(Key);
}

Constant *SiteTable::address() const {
  return ConstantExpr::getAddrSpaceCast(
      Table, PointerType::getUnqual(Table->getContext()));
}

void SiteTable::finish(Constant *Link, DeviceContext &Context) {
  Table->removeDeadConstantUsers();
  if (Table->use_empty())
    return Table->eraseFromParent();
  IRBuilder<> B(Table->getContext());
  Constant *Null = ConstantPointerNull::get(B.getPtrTy());
  SmallVector<Constant *, 0> Entries{
      ConstantStruct::getAnon({Link ? Link : Null, Null, Null, B.getInt64(0)})};
  for (auto [Site, Global] : Numbers.keys())
    Entries.push_back(
        Global ? ConstantStruct::getAnon(
                     {Site,
                      Context.Descriptors.variable(
                          nameVariable(*Global, Context.Facts),
                          asVariable(*Global)->Space),
                      ConstantExpr::getPointerCast(Global, B.getPtrTy()),
                      B.getInt64(asVariable(*Global)->Size)})
               : ConstantStruct::getAnon({Site, Null, Null, B.getInt64(0)}));
  Table->replaceInitializer(ConstantArray::get(
      ArrayType::get(Entries[0]->getType(), Entries.size()), Entries));
  Table->setAlignment(Align(alignof(AccessSite)));
}

static int32_t accessFlagsOf(const ShadowPlaceholder &N) {
  auto Kind = static_cast<AccessKind>(N.Detail & KindMask);
  if (Kind == AccessKind::Write)
    return abi::Writes | (N.Detail & AlsoReads ? abi::Reads : 0);
  return Kind >= AccessKind::Update ? Updates : abi::Reads;
}

namespace {

class GlobalEmitter {
public:
  GlobalEmitter(FunctionShadow &State, FunctionVersion &Version,
                const GlobalPlan &Plan, OptionalRuntime &Runtime,
                SiteTable &Sites, SiteTable &FunctionSites)
      : State(State), Version(Version), Plan(Plan), Runtime(Runtime),
        Sites(Sites), FunctionSites(FunctionSites),
        Placeholders(globalPlaceholdersOf(State.F)) {}

  std::string run() {
    // The checks add fences and calls of their own.
    SmallVector<Instruction *> Others;
    for (Instruction &I : instructions(State.F))
      if (Plan.HasFences && (asScope(effectsOf(I).Fence) != Scope::None ||
                             otherSyncOf(I, State.Facts) != Scope::None))
        Others.push_back(&I);
    if (!isKernel(State.F))
      enterFunction();
    else if (!enterKernel())
      return Shifts->describe();
    // Writes get the numbers first.
    for (const ShadowPlaceholder &N :
         make_filter_range(Placeholders, writesGlobal))
      Sites.numberOf(siteOf(N), N.Pointer);
    for (const auto &Batch : formBatches())
      checkAccesses(Batch);
    for (const ShadowPlaceholder &N : Placeholders)
      follow(N);
    for (Instruction *I : State.Syncs)
      followBarrier(*I);
    for (Instruction *I : Others)
      followFence(*I);
    return Shifts ? Shifts->describe() : "";
  }

private:
  using Batch = SmallVector<ShadowPlaceholder, 4>;

  /// False if no access can need a cell.
  bool enterKernel() {
    Value *Thread = Plan.SharesState ? State.thread() : nullptr;
    Instruction *Next = afterSlots(Version);
    if (Next->getParent() == State.start()->getParent()
            ? State.start()->comesBefore(Next)
            : !Next->getParent()->isEntryBlock())
      Start = Next;
    else
      Start = State.start()->getNextNode();
    Start = new FreezeInst(State.Launch, "", Start->getIterator());
    Shifts.emplace(Placeholders, Plan, Version, *Start);
    IRBuilder<> B(Start);
    Value *Needs = Shifts->emitNeedsCells();
    if (Needs == B.getFalse())
      return false;
    // For the serial, the time, and the bounds and shifts of the objects.
    constexpr unsigned HeldWords = 11;
    holdRegisters(State.F, HeldWords);
    Racer = State.reserve(RacerBytes);
    Extent Hull = Plan.SharesState ? Shifts->emitHull(B)
                                   : Extent{B.getInt64(0), B.getInt64(0)};
    Runtime.call(B, "global_enter",
                 {Racer, Sites.address(),
                  Plan.HasFences
                      ? static_cast<Value *>(State.reserve(KnowledgeBytes))
                      : ConstantPointerNull::get(B.getPtrTy()),
                  B.getInt32(Shifts->finest()), Hull.Lo, Hull.End});
    Value *IsShared =
        Thread ? State.Runtime.call(B, "race_share", {Thread, Racer}) : nullptr;
    MayCheck = IsShared && Plan.CalleesSync ? IsShared : B.getTrue();
    Salt = Shifts->salt(B);
    // A later sync of the grid would begin again.
    if (!isa<Constant>(Needs) && !syncsGrid(State.F))
      B.SetInsertPoint(
          SplitBlockAndInsertIfThen(Needs, Start, /*Unreachable=*/false));
    begin(B, /*IsFirst=*/true);
    return true;
  }

  void enterFunction() {
    Value *Thread = State.thread();
    IRBuilder<> B(State.start());
    Racer = Runtime.call(B, "global_resume",
                         {State.Runtime.call(B, "race_shared", Thread),
                          State.reserve(RacerBytes)});
    HasSites =
        Runtime.call(B, "global_has_sites", {Racer, FunctionSites.address()});
  }

  void begin(IRBuilder<> &B, bool IsFirst) {
    auto [Serial, Time] = Runtime.emitSerial(B, Salt, IsFirst);
    Value *Cluster = B.getInt32(0);
    for (auto Side : {Intrinsic::nvvm_read_ptx_sreg_cluster_nctaid_z,
                      Intrinsic::nvvm_read_ptx_sreg_cluster_nctaid_y,
                      Intrinsic::nvvm_read_ptx_sreg_cluster_nctaid_x})
      if (Plan.UsesClusters)
        Cluster =
            B.CreateOr(B.CreateShl(Cluster, 8), B.CreateIntrinsic(Side, {}));
    Runtime.call(B, "global_begin",
                 {Racer, B.CreateSelect(MayCheck, Serial, B.getInt32(0)), Time,
                  Cluster});
  }

  Constant *siteOf(const ShadowPlaceholder &N) const {
    return State.Descriptors.access(*N.Call, accessFlagsOf(N));
  }

  /// Reads wait for each other, so that one branch skips all those of objects
  /// that the launch does not write.
  SmallVector<Batch, 0> formBatches() const {
    constexpr size_t MaxReads = 16;
    SmallVector<Batch, 0> Batches;
    for (BasicBlock &Block : State.F) {
      bool IsOpen = false;
      for (Instruction &I : Block) {
        std::optional<ShadowPlaceholder> N = asShadowPlaceholder(I);
        if (!N || N->What != ShadowEvent::GlobalAccess) {
          IsOpen &= N ? !concernsGlobalRaces(I) : !I.mayHaveSideEffects();
          continue;
        }
        bool IsPlainRead = !writesGlobal(*N) && !(N->Detail & IsUncached);
        if (!IsOpen || !IsPlainRead || Batches.back().size() == MaxReads)
          Batches.emplace_back();
        Batches.back().push_back(*N);
        IsOpen = IsPlainRead;
      }
    }
    return Batches;
  }

  void checkAccesses(ArrayRef<ShadowPlaceholder> Accesses) {
    IRBuilder<> B(Accesses.back().Call);
    SmallVector<std::pair<const ShadowPlaceholder *, Value *>, 4> Checked;
    SmallSetVector<Value *, 4> Chosen;
    for (const ShadowPlaceholder &N : Accesses) {
      Value *Shift = Shifts ? Shifts->emitFor(B, N)
                            : Runtime.call(B, "global_shift",
                                           {Racer, addressOf(B, N.Pointer)});
      if (Shift == B.getInt32(NoShift))
        continue;
      Checked.emplace_back(&N, Shift);
      Chosen.insert(Shift);
    }
    if (Checked.empty())
      return;
    // NoShift has all the bits of any other shift.
    Value *IsAny =
        B.CreateICmpNE(B.CreateAnd(Chosen.getArrayRef()), B.getInt32(NoShift));
    if (!isa<Constant>(IsAny) || mustStayConverged(State.F))
      branchRarely(B, IsAny);
    for (auto [N, Shift] : Checked) {
      ++NumGlobalAccesses;
      LLVM_DEBUG(dbgs() << State.F.getName() << ": " << *N->Pointer << '\n');
      B.SetCurrentDebugLocation(N->Call->getDebugLoc());
      Constant *Site = siteOf(*N);
      uint32_t Number = Sites.numberOf(Site, N->Pointer);
      uint32_t Bits = N->Detail | (State.Facts.IsForCpu ? IsOnCpu : 0);
      Value *Numbered =
          B.getInt32(Bits | (Number + (HasSites ? AccessSite::InFunction : 0))
                                << NumberShift);
      SmallVector<Value *> Arguments = {
          Racer,
          defined(B, addressOf(B, N->Pointer)),
          B.CreateTrunc(N->Operand, B.getInt32Ty()),
          Shift,
          HasSites ? B.CreateSelect(HasSites, Numbered, B.getInt32(Bits))
                   : Numbered,
          defined(B, N->extraWord(B))};
      Instruction *Next = &*B.GetInsertPoint();
      // An access that is seldom checked is not worth the code of a second
      // call.
      if (!Plan.HasFences && Shifts->isUsuallyChecked(*N))
        branchRarely(B,
                     B.CreateNot(Runtime.call(B, "global_is_done", Arguments)));
      Arguments.append({Site, State.Launch});
      Runtime.call(B, "global_access", Arguments);
      B.SetInsertPoint(Next);
    }
  }

  void follow(const ShadowPlaceholder &N) {
    IRBuilder<> B(N.Call);
    if (N.What == ShadowEvent::Signal && Plan.HasFences) {
      Runtime.call(B, "global_signal",
                   {Racer, addressOf(B, N.Pointer), B.getInt32(N.Detail)});
    } else if (N.What == ShadowEvent::Observation) {
      Runtime.call(B, "global_observe",
                   {Racer, addressOf(B, N.Pointer), B.getInt32(N.Detail),
                    B.CreateIsNotNull(N.Operand)});
    } else if (N.What == ShadowEvent::GridSync && isKernel(State.F)) {
      // Elsewhere, the flags and fences inside it are followed.
      begin(B, /*IsFirst=*/false);
    }
  }

  void followBarrier(Instruction &I) {
    IRBuilder<> B(&I);
    Sync Kind = syncOf(I);
    if (Kind == Sync::Block)
      Runtime.call(B, "global_barrier", Racer);
    else if (Kind == Sync::MaskedWarp)
      Runtime.call(B, "global_meet", {Racer, effectsOf(I).LaneMask});
    else if (Kind == Sync::Warp)
      Runtime.call(B, "global_meet_any", Racer);
  }

  void followFence(Instruction &I) {
    IRBuilder<> B(&I);
    auto Call = [&](StringRef Name, Scope Within) {
      Runtime.call(B, Name, {Racer, B.getInt32(static_cast<uint32_t>(Within))});
    };
    Scope Within = otherSyncOf(I, State.Facts);
    if (Scope Fence = asScope(effectsOf(I).Fence); Fence != Scope::None)
      Call("global_fence", Fence);
    if (Within == Scope::None)
      return;
    // Another block may arrive at any mbarrier.
    if (Plan.UsesClusters || !isKernel(State.F))
      Within = std::max(Within, Scope::Cluster);
    Call("global_release", Within);
    B.SetInsertPoint(I.getNextNode());
    Call("global_acquire", Within);
  }

  FunctionShadow &State;
  FunctionVersion &Version;
  const GlobalPlan &Plan;
  OptionalRuntime &Runtime;
  SiteTable &Sites, &FunctionSites;
  SmallVector<ShadowPlaceholder, 0> Placeholders;
  /// In a kernel.
  std::optional<CellShifts> Shifts;
  Instruction *Start = nullptr;
  Value *Salt = nullptr, *MayCheck = nullptr;
  /// In any other function.
  Value *HasSites = nullptr;
  Value *Racer = nullptr;
};

} // namespace

std::string emitGlobalChecks(FunctionShadow &State, FunctionVersion &Version,
                             const GlobalPlan &Plan, OptionalRuntime &Runtime,
                             SiteTable &Sites, SiteTable &FunctionSites) {
  return GlobalEmitter(State, Version, Plan, Runtime, Sites, FunctionSites)
      .run();
}

} // namespace cucheck
