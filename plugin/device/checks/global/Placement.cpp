// Adds the placeholders of the check of global races to a function.

#include "device/checks/global/GlobalRaces.h"
#include "device/checks/shadow/RacePlacement.h"
#include "device/model/Ordering.h"
#include "device/model/UsedBytes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace cucheck::abi::conflicts;

namespace cucheck {

SmallVector<ShadowPlaceholder, 0> globalPlaceholdersOf(Function &F) {
  return shadowPlaceholdersOf(F, ShadowEvent::GlobalAccess,
                              ShadowEvent::GridSync);
}

void markGridSyncs(Module &M, const SourceFacts &Facts) {
  for (Function &F : M)
    if (endsGridSync(F, Facts))
      for (BasicBlock &Block : F)
        if (isa<ReturnInst>(Block.getTerminator())) {
          IRBuilder<> B(Block.getTerminator());
          ShadowPlaceholder{ShadowEvent::GridSync, B.getInt32(0)}
              .emit(B)
              ->setConvergent();
        }
}

static AccessKind kindOf(const Access &A, const AccessPart &Part) {
  if (!(A.Flags & abi::Writes))
    return Part.IsAtomic ? AccessKind::AtomicRead : AccessKind::Read;
  if (!Part.IsAtomic)
    return AccessKind::Write;
  if (effectsOf(*A.I).AtomicScope == MemoryScope::Block)
    return AccessKind::NarrowUpdate;
  // atomicAdd(p, 0) is a common way to read atomically.
  auto *Update = dyn_cast<AtomicRMWInst>(A.I);
  bool OnlyReads = Update &&
                   is_contained({AtomicRMWInst::Add, AtomicRMWInst::Or},
                                Update->getOperation()) &&
                   isa<ConstantInt>(Update->getValOperand()) &&
                   cast<ConstantInt>(Update->getValOperand())->isZero();
  return OnlyReads ? AccessKind::AtomicRead : AccessKind::Update;
}

/// The store that writes back to where \p Read has read, as in `*p += x`.
static StoreInst *storeAfter(Instruction &Read) {
  auto *Load = dyn_cast<LoadInst>(&Read);
  for (Instruction *I = Load ? Load->getNextNode() : nullptr; I;
       I = I->getNextNode()) {
    auto *Store = dyn_cast<StoreInst>(I);
    if (Store && Store->getPointerOperand() == Load->getPointerOperand() &&
        Store->getAccessType() == Load->getType())
      return Store;
    if (I->mayHaveSideEffects() && !asShadowPlaceholder(*I) &&
        runtimeCallName(*I).empty())
      break;
  }
  return nullptr;
}

/// The init check's placeholder must stay right before an atomic access, to be
/// skipped with it if it is out of bounds.
static Instruction *justBefore(Instruction &Access) {
  Instruction *Previous = Access.getPrevNode();
  std::optional<ShadowPlaceholder> N =
      Previous ? asShadowPlaceholder(*Previous) : std::nullopt;
  return N && N->What == ShadowEvent::Update ? Previous : &Access;
}

static void addSignals(const Access &A, const AccessPart &Part,
                       const SourceFacts &Facts) {
  auto Within = static_cast<uint8_t>(asScope(orderingScopeOf(*A.I, Facts)));
  IRBuilder<> B(justBefore(*A.I));
  if (A.Flags & abi::Writes && !Part.Locks &&
      kindOf(A, Part) != AccessKind::AtomicRead)
    ShadowPlaceholder{
        ShadowEvent::Signal, B.getInt32(0), A.Pointer, nullptr,
        static_cast<uint8_t>(Within | (Part.Unlocks ? IsLock : 0))}
        .emit(B);
  if (!Part.Observes)
    return;
  B.SetInsertPoint(A.I->getNextNode());
  B.SetCurrentDebugLocation(A.I->getDebugLoc());
  Value *IsFailed = B.getFalse();
  if (Part.Locks)
    IsFailed = B.CreateICmpNE(
        isa<AtomicCmpXchgInst>(A.I) ? B.CreateExtractValue(A.I, 0) : A.I,
        unlockedValue(*A.I));
  ShadowPlaceholder{ShadowEvent::Observation,
                    B.CreateZExt(IsFailed, B.getInt32Ty()), A.Pointer, nullptr,
                    static_cast<uint8_t>(Within | (Part.Spins ? Spins : 0) |
                                         (Part.Locks ? IsLock : 0))}
      .emit(B);
}

static bool isFollowed(const Access &A, const Exemptions &Exempt) {
  Spaces In = spacesOf(A.Pointer);
  return (In.Global || In.Static) && A.Role == AccessRole::Plain &&
         !A.IsStrided && !A.IsMapped && !Exempt.cover(*A.I);
}

void addGlobalPlaceholders(Function &F, const SourceFacts &Facts,
                           const Exemptions &Exempt) {
  SmallVector<Access, 0> Accesses = findAccesses(F).Known;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  SmallVector<AccessPart, 0> Parts = findParts(Accesses, Loops, Facts);

  // The placeholders would count as uses, so all this comes first.
  UsedBytes Used(/*SeesAllCalls=*/!Facts.IsRelocatable);
  DenseMap<const Access *, ByteRuns> UsedParts;
  DenseMap<const Access *, Instruction *> Places;
  SmallPtrSet<Instruction *, 8> WritesBack;
  for (auto [A, Part] : zip(Accesses, Parts)) {
    if (!isFollowed(A, Exempt))
      continue;
    bool IsPlainRead = A.Flags == abi::Reads && !Part.IsUncached;
    if (std::optional<ByteRuns> Runs =
            A.Flags == abi::Reads ? Used.of(*A.I) : std::nullopt)
      UsedParts[&A] = std::move(*Runs);
    else if (StoreInst *Store =
                 IsPlainRead && !Part.IsAtomic ? storeAfter(*A.I) : nullptr) {
      WritesBack.insert(Store);
      continue;
    }
    // Whoever sees the effect of a flag's write must also find it recorded.
    Places[&A] = Part.IsUncached ? justBefore(*A.I)
                                 : placeOfAccess(*A.I, Dominators, Loops,
                                                 /*StopsAtFlags=*/true);
  }

  for (auto [A, Part] : zip(Accesses, Parts)) {
    Instruction *Place = Places.lookup(&A);
    if (!Place)
      continue;
    IRBuilder<> B(Place);
    B.SetCurrentDebugLocation(A.I->getDebugLoc());
    AccessKind Kind = kindOf(A, Part);
    Value *Written = Kind == AccessKind::Write ? foldedValue(B, *A.I) : nullptr;
    auto *Fixed = dyn_cast<ConstantInt>(A.Size);
    auto Emit = [&](Value *Size, Value *Pointer) {
      ShadowPlaceholder N{ShadowEvent::GlobalAccess, Size, Pointer, Written};
      N.Detail =
          static_cast<uint32_t>(Kind) | (Part.IsUncached ? IsUncached : 0) |
          (Part.Observes ? Observes : 0) |
          (WritesBack.contains(A.I) ? AlsoReads : 0) | (Written ? HasValue : 0);
      N.Flags = Log2(commonAlignment(A.Alignment, Fixed ? Fixed->getZExtValue()
                                                        : !isPtx(*A.I)));
      N.emit(B);
    };
    if (auto Runs = UsedParts.find(&A); Runs == UsedParts.end())
      Emit(B.CreateZExt(A.Size, B.getInt64Ty()), A.Pointer);
    else
      for (auto [Offset, Size] : Runs->second)
        Emit(B.getInt64(Size), B.CreatePtrAdd(A.Pointer, B.getInt64(Offset)));
  }

  for (auto [A, Part] : zip(Accesses, Parts))
    if (Part.IsUncached && A.Role == AccessRole::Plain &&
        !spacesOf(A.Pointer).isLocal())
      addSignals(A, Part, Facts);
}

} // namespace cucheck
