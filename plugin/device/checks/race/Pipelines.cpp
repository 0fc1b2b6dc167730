// The race check of a kernel with asynchronous copies, or with barriers other
// than __syncthreads. Each such instruction tells the runtime what it does:
//
//   mbarrier.try_wait p, [bar], parity
// becomes
//   __cucheck_pipe_approach(bar)
//   mbarrier.try_wait p, [bar], parity
//   __cucheck_pipe_waited(bar, parity, p)

#include "cucheck/abi/Shadow.h"
#include "device/checks/race/Race.h"
#include "device/core/TensorMaps.h"
#include "device/model/Accesses.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cucheck::abi::shadow;

namespace cucheck {

template <typename Enum> static Value *constant(IRBuilder<> &B, Enum Which) {
  return B.getInt32(static_cast<uint32_t>(Which));
}

static Value *emitSyncs(IRBuilder<> &B, FunctionShadow &State, bool IsLibrary) {
  return State.Runtime.call(B, "pipe_syncs",
                            {State.thread(), B.getInt1(IsLibrary)});
}

void emitPipelineAccess(IRBuilder<> &B, FunctionShadow &State,
                        const PipelineAccess &A) {
  State.Runtime.call(B, "pipe_access",
                     {State.block(), A.Index,
                      B.CreateTrunc(A.Size, B.getInt32Ty()), constant(B, A.How),
                      A.Tag, emitSyncs(B, State, A.IsLibrary), A.Number, A.Site,
                      State.Launch});
}

void emitPipelineBarrier(FunctionShadow &State, Instruction &Barrier) {
  IRBuilder<> B(&Barrier);
  Value *Turn = State.Runtime.call(B, "pipe_turn", State.thread());
  State.Runtime.call(B, "pipe_arrive_in_block", {State.block(), Turn});
  B.SetInsertPoint(Barrier.getNextNode());
  B.SetCurrentDebugLocation(Barrier.getDebugLoc());
  State.Runtime.call(B, "pipe_pass_in_block", {State.block(), Turn});
}

namespace {

/// Adds the calls around one instruction of PTX.
class PipelineInstruction {
public:
  PipelineInstruction(FunctionShadow &State, Instruction &I, TensorMaps &Maps)
      : State(State), I(I), Does(effectsOf(I)), B(&I) {
    addAccesses(I, Accesses);
    for (Access &A : Accesses)
      if (A.Map) {
        Maps.widenToBox(A);
        BoxBytes = Maps.emitBoxBytes(B, A);
      }
  }

  void emit(bool IsExempt) {
    // An access that may come after a wait cannot be checked before it.
    if (!IsExempt && none_of(Does.Steps, [](auto &S) {
          return S.acquires() && S.What != SyncStep::WaitInWarpGroup;
        }))
      for (auto [A, Given] : zip(Accesses, Does.Accesses))
        checkAccess(A, Given);
    for (const SyncStep &Step : Does.Steps) {
      Value *Happens = Step.Guard ? emitPredicate(at(I), *Step.Guard) : nullptr;
      Value *Index =
          Step.isOnMbarrier() ? indexOf(Accesses[Step.Object]) : nullptr;
      // A lane that waits must not hold back the others, which it may need.
      if (Happens && Step.Blocks)
        at(*SplitBlockAndInsertIfThen(Happens, I.getIterator(),
                                      /*Unreachable=*/false));
      else
        enter(I, Happens);
      Value *Phase = release(Step, Index);
      if (!Step.acquires())
        continue;
      if (auto *Made = dyn_cast_or_null<Instruction>(Phase); Made && Happens)
        Phase = joinWithZero(*Made);
      enter(*I.getNextNode(), Happens);
      acquire(Step, Index, Phase);
    }
  }

private:
  IRBuilder<> &at(Instruction &Next) {
    B.SetInsertPoint(&Next);
    B.SetCurrentDebugLocation(I.getDebugLoc());
    return B;
  }

  /// Goes on before \p Next, in a block of its own if there is a condition.
  void enter(Instruction &Next, Value *Condition) {
    at(Condition ? *insertRarePath(Condition, Next.getIterator()) : Next);
  }

  Value *joinWithZero(Instruction &Made) {
    PHINode *Joined =
        PHINode::Create(Made.getType(), 2, "", I.getParent()->begin());
    for (BasicBlock *From : predecessors(I.getParent()))
      Joined->addIncoming(From == Made.getParent()
                              ? static_cast<Value *>(&Made)
                              : Constant::getNullValue(Made.getType()),
                          From);
    return Joined;
  }

  CallInst *call(StringRef Name, ArrayRef<Value *> Arguments = {}) {
    SmallVector<Value *> All{State.block()};
    append_range(All, Arguments);
    return State.Runtime.call(B, Name, All);
  }

  Value *word(Value *V, uint32_t Otherwise = ~0U) {
    return V ? emitResized(B, V, 32) : B.getInt32(Otherwise);
  }

  Value *indexOf(const Access &A) {
    return A.IsMapped ? B.getInt32(~0U) : State.indexOf(at(I), A.Pointer);
  }

  Constant *site(int32_t Flags) { return State.Descriptors.access(I, Flags); }
  Value *number(int32_t Flags = 0) {
    return State.siteNumber(B, site(Flags), 0);
  }

  /// Two copies from one address write the same value.
  Value *digestOfSource() {
    const Access &From = Accesses.front();
    if (Accesses.size() != 2 || From.Flags != abi::Reads)
      return B.getInt32(OfUnknownValue);
    Value *Address = B.CreatePtrToInt(From.Pointer, B.getInt32Ty());
    Value *Mixed = B.CreateLShr(
        B.CreateMul(B.CreateFreeze(Address), B.getInt32(0x9e3779b1)), 16);
    return B.CreateAdd(
        B.CreateSelect(B.CreateIsNull(From.Size), B.getInt32(0), Mixed),
        B.getInt32(FirstDigest));
  }

  void checkAccess(const Access &A, const MemoryOperand &Given) {
    if (is_contained({AccessRole::Plain, AccessRole::Barrier}, A.Role) ||
        (Given.Space != SharedSpace && !isSharedPointer(*A.Pointer)) ||
        A.IsMapped || A.Flags & abi::Atomic)
      return;
    Value *Index = indexOf(A);
    if (Given.Described) {
      call("pipe_tile",
           {B.CreateSelect(B.CreateIsNull(A.Size), B.getInt32(~0U), Index),
            emitResized(B, Given.Address, 64),
            B.getInt32(Given.Described->Rows),
            B.getInt1(Given.Described->IsTransposed), site(A.Flags),
            State.Launch});
      return;
    }
    // The bytes of a bulk copy are not any one lane's.
    PipelineAccess Checked{Index,
                           A.Size,
                           Usage::AsyncRead,
                           B.getInt32(0),
                           /*IsLibrary=*/A.Role != AccessRole::Copy ||
                               authorOf(I, State.Facts) != Author::User,
                           number(A.Flags),
                           site(A.Flags)};
    if (A.Role == AccessRole::Copy) {
      Checked.How = Usage::CopyWrite;
      Checked.Tag = digestOfSource();
    } else if (A.Role == AccessRole::BulkCopy) {
      Checked.How = Usage::BulkRead;
    } else if (A.Flags & abi::Writes) {
      // Its mbarrier comes next.
      const Access *Barrier = std::next(&A);
      if (Barrier == Accesses.end() || Barrier->Role != AccessRole::Barrier)
        return;
      Checked.How = Usage::CountedWrite;
      Checked.Tag = indexOf(*Barrier);
    }
    emitPipelineAccess(B, State, Checked);
  }

  Value *queueOf(const SyncStep &Step) {
    return constant(B, Step.Of == AccessRole::Copy ? Usage::CopyWrite
                                                   : Usage::BulkRead);
  }

  void signal(MbarrierAction What, const SyncStep &Step, Value *Index) {
    call("pipe_signal", {Index, constant(B, What), word(Step.Count, 0),
                         word(Step.Bytes                         ? Step.Bytes
                              : What == MbarrierAction::Complete ? BoxBytes
                                                                 : nullptr,
                              0),
                         number(), State.Launch});
  }

  /// What comes before the instruction. Returns a named barrier's phase.
  Value *release(const SyncStep &Step, Value *Index) {
    switch (Step.What) {
    case SyncStep::Unknown:
      if (isPtx(I))
        call("pipe_release_all");
      break;
    case SyncStep::Initialize:
      signal(MbarrierAction::Initialize, Step, Index);
      break;
    case SyncStep::Invalidate:
      signal(MbarrierAction::Invalidate, Step, Index);
      break;
    case SyncStep::Arrive:
      signal(Step.Drops ? MbarrierAction::Drop : MbarrierAction::Arrive, Step,
             Index);
      break;
    case SyncStep::Complete:
      signal(MbarrierAction::Complete, Step, Index);
      break;
    case SyncStep::ArriveAfterCopies:
      signal(MbarrierAction::ArriveAfterCopies, Step, Index);
      break;
    case SyncStep::Wait:
      call("pipe_approach", {Index, number(), State.Launch});
      if (Step.Blocks && Step.Count)
        call("pipe_await", {Index,
                            B.CreatePtrToInt(B.CreateAddrSpaceCast(
                                                 Accesses[Step.Object].Pointer,
                                                 B.getPtrTy(SharedSpace)),
                                             B.getInt32Ty()),
                            word(Step.Count), number(), State.Launch});
      break;
    case SyncStep::ArriveAtNamed:
    case SyncStep::SyncAtNamed:
      return call(
          "pipe_arrive_at_named",
          {word(Step.Number), word(Step.Count, 0), B.getInt1(Step.acquires())});
    case SyncStep::ArriveInCluster:
      call("pipe_arrive_in_cluster");
      break;
    case SyncStep::ArriveInWarpGroup:
      call("pipe_arrive_in_warp_group");
      break;
    case SyncStep::Commit:
      call("pipe_commit", queueOf(Step));
      break;
    case SyncStep::ProxyFence:
      call("pipe_fence");
      break;
    case SyncStep::WaitInCluster:
    case SyncStep::WaitInWarpGroup:
    case SyncStep::WaitForGroups:
      break;
    }
    return nullptr;
  }

  /// A wait whose outcome is not known is taken to have succeeded.
  Value *outcomeOf(const SyncStep &Wait) {
    if (!Wait.Outcome || I.getType()->isVoidTy())
      return B.getTrue();
    return B.CreateIsNotNull(I.getType()->isStructTy()
                                 ? B.CreateExtractValue(&I, *Wait.Outcome)
                                 : &I);
  }

  void acquire(const SyncStep &Step, Value *Index, Value *Phase) {
    if (Step.What == SyncStep::Wait)
      call("pipe_waited", {Index, word(Step.Count), outcomeOf(Step),
                           constant(B, patienceOf(I)), number(), State.Launch});
    else if (Step.What == SyncStep::SyncAtNamed)
      call("pipe_pass_at_named", {word(Step.Number), Phase});
    else if (Step.What == SyncStep::WaitInCluster)
      call("pipe_pass_in_cluster");
    else if (Step.What == SyncStep::WaitInWarpGroup)
      call("pipe_pass_in_warp_group");
    else if (Step.What == SyncStep::WaitForGroups)
      call("pipe_wait_groups",
           {queueOf(Step), word(Step.Count), emitSyncs(B, State, false)});
    else
      call("pipe_acquire_all");
  }

  FunctionShadow &State;
  Instruction &I;
  Effects Does;
  SmallVector<Access, 2> Accesses;
  /// For a tensor copy.
  Value *BoxBytes = nullptr;
  IRBuilder<> B;
};

} // namespace

/// Notes each access to the shared memory of another block of the cluster.
static void noteVisits(FunctionShadow &State, const Exemptions &Exempt) {
  for (const Access &A : findAccesses(State.F).Known) {
    if (Exempt.cover(*A.I) ||
        (!A.IsMapped && none_of(findRoots(A.Pointer), mappedFrom)))
      continue;
    IRBuilder<> B(A.I);
    // A block may map an address to itself.
    Value *IsAway =
        A.IsMapped
            ? B.CreateICmpUGT(
                  B.CreateIntrinsic(
                      Intrinsic::nvvm_read_ptx_sreg_cluster_nctarank, {}),
                  B.getInt32(1))
            : B.CreateNot(B.CreateIntrinsic(
                  Intrinsic::nvvm_isspacep_shared,
                  {B.CreateAddrSpaceCast(A.Pointer, B.getPtrTy())}));
    if (!A.IsMapped && (isSharedPointer(*A.Pointer) ||
                        !all_of(findRoots(A.Pointer), [](Value *Root) {
                          return mappedFrom(Root) || isSharedPointer(*Root);
                        })))
      continue;
    branchRarely(B, B.CreateAnd(IsAway, B.CreateIsNotNull(A.Size)));
    State.Runtime.call(
        B, "pipe_visit",
        {State.block(),
         State.siteNumber(B, State.Descriptors.access(*A.I, A.Flags), 0)});
  }
}

void emitPipelineChecks(FunctionShadow &State, const Exemptions &Exempt) {
  if (State.Plan.Flags & ChecksVisits)
    noteVisits(State, Exempt);
  TensorMaps Maps(State.Runtime, "tensor_summary");
  for (Instruction *I : to_vector(make_pointer_range(instructions(State.F)))) {
    Effects Does = effectsOf(*I);
    if (!Does.Steps.empty() || Does.hasAsynchronousAccess())
      PipelineInstruction(State, *I, Maps).emit(Exempt.cover(*I));
    if (!isa<ReturnInst>(I) || !isKernel(State.F))
      continue;
    IRBuilder<> B(I);
    ensureLocation(B);
    Value *IsLast = State.Runtime.call(
        B, "pipe_leave",
        {State.block(), State.Runtime.call(B, "pipe_turn", State.thread()),
         State.Launch});
    if (State.Plan.Flags & ChecksVisits)
      State.Runtime.call(B, "pipe_linger",
                         {State.block(), IsLast, State.Launch});
  }
}

} // namespace cucheck
