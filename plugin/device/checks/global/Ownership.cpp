#include "device/checks/global/Ownership.h"

#include "device/checks/global/GlobalRaces.h"

using namespace llvm;

namespace cucheck {

/// Those of the accesses \p Through one root that share a phase with a write.
static SmallVector<RootedAccess> besideWrites(ArrayRef<RootedAccess> Through,
                                              ArrayRef<GridPhase> Phases) {
  GridPhase Contended;
  for (const GridPhase &Phase : Phases)
    if (any_of(make_first_range(Through), [&](const ShadowPlaceholder &N) {
          return writesGlobal(N) && Phase.contains(N.Call);
        }))
      Contended.insert_range(Phase);
  return to_vector(make_filter_range(Through, [&](const RootedAccess &A) {
    return Contended.contains(A.first.Call);
  }));
}

void Ownership::prove(Function &Kernel, ArrayRef<ShadowPlaceholder> Accesses) {
  std::map<std::pair<unsigned, uint64_t>, SmallVector<RootedAccess>>
      ByParameter;
  for (const ShadowPlaceholder &N : Accesses)
    for (Value *Root : findRoots(N.Pointer))
      if (std::optional<ParameterWord> Word = asParameterWord(Root))
        ByParameter[{Word->Parameter->getArgNo(), Word->Offset}].emplace_back(
            N, Root);
  OffsetReader Reader(Kernel, Values);
  SmallVector<GridPhase, 1> Phases = findGridPhases(Kernel);
  for (const auto &[Where, Through] : ByParameter) {
    SmallVector<RootedAccess> Contended = besideWrites(Through, Phases);
    if (Contended.empty())
      continue;
    std::optional<AccessPattern> Common = findPattern(Contended, Reader);
    if (!Common)
      continue;
    Proofs[Where] = {*Common, Common->isLikely(Kernel, Values)};
    for (const ShadowPlaceholder &N : make_first_range(Through))
      N.addFlags(IsOwned);
  }
}

const Ownership::Proof *Ownership::proofOf(Value *Root) const {
  std::optional<ParameterWord> Word = asParameterWord(Root);
  auto Found = Word ? Proofs.find({Word->Parameter->getArgNo(), Word->Offset})
                    : Proofs.end();
  return Found == Proofs.end() ? nullptr : &Found->second;
}

Value *Ownership::emitHolds(IRBuilder<> &B, Value *Root) const {
  const Proof *Found = proofOf(Root);
  return Found ? Found->Pattern.emitHolds(B, Values) : nullptr;
}

} // namespace cucheck
