// Groups the placeholders of loads, and of uses, that can share one test.

#include "device/checks/init/Init.h"

#include "cucheck/abi/Device.h"

#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;

namespace cucheck {
namespace {

class Batcher {
public:
  explicit Batcher(SmallVectorImpl<LoadBatch> &Done) : Done(Done) {}

  void visit(Instruction &I) {
    std::optional<ShadowPlaceholder> N = asShadowPlaceholder(I);
    if (N && N->What == ShadowEvent::Load)
      return addLoad(*N);
    if (N && N->What == ShadowEvent::Use)
      return addUse(*N);
    if (N && N->What == ShadowEvent::Access &&
        !(N->accessFlags() & abi::Writes))
      return;
    bool IsDerived = usesAny(I, Loaded);
    // An unwritten operand must be reported as such, and not as an overflow.
    if (N && N->isOfOneCheck() &&
        !(N->What == ShadowEvent::Arithmetic && FollowsUse))
      return;
    FollowsUse &= isa<CastInst>(I);
    // A bad index must be reported as unwritten, and not as out of bounds.
    if (I.isTerminator() || I.mayHaveSideEffects() ||
        (I.mayReadFromMemory() && (IsDerived || UsesOlderValue)))
      return close(I);
    if (IsDerived)
      Loaded.insert(&I);
    if (usesAny(I, Shadows)) {
      Shadows.insert(&I);
      Open.Dependents.push_back(&I);
    }
  }

private:
  using Values = SmallPtrSet<Value *, 32>;

  static bool usesAny(const Instruction &I, const Values &Set) {
    return any_of(I.operands(), [&](Value *V) { return Set.contains(V); });
  }

  void addLoad(const ShadowPlaceholder &N) {
    uint64_t Count =
        N.Operand->getType()->getIntegerBitWidth() / 8 / N.pieceSize();
    // A value that re-enters may be one that has just escaped.
    if (Pieces + Count > MaxBatchPieces ||
        (N.isReentry() && !Open.Escapes.empty()))
      close(*N.Call);
    Pieces += Count;
    Open.Loads.push_back(N.Call);
    Shadows.insert(N.Call);
    Loaded.insert(N.Operand);
    if (auto *Cast = dyn_cast<CastInst>(N.Operand))
      Loaded.insert(Cast->getOperand(0));
  }

  void addUse(const ShadowPlaceholder &N) {
    if (isa<Constant>(N.Operand) || Checked.contains(N.Operand))
      return N.erase();
    if (N.Flags & ShadowPlaceholder::IsEscape)
      return Open.Escapes.push_back(N.Call);
    Checked.insert(N.Operand);
    Open.Uses.push_back(N.Call);
    FollowsUse = true;
    UsesOlderValue |= !Shadows.contains(N.Operand);
  }

  void close(Instruction &End) {
    Open.End = &End;
    if (!Open.Loads.empty() || !Open.Uses.empty() || !Open.Escapes.empty())
      Done.push_back(std::move(Open));
    Open = {};
    Loaded.clear();
    Shadows.clear();
    Pieces = 0;
    UsesOlderValue = false;
  }

  SmallVectorImpl<LoadBatch> &Done;
  LoadBatch Open;
  /// The open batch's values and its shadows, and what comes of either.
  Values Loaded, Shadows;
  Values Checked;
  uint64_t Pieces = 0;
  bool UsesOlderValue = false;
  /// Only casts have come since the last use.
  bool FollowsUse = false;
};

} // namespace

SmallVector<LoadBatch, 0> formLoadBatches(Function &F) {
  SmallVector<LoadBatch, 0> Batches;
  for (BasicBlock &Block : F) {
    Batcher Each(Batches);
    for (Instruction &I : make_early_inc_range(Block))
      Each.visit(I);
  }
  return Batches;
}

} // namespace cucheck
