#include "device/shadow/InitChecks.h"

#include "cucheck/abi/Shadow.h"
#include "device/Accesses.h"
#include "device/Provenance.h"
#include "device/shadow/LoadBatches.h"

using namespace llvm;
using namespace cucheck::abi::shadow;

namespace cucheck {
namespace {

class InitChecks {
public:
  explicit InitChecks(ShadowFrame &Frame) : Frame(Frame) {}

  /// Where \p N's memory has a shadow that this function can consult.
  Spaces shadowedSpaces(const Note &N) const {
    Spaces In = spacesOf(N.Pointer);
    In.Shared &= Frame.Plan.HasBlock && Frame.Plan.Flags & TracksWrites;
    // A library's whole words are told from the pattern as they are.
    if (N.Flags & Note::IsLibrary && N.pieceSize() == 4)
      In.Global = false;
    return In;
  }

  void checkLoads(const LoadBatch &Batch);
  void checkUses(ArrayRef<CallInst *> Uses, Instruction &End);
  void checkEscapes(ArrayRef<CallInst *> Escapes, Instruction &End);
  /// With \p IsOneOfMany, small code matters more than a quick test.
  void checkStore(const Note &N, bool IsOneOfMany);
  /// Reads the marks of a store ahead of the check of the loads before it, so
  /// that both wait for memory at once.
  void lookAhead(const Note &N);
  void checkRange(const Note &N);

private:
  /// A value of at most a word, at an offset from a note's pointer.
  struct Piece {
    Value *Pointer;
    uint64_t Offset;
    Value *Bits;
    uint64_t size() const { return Bits->getType()->getIntegerBitWidth() / 8; }
  };

  Value *mayHoldPattern(IRBuilder<> &B, ArrayRef<Piece> Pieces, bool IsGlobal);
  Value *isMarked(IRBuilder<> &B, const Note &N, uint64_t Size);

  /// Makes \p Kept at the function's start, once.
  Value *once(Value *&Kept, function_ref<Value *(IRBuilder<> &)> Make) {
    IRBuilder<> B(Frame.start());
    return Kept ? Kept : Kept = Make(B);
  }
  Value *lastRead() {
    return once(LastRead,
                [&](IRBuilder<> &) { return Frame.reserve(LastReadBytes); });
  }

  ShadowFrame &Frame;
  Value *GlobalGrain = nullptr, *Pages = nullptr, *LastRead = nullptr;
  AllocaInst *Buffer = nullptr;
  DenseMap<CallInst *, Value *> Marks;
};

} // namespace

Value *InitChecks::mayHoldPattern(IRBuilder<> &B, ArrayRef<Piece> Pieces,
                                  bool IsGlobal) {
  const ShadowPlan &Plan = Frame.Plan;
  Value *Ones = B.getInt32(grainOf(Plan.SharedPiece));
  if (IsGlobal && !Pieces.empty())
    Ones = once(GlobalGrain, [&](IRBuilder<> &AtStart) {
      return AtStart.CreateOr(Frame.Runtime.call(AtStart, "init_splits", {}),
                              grainOf(Plan.GlobalPiece));
    });
  Value *Hit = B.getFalse();
  Value *Borrows = nullptr;
  for (const Piece &P : Pieces) {
    Value *Expected = B.getInt32(Pattern);
    if (P.size() < 4) {
      Value *Low = B.CreateAdd(B.CreatePtrToInt(P.Pointer, B.getInt32Ty()),
                               B.getInt32(P.Offset));
      Expected = B.CreateTrunc(
          B.CreateLShr(Expected, B.CreateShl(B.CreateAnd(Low, 3), 3)),
          P.Bits->getType());
    }
    auto *Fixed = dyn_cast<ConstantInt>(Ones);
    if (P.size() == 1 || (Fixed && Fixed->equalsInt(grainOf(P.size())))) {
      Hit = B.CreateOr(B.CreateICmpEQ(P.Bits, Expected), Hit);
      continue;
    }
    // Subtracting 1 from each piece borrows from those that are 0.
    Value *Difference =
        B.CreateZExt(B.CreateXor(P.Bits, Expected), B.getInt32Ty());
    if (P.size() == 2)
      Difference = B.CreateMul(Difference, B.getInt32(Halves));
    Value *Own =
        B.CreateAnd(B.CreateSub(Difference, Ones), B.CreateNot(Difference));
    Borrows = Borrows ? B.CreateOr(Borrows, Own) : Own;
  }
  if (!Borrows)
    return Hit;
  Value *Highs = B.CreateOr(B.CreateLShr(Ones, 1), uint64_t{1} << 31);
  return B.CreateOr(B.CreateIsNotNull(B.CreateAnd(Borrows, Highs)), Hit);
}

void InitChecks::checkLoads(const LoadBatch &Batch) {
  IRBuilder<> B(Batch.End);
  B.SetCurrentDebugLocation(Batch.Loads.front()->getDebugLoc());
  SmallVector<Piece> Pieces, Global, Shared;
  SmallVector<DescriptorPool::Entry> List;
  SmallVector<Value *> Tests;
  for (CallInst *Call : Batch.Loads) {
    Note N = *asNote(*Call);
    Spaces In = shadowedSpaces(N);
    uint64_t Unit = N.pieceSize();
    Value *Bits = defined(B, N.Operand);
    for (uint64_t Done = 0; 8 * Done < Call->getType()->getIntegerBitWidth();
         Done += Unit) {
      Value *Rest = Done ? B.CreateLShr(Bits, 8 * Done) : Bits;
      Pieces.push_back(
          {N.Pointer, Done, B.CreateTrunc(Rest, B.getIntNTy(8 * Unit))});
      List.push_back({Frame.Descriptors.access(*Call, abi::Reads),
                      static_cast<int64_t>(Done), Unit});
      if (N.isArrival())
        Tests.push_back(
            B.CreateICmpEQ(Pieces.back().Bits, B.getInt32(Pattern)));
      if (In.Global)
        Global.push_back(Pieces.back());
      if (In.Shared &&
          (!In.Global || Frame.Plan.SharedPiece < Frame.Plan.GlobalPiece))
        Shared.push_back(Pieces.back());
    }
    for (CallInst *Use : Batch.Uses)
      if (Use->getArgOperand(0) == Call) {
        List.push_back({Frame.Descriptors.access(*Use, abi::Reads), 0, 0});
        Use->setArgOperand(0, Constant::getNullValue(Call->getType()));
      }
  }
  BasicBlock *Quick = B.GetInsertBlock();
  Tests.push_back(mayHoldPattern(B, Global, true));
  Tests.push_back(mayHoldPattern(B, Shared, false));
  branchRarely(B, B.CreateOr(Tests));

  uint64_t Bytes = Pieces.size() * sizeof(LoadedPiece);
  if (!Buffer)
    Buffer = Frame.reserve(Bytes);
  else if (Buffer->getAllocatedType()->getArrayNumElements() < Bytes)
    Buffer->setAllocatedType(ArrayType::get(B.getInt8Ty(), Bytes));
  auto Field = [&](size_t Number, size_t Offset) {
    return B.CreatePtrAdd(Buffer,
                          B.getInt64(Number * sizeof(LoadedPiece) + Offset));
  };
  for (auto [Number, P] : enumerate(Pieces)) {
    B.CreateStore(B.CreateAdd(addressOf(B, P.Pointer), B.getInt64(P.Offset)),
                  Field(Number, 0));
    B.CreateStore(B.CreateZExt(P.Bits, B.getInt32Ty()),
                  Field(Number, offsetof(LoadedPiece, Bits)));
  }
  Frame.Runtime.call(B, "init_loads",
                     {Buffer, Frame.Descriptors.list(List), lastRead(),
                      Frame.block(), Frame.Launch});

  size_t Next = 0;
  for (CallInst *Call : Batch.Loads) {
    Value *None = Constant::getNullValue(Call->getType());
    Value *Shadow = None;
    do {
      Value *Part = B.CreateLoad(Pieces[Next].Bits->getType(),
                                 Field(Next, offsetof(LoadedPiece, Bits)));
      Shadow = B.CreateOr(B.CreateShl(B.CreateZExt(Part, Call->getType()),
                                      8 * Pieces[Next].Offset),
                          Shadow);
      ++Next;
    } while (Next < Pieces.size() && Pieces[Next].Offset);
    PHINode *Merged = PHINode::Create(Call->getType(), 2, "",
                                      Batch.End->getParent()->begin());
    Merged->addIncoming(None, Quick);
    Merged->addIncoming(Shadow, B.GetInsertBlock());
    asNote(*Call)->erase(Merged);
  }
  for (Instruction *I : Batch.Dependents)
    I->moveBefore(Batch.End->getIterator());
}

void InitChecks::checkUses(ArrayRef<CallInst *> Uses, Instruction &End) {
  IRBuilder<> B(&End);
  SmallVector<Value *> Tests;
  SmallVector<Constant *> Sites;
  for (CallInst *Use : Uses) {
    if (!isa<Constant>(Use->getArgOperand(0))) {
      B.SetCurrentDebugLocation(Use->getDebugLoc());
      Tests.push_back(B.CreateIsNotNull(defined(B, Use->getArgOperand(0))));
      Sites.push_back(Frame.Descriptors.access(*Use, abi::Reads));
    }
    asNote(*Use)->erase();
  }
  if (Tests.empty())
    return;
  branchRarely(B, B.CreateOr(Tests));
  // The first is the one to report.
  Value *Site = Sites.back();
  for (size_t I = Tests.size() - 1; I-- > 0;)
    Site = B.CreateSelect(Tests[I], Sites[I], Site);
  Frame.Runtime.call(B, "init_use",
                     {Site, lastRead(), Frame.block(), Frame.Launch});
}

void InitChecks::checkEscapes(ArrayRef<CallInst *> Escapes, Instruction &End) {
  IRBuilder<> B(&End);
  SmallVector<Value *> Tests;
  for (CallInst *Escape : Escapes) {
    B.SetCurrentDebugLocation(Escape->getDebugLoc());
    if (!isa<Constant>(Escape->getArgOperand(0)))
      Tests.push_back(B.CreateIsNotNull(defined(B, Escape->getArgOperand(0))));
    asNote(*Escape)->erase();
  }
  if (Tests.empty())
    return;
  branchRarely(B, B.CreateOr(Tests));
  Frame.Runtime.call(B, "init_hand_over", {lastRead()});
}

Value *InitChecks::isMarked(IRBuilder<> &B, const Note &N, uint64_t Size) {
  if (Value *Known = Marks.lookup(N.Call))
    return Known;
  Value *Table = once(Pages, [&](IRBuilder<> &AtStart) {
    return Frame.Runtime.call(AtStart, "init_pages", {});
  });
  return Frame.Runtime.call(B, "init_is_marked",
                            {Table, addressOf(B, N.Pointer), B.getInt32(Size)});
}

void InitChecks::lookAhead(const Note &N) {
  IRBuilder<> B(N.Call);
  if (N.What == Note::Kind::Store && shadowedSpaces(N).Global)
    Marks[N.Call] = isMarked(B, N, N.pieceSize());
}

void InitChecks::checkStore(const Note &N, bool IsOneOfMany) {
  IRBuilder<> B(N.Call);
  Spaces In = shadowedSpaces(N);
  Value *Bits = defined(B, N.Operand);
  Value *Shadow = defined(B, N.extraWord(B));
  bool IsCalled = IsOneOfMany && !In.Shared;
  SmallVector<Value *> Tests;
  if (In.Global && !IsCalled)
    Tests = {isMarked(B, N, N.pieceSize()), B.CreateIsNotNull(Shadow)};
  if (In.Shared)
    Tests.push_back(mayHoldPattern(B, Piece{N.Pointer, 0, Bits}, false));
  if (!IsCalled)
    branchRarely(B, B.CreateOr(Tests));
  Frame.Runtime.call(B, "init_store",
                     {Frame.block(), addressOf(B, N.Pointer),
                      B.getInt32(N.pieceSize()),
                      B.CreateZExt(Bits, B.getInt32Ty()), Shadow});
}

void InitChecks::checkRange(const Note &N) {
  constexpr uint64_t WidestAtomic = 16;
  IRBuilder<> B(N.Call);
  Spaces In = shadowedSpaces(N);
  auto *Size = dyn_cast<ConstantInt>(N.Operand);
  bool IsSmall = Size && Size->getValue().ule(WidestAtomic);
  if (IsSmall && N.What == Note::Kind::Update) {
    SmallVector<Value *> Tests;
    if (In.Shared)
      Tests.push_back(
          Frame.Runtime.call(B, "init_is_marked_shared",
                             {Frame.block(), Frame.indexOf(B, N.Pointer),
                              B.getInt32(Size->getZExtValue())}));
    if (In.Global)
      Tests.push_back(isMarked(B, N, Size->getZExtValue()));
    branchRarely(B, B.CreateOr(Tests));
    Frame.Runtime.call(B, "init_update",
                       {Frame.block(), addressOf(B, N.Pointer),
                        B.getInt32(Size->getZExtValue()),
                        Frame.Descriptors.access(*N.Call, Updates),
                        Frame.Launch});
  } else if (N.What == Note::Kind::Copy) {
    Frame.Runtime.call(B, "init_copy",
                       {Frame.block(), addressOf(B, N.Pointer),
                        addressOf(B, N.Extra), N.Operand});
  } else {
    Frame.Runtime.call(B, "init_written",
                       {Frame.block(), addressOf(B, N.Pointer), N.Operand});
  }
}

void emitInitChecks(ShadowFrame &Frame, Authors &Who) {
  InitChecks Checks(Frame);
  unwrapLoads(Frame.F);
  for (const Note &N : notesOf(Frame.F)) {
    if (N.isForRaces() || N.What == Note::Kind::Use)
      continue;
    Spaces In = Checks.shadowedSpaces(N);
    // An algorithm may hand the user's function the ragged end of its tile.
    bool IsRagged = N.What == Note::Kind::Load && !In.Global &&
                    Who.isCalledByAlgorithm(*N.Call);
    bool MayArrive = N.isArrival() &&
                     !(N.Flags & Note::IsShuffled && isa<Constant>(N.Extra));
    if (!(In.hasShadow() || MayArrive) || IsRagged ||
        (N.What == Note::Kind::Load && N.Call->use_empty()))
      N.erase();
  }
  constexpr int MaxInlineStores = 24;
  bool HasManyStores = count_if(notesOf(Frame.F), [](const Note &N) {
                         return N.What == Note::Kind::Store;
                       }) > MaxInlineStores;
  for (const LoadBatch &Batch : formLoadBatches(Frame.F)) {
    if (std::optional<Note> Next = asNote(*Batch.End); Next && !HasManyStores)
      Checks.lookAhead(*Next);
    if (!Batch.Loads.empty())
      Checks.checkLoads(Batch);
    Checks.checkUses(Batch.Uses, *Batch.End);
    Checks.checkEscapes(Batch.Escapes, *Batch.End);
  }
  for (const Note &N : notesOf(Frame.F)) {
    if (N.isForRaces())
      continue;
    if (N.What == Note::Kind::Store)
      Checks.checkStore(N, HasManyStores);
    else
      Checks.checkRange(N);
    N.erase();
  }
}

} // namespace cucheck
