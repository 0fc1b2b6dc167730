#include "device/checks/bounds/early/SourceLines.h"

#include "device/model/Roots.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

static constexpr size_t MaxInputs = 16;
/// How many accesses at the end of a branch are remembered.
static constexpr size_t MaxRemembered = 8;
static constexpr unsigned MaxFormDepth = 3;
static constexpr unsigned MaxChoiceDepth = 4;

/// \p Location, as if its function were inlined at \p Call.
static DILocation *inlinedAt(const DILocation *Location, DILocation *Call) {
  if (!Location)
    return Call;
  return DILocation::get(Location->getContext(), Location->getLine(),
                         Location->getColumn(), Location->getScope(),
                         inlinedAt(Location->getInlinedAt(), Call));
}

/// Identifies an access by \p At and the calls that it was inlined through, up
/// to \p End. Scopes are left out, because a copy of a function has its own.
static hash_code keyOf(unsigned Opcode, const DILocation *At,
                       const DILocation *End = nullptr) {
  hash_code Key = hash_value(Opcode);
  for (; At != End; At = At->getInlinedAt())
    Key = hash_combine(Key, At->getFile(), At->getLine(), At->getColumn());
  return Key;
}

static hash_code keyOf(const Instruction &Access) {
  return keyOf(Access.getOpcode(), Access.getDebugLoc());
}

/// Identifies a value by how it is computed, which stays as it is when the
/// optimiser moves it out of its branch.
static hash_code formOf(const Value *V, unsigned Depth = MaxFormDepth) {
  if (const auto *Parameter = dyn_cast<Argument>(V))
    return hash_value(Parameter->getArgNo());
  const auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return hash_value(V);
  hash_code Form = hash_combine(I->getOpcode(), I->getType());
  if (Depth && !isa<PHINode>(I))
    for (const Value *Operand : I->operands())
      Form = hash_combine(Form, formOf(Operand, Depth - 1));
  return Form;
}

/// Identifies a value by its source position, which stays as it is when its
/// loop is unrolled or its function inlined.
static hash_code placeOf(const Value *V) {
  const auto *I = dyn_cast<Instruction>(V);
  const DILocation *At = I ? I->getDebugLoc().get() : nullptr;
  return At ? keyOf(0, At, At->getInlinedAt()) : formOf(V);
}

/// The operands of \p Access and what they are computed from, nearest first.
static SmallVector<Value *> inputsOf(Instruction &Access) {
  SmallSetVector<Value *, MaxInputs> Found(from_range, Access.operands());
  for (size_t Next = 0; Next < std::min(Found.size(), MaxInputs); ++Next)
    if (isa<GetElementPtrInst, CastInst, BinaryOperator>(Found[Next]))
      Found.insert_range(cast<User>(Found[Next])->operands());
  return SmallVector<Value *>(Found.getArrayRef());
}

static SmallVector<Instruction *> lastAccessesOf(BasicBlock &Block) {
  SmallVector<Instruction *> Found;
  for (Instruction &I : reverse(Block))
    if (Found.size() < MaxRemembered && I.getDebugLoc() &&
        isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst,
            MemIntrinsic>(I))
      Found.push_back(&I);
  return Found;
}

void SourceLines::restore(Function &F) {
  for (Instruction &I : instructions(F)) {
    if (!isa<LoadInst, StoreInst, GetElementPtrInst>(I))
      continue;
    if (DILocation *Own = I.getDebugLoc(); Own && Own->getLine())
      Lines[&I] = Own;
    else if (DILocation *Earlier = Lines.lookup(&I);
             Earlier &&
             Earlier->getInlinedAtScope()->getSubprogram() == F.getSubprogram())
      I.setDebugLoc(Earlier);
  }
}

void SourceLines::observe(Function &F) {
  restore(F);
  for (BasicBlock &Join : F) {
    if (!Join.hasNPredecessorsOrMore(2))
      continue;
    SmallVector<Instruction *> Accesses;
    for (BasicBlock *Branch : predecessors(&Join))
      if (Branch->getSingleSuccessor())
        append_range(Accesses, lastAccessesOf(*Branch));
    for (Instruction *Access : Accesses) {
      auto Peers = make_filter_range(Accesses, [&](Instruction *Other) {
        return Other->getParent() != Access->getParent() &&
               Other->isSameOperationAs(Access,
                                        Instruction::CompareIgnoringAlignment);
      });
      if (Peers.empty())
        continue;
      Original &Entry = Known[keyOf(*Access)];
      for (Instruction *Peer : Peers)
        Entry.Peers.try_emplace(keyOf(*Peer), Peer->getDebugLoc());
      for (Value *Input : inputsOf(*Access))
        Entry.Inputs.insert_range(std::array{formOf(Input), placeOf(Input)});
    }
  }
}

namespace {

/// Matches the values that a phi or a select picks from with the accesses that
/// were made from them.
class Attribution {
public:
  using Candidate =
      std::pair<const DILocation *, const SourceLines::Original *>;

  explicit Attribution(ArrayRef<Candidate> Candidates)
      : Candidates(Candidates) {}

  /// Whether each value belongs to one access, and not all to the same.
  bool solve(Value *Choice) {
    if (!collect(Choice, 0))
      return false;
    SmallPtrSet<const DILocation *, 4> Taken;
    for (bool Grew = true; std::exchange(Grew, false);)
      for (auto &[Leaf, Places] : Owners) {
        if (Places.size() > 1)
          erase_if(Places, [&](auto *Place) { return Taken.contains(Place); });
        if (Places.size() == 1)
          Grew |= Taken.insert(Places.front()).second;
      }
    return Taken.size() > 1 &&
           all_of(Owners, [](auto &Entry) { return Entry.second.size() == 1; });
  }

  Value *emit(Value *V, SourceLines::Describer Describe) const {
    if (const auto *Found = Owners.find(V); Found != Owners.end())
      return Describe(Found->second.front());
    DenseMap<Value *, Value *> Made;
    return mirrorChoice(*cast<Instruction>(V),
                        PointerType::get(V->getContext(), 0), Made,
                        [&](Value *Each) { return emit(Each, Describe); });
  }

private:
  SmallVector<const DILocation *, 2> usersOf(hash_code Input) const {
    SmallVector<const DILocation *, 2> Places;
    for (auto [Place, Access] : Candidates)
      if (Access->Inputs.contains(Input))
        Places.push_back(Place);
    return Places;
  }

  bool collect(Value *Choice, unsigned Depth) {
    SmallVector<Value *, 2> Alternatives = alternativesOf(Choice);
    if (Alternatives.empty() || Depth > MaxChoiceDepth ||
        Choice->getType()->isVectorTy())
      return false;
    return all_of(Alternatives, [&](Value *V) {
      SmallVector<const DILocation *, 2> Places = usersOf(formOf(V));
      if (Places.empty())
        Places = usersOf(placeOf(V));
      if (Places.empty())
        return collect(V, Depth + 1);
      Owners[V] = Places;
      return true;
    });
  }

  ArrayRef<Candidate> Candidates;
  SmallMapVector<Value *, SmallVector<const DILocation *, 2>, 4> Owners;
};

} // namespace

static bool hasSurvived(const DILocation *Place, Instruction &Like) {
  hash_code Key = keyOf(Like.getOpcode(), Place);
  return any_of(instructions(*Like.getFunction()), [&](Instruction &I) {
    return I.getOpcode() == Like.getOpcode() && keyOf(I) == Key;
  });
}

Value *SourceLines::emitChoice(Instruction &Access, Describer Describe) const {
  SmallVector<Value *> Choices = inputsOf(Access);
  erase_if(Choices, [](Value *V) { return !isa<PHINode, SelectInst>(V); });
  const DILocation *Own = Access.getDebugLoc();
  // The function that held the branches may have been inlined since.
  for (const DILocation *At = Own; At && !Choices.empty();
       At = At->getInlinedAt()) {
    auto Found = Known.find(keyOf(Access.getOpcode(), Own, At->getInlinedAt()));
    if (Found == Known.end())
      continue;
    SmallVector<Attribution::Candidate> Candidates{{Own, &Found->second}};
    for (auto [Key, Peer] : Found->second.Peers)
      if (const DILocation *Place = inlinedAt(Peer, At->getInlinedAt());
          !hasSurvived(Place, Access))
        Candidates.emplace_back(Place, &Known.at(Key));
    for (Value *Choice : Choices)
      if (Attribution Matching(Candidates); Matching.solve(Choice))
        return Matching.emit(Choice, Describe);
  }
  return nullptr;
}

} // namespace cucheck
