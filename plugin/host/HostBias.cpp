// Tells the runtime of the pointers that host code computes and lets escape, so
// that it can record those that are biased (see abi/Bias.h).
//
//   %q = getelementptr i8, ptr %p, i64 %n
//   store ptr %q, ptr %view
// gains, before the store,
//   if (__cucheck_gpu_regions[region of %p] | ...[region of %q])
//     __cucheck_derived(%p, %q)
//
// It runs after optimisation, so a pointer that stays in registers costs
// nothing. A cast between pointer and integer counts as an escape: the runtime
// joins the steps on either side.

#include "cucheck/abi/Bias.h"
#include "host/HostPass.h"
#include "host/Records.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

static bool isCastAddress(Value *V) {
  return match(V, m_CombineOr(m_PtrToInt(m_Value()), m_PtrToAddr(m_Value())));
}

static bool isPointerDifference(Value *V) {
  Value *Subtracted = nullptr;
  return match(V, m_Sub(m_Value(), m_Value(Subtracted))) &&
         isCastAddress(Subtracted);
}

static bool isEvidentOffset(Value *V) {
  return isa<Constant, ZExtInst, SExtInst, MulOperator, ShlOperator>(V) ||
         match(V, m_Neg(m_Value())) || isPointerDifference(V);
}

/// The pointer or integer that \p V adds an offset to, or null.
static Value *steppedFrom(Value *V) {
  Value *Left = nullptr;
  Value *Right = nullptr;
  if (auto *Offset = dyn_cast<GetElementPtrInst>(V))
    return Offset->getPointerOperand();
  if (match(V, m_Freeze(m_Value(Left))) ||
      match(V, m_Intrinsic<Intrinsic::ptrmask>(m_Value(Left), m_Value())) ||
      match(V, m_And(m_Value(Left), m_Negative())))
    return Left;
  if (match(V, m_Sub(m_Value(Left), m_Value())))
    return isPointerDifference(V) ? nullptr : Left;
  if (match(V, m_Add(m_Value(Left), m_Value(Right))))
    return isCastAddress(Right) || isEvidentOffset(Left) ? Right : Left;
  return nullptr;
}

namespace {

/// Finds the values that others were computed from.
class Bases {
public:
  struct Sources {
    SmallSetVector<Value *, 4> Roots;
    bool AreOffset = false;
  };

  /// Looks through offsets, phis and selects.
  static Sources sourcesOf(Value *V) {
    Sources Found;
    SmallSetVector<Value *, 8> Seen;
    Seen.insert(V);
    for (size_t Next = 0; Next < Seen.size(); ++Next) {
      Value *Each = stripOffsets(Seen[Next]);
      Found.AreOffset |= Each != Seen[Next];
      if (auto *Phi = dyn_cast<PHINode>(Each))
        Seen.insert_range(Phi->incoming_values());
      else if (auto *Select = dyn_cast<SelectInst>(Each))
        Seen.insert_range(drop_begin(Select->operands()));
      else
        Found.Roots.insert(Each);
    }
    return Found;
  }

  /// The result has the type of \p V, and is available wherever that is.
  Value *find(Value *V) {
    V = stripOffsets(V);
    if (!isa<PHINode, SelectInst>(V))
      return V;
    if (Value *Base = Known.lookup(V))
      return Base;
    Sources From = sourcesOf(V);
    if (!From.AreOffset || From.Roots.size() == 1)
      return Known[V] = From.AreOffset ? From.Roots.front() : V;
    auto *Merged = cast<Instruction>(V)->clone();
    Merged->insertBefore(cast<Instruction>(V)->getIterator());
    Known[V] = Merged;
    for (Use &Choice : drop_begin(Merged->operands(), isa<SelectInst>(V)))
      Choice.set(find(Choice));
    return Merged;
  }

private:
  /// Stops at an offset that makes a vector of one pointer.
  static Value *stripOffsets(Value *V) {
    for (Value *From = nullptr;
         (From = steppedFrom(V)) && From->getType() == V->getType();)
      V = From;
    return V;
  }

  DenseMap<Value *, Value *> Known;
};

/// A value that is computed from \p Base, on its way out of sight.
struct Escape {
  Instruction *At;
  Value *Base;
  Value *Derived;
};

} // namespace

/// Whether the pointer at \p U can be seen again after that use.
static bool letsPointerEscape(const Use &U) {
  User *By = U.getUser();
  if (const auto *Call = dyn_cast<CallBase>(By)) {
    if (isa<IntrinsicInst>(Call) || !Call->isArgOperand(&U))
      return false;
    unsigned N = Call->getArgOperandNo(&U);
    return !Call->doesNotCapture(N) &&
           !Call->paramHasAttr(N, Attribute::StructRet);
  }
  if (isa<PtrToIntInst>(By))
    return !all_of(By->users(), [](User *Next) {
      return isa<ICmpInst>(Next) || isPointerDifference(Next);
    });
  if (isa<StoreInst>(By))
    return U.getOperandNo() != StoreInst::getPointerOperandIndex();
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(By))
    return U.getOperandNo() != 0;
  return isa<ReturnInst, InsertValueInst, InsertElementInst, ExtractElementInst,
             ShuffleVectorInst>(By);
}

static bool letsIntegerEscape(const Use &U) {
  User *By = U.getUser();
  return isa<StoreInst, ReturnInst, InsertValueInst, InsertElementInst,
             IntToPtrInst>(By) ||
         (isa<CallBase>(By) && !isa<IntrinsicInst>(By));
}

/// Whether the integer at \p U is worth taking for an address. Without a cast
/// in sight, that is an unsigned difference; sums are far too common.
static bool mayBeAddress(const Use &U, const Bases::Sources &From,
                         bool CastsInFunction) {
  if (isa<IntToPtrInst>(U.getUser()) || any_of(From.Roots, isCastAddress))
    return true;
  auto *Last = dyn_cast<OverflowingBinaryOperator>(U.get());
  if (!Last || U->getType()->isVectorTy() ||
      match(Last->getOperand(1), m_CombineOr(m_One(), m_AllOnes())))
    return false;
  // Unoptimised code keeps each step in a variable.
  if (cast<Instruction>(U.getUser())->getFunction()->hasOptNone() &&
      CastsInFunction)
    return true;
  return !Last->hasNoSignedWrap() &&
         (isa<SubOperator>(Last) ||
          match(Last, m_Add(m_Value(), m_Negative())));
}

/// Whether \p Pointer is at a fixed place within what a reference is bound to.
static bool isWithinReference(Value *Pointer, const DataLayout &Layout) {
  if (!Pointer->getType()->isPointerTy())
    return false;
  APInt Offset(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
  auto *Parameter = dyn_cast<Argument>(
      Pointer->stripAndAccumulateInBoundsConstantOffsets(Layout, Offset));
  return Parameter && Offset.ult(Parameter->getDereferenceableBytes());
}

static SmallVector<Escape> findEscapes(Function &F) {
  bool Casts = any_of(instructions(F), IsaPred<PtrToIntInst, IntToPtrInst>);
  SmallVector<Escape> Found;
  SmallVector<std::pair<Instruction *, Value *>> Derived;
  for (BasicBlock &Block : F) {
    SmallPtrSet<Value *, 8> Seen;
    for (Instruction &I : Block) {
      if (auto *Spread = dyn_cast<GetElementPtrInst>(&I);
          Spread && Spread->getType() != Spread->getPointerOperandType())
        Found.push_back({I.getNextNode(), Spread->getPointerOperand(), &I});
      for (Use &U : I.operands()) {
        Type *T = U->getType()->getScalarType();
        bool IsPointer = T == PointerType::getUnqual(F.getContext());
        if (!isa<Instruction>(U) || U->getType()->isScalableTy() ||
            Seen.contains(U) ||
            !(IsPointer ? letsPointerEscape(U)
                        : T->isIntegerTy(64) && letsIntegerEscape(U)))
          continue;
        Bases::Sources From = Bases::sourcesOf(U);
        if (!From.AreOffset ||
            all_of(From.Roots, IsaPred<Constant, AllocaInst>) ||
            (IsPointer ? isWithinReference(U, F.getDataLayout())
                       : !mayBeAddress(U, From, Casts)))
          continue;
        Seen.insert(U);
        Derived.emplace_back(&I, U);
      }
    }
  }
  erase_if(Found, [](const Escape &E) {
    return E.Derived->getType()->isScalableTy();
  });
  Bases Finder;
  for (Escape &E : Found)
    E.Base = Finder.find(E.Base);
  for (auto [At, V] : Derived)
    Found.push_back({At, Finder.find(V), V});
  return Found;
}

/// Nonzero if a GPU's pointers may lie near \p Address.
static Value *emitRegionTest(IRBuilder<> &B, Value *Address) {
  Module &M = *B.GetInsertBlock()->getModule();
  Value *Regions =
      M.getOrInsertGlobal(abi::bias::RegionsSymbol,
                          ArrayType::get(B.getInt8Ty(), abi::bias::NumRegions));
  Value *Index = B.CreateAnd(B.CreateLShr(Address, abi::bias::RegionShift),
                             abi::bias::NumRegions - 1);
  LoadInst *Flag =
      B.CreateLoad(B.getInt8Ty(), B.CreateGEP(B.getInt8Ty(), Regions, Index));
  Flag->setNoSanitizeMetadata();
  return Flag;
}

static void reportEscape(const Escape &E) {
  IRBuilder<> B(E.At);
  auto *Vector = dyn_cast<FixedVectorType>(E.Derived->getType());
  SmallVector<std::array<Value *, 2>> Elements;
  for (unsigned N = 0; N < (Vector ? Vector->getNumElements() : 1); ++N) {
    auto Word = [&](Value *V) {
      if (V->getType()->isVectorTy())
        V = B.CreateExtractElement(V, N);
      return B.CreateFreeze(B.CreateBitOrPointerCast(V, B.getInt64Ty()));
    };
    Elements.push_back({Word(E.Base), Word(E.Derived)});
  }
  // The hook repeats the test, and unoptimised code is spared the branch.
  if (!E.At->getFunction()->hasOptNone()) {
    SmallVector<Value *> Flags;
    for (auto [Base, Derived] : Elements)
      Flags.append({emitRegionTest(B, Base), emitRegionTest(B, Derived)});
    B.SetInsertPoint(
        insertRareBranch(B.CreateIsNotNull(B.CreateOr(Flags)), *E.At));
  }
  for (const auto &Words : Elements)
    callRuntime(B, abi::bias::DerivedHook, Words);
}

/// Lets the runtime tell whether all of the program keeps these records.
static void registerLinkage(Module &M, Records &Emit,
                            const SourceFacts &Facts) {
  SmallVector<Constant *> Defined;
  SmallVector<Constant *> Needed;
  for (GlobalValue &Symbol : M.global_values()) {
    if (!Symbol.getValueType()->isFunctionTy() || Symbol.hasLocalLinkage() ||
        Symbol.hasLinkOnceLinkage())
      continue;
    Constant *Hash =
        Emit.i64(abi::bias::nameHash(Symbol.getName().str().c_str()));
    if (!Symbol.isDeclarationForLinker())
      Defined.push_back(Hash);
    else if (!Symbol.use_empty() && Facts.Imports.contains(Symbol.getName()))
      Needed.push_back(Hash);
  }
  if (Defined.empty() && Needed.empty())
    return;
  Constant *Record = Emit.record(
      {Emit.i64(Defined.size()), Emit.array(Defined, "cucheck.defined"),
       Emit.i64(Needed.size()), Emit.array(Needed, "cucheck.needed")},
      "cucheck.linkage");
  Function *Load = createSanitizerCtor(M, "cucheck.link");
  IRBuilder<> B(Load->getEntryBlock().getTerminator());
  callRuntime(B, "__cucheck_add_linkage", Record);
  appendToGlobalCtors(M, Load, /*Priority=*/1);
}

void recordBiasedPointers(Module &M, const SourceFacts &Facts) {
  Records Emit(M);
  for (Function *F : checkedFunctions(M)) {
    // Only unreachable code can define a value by itself.
    EliminateUnreachableBlocks(*F);
    for (const Escape &E : findEscapes(*F))
      reportEscape(E);
  }
  registerLinkage(M, Emit, Facts);
}

} // namespace cucheck
