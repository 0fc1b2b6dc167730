#include "device/checks/bounds/guards/Batches.h"

#include "cucheck/abi/Batches.h"
#include "device/model/Target.h"
#include "device/model/Variables.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cucheck {

/// A batch takes no more accesses once it has this many words of its own.
static constexpr size_t MaxWords = 24;
/// With so many slow paths, a function stores the words that they have in
/// common once, at its start. ptxas lays slow paths out among the code that
/// runs, so the shorter they are the better.
static constexpr size_t ManySlowPaths = 24;
static constexpr size_t MaxCommonWords = 48;

/// If the variable is aligned well enough, the check can use offsets from 0,
/// and need not take its address.
static bool isAskedByOffset(const CheckedAccess &C) {
  std::optional<Variable> Info =
      C.Object.Variable ? asVariable(*C.Object.Variable) : std::nullopt;
  return C.isRelative() || (Info && Info->Alignment >= C.Alignment);
}

/// The Bounds of the query about \p C.
static std::array<Value *, BoundsWords> boundsAsked(const CheckedAccess &C) {
  auto Words = C.Object.words();
  if (isAskedByOffset(C))
    Words.front() = Constant::getNullValue(Words.front()->getType());
  return Words;
}

SmallVector<Value *, 8> emitQuery(IRBuilder<> &B, const CheckedAccess &C) {
  ensureLocation(B);
  auto [Lo, Length, Origin] = boundsAsked(C);
  return {C.Site,
          isAskedByOffset(C) ? emitOffset(B, C.Pointer, C.Object)
                             : addressOf(B, C.Pointer),
          B.CreateZExt(C.Size, B.getInt64Ty()),
          Lo,
          Length,
          Origin};
}

/// The access whose query stands for all of \p R.
static CheckedAccess alignedLeaderOf(const Range &R) {
  // The others may have to be aligned better than the leader.
  CheckedAccess Leader = *R.Leader;
  for (auto [C, Offset] : R.Members)
    Leader.Alignment = std::max(Leader.Alignment, C->Alignment);
  return Leader;
}

/// An access, as the query about its range's leader and the distance from that.
struct RangeMember {
  const CheckedAccess *Access;
  SmallVector<Value *, 8> Query;
  int64_t Offset;
};

/// One for each check of \p S, in their order.
static SmallVector<RangeMember, 0> emitMembers(IRBuilder<> &B,
                                               const Segment &S) {
  SmallVector<RangeMember, 0> Members(S.Checks.size());
  for (const Range &R : S.Ranges) {
    SmallVector<Value *, 8> Query = emitQuery(B, alignedLeaderOf(R));
    for (auto [C, Offset] : R.Members)
      Members[C - S.Checks.data()] = {C, Query, Offset};
  }
  return Members;
}

/// An entry that holds \p Bounds by itself, if they are a variable's constants.
static std::optional<abi::BatchEntry>
entryHolding(ArrayRef<Value *> Bounds, const DescriptorPool &Descriptors) {
  using namespace PatternMatch;
  uint64_t Length = 0;
  uint32_t Variable = Descriptors.offsetOfVariable(*Bounds[2]);
  if (!Variable || !match(Bounds[0], m_Zero()) ||
      !match(Bounds[1], m_ConstantInt(Length)) || !isUInt<32>(Length))
    return std::nullopt;
  abi::BatchEntry Entry{};
  Entry.Variable = Variable;
  Entry.Length = Length;
  return Entry;
}

/// Adds what is not constant about \p Member to \p Words, unless it is there.
static abi::BatchEntry makeEntry(const RangeMember &Member,
                                 SmallVectorImpl<Value *> &Words,
                                 const DescriptorPool &Descriptors) {
  const CheckedAccess &C = *Member.Access;
  auto Place = [&](ArrayRef<Value *> Values) {
    size_t At = std::ranges::search(Words, Values).begin() - Words.begin();
    if (At == Words.size())
      append_range(Words, Values);
    return At;
  };
  ArrayRef<Value *> Bounds = ArrayRef(Member.Query).take_back(BoundsWords);
  abi::BatchEntry Entry =
      entryHolding(Bounds, Descriptors).value_or(abi::BatchEntry{});
  if (!Entry.Variable)
    Entry.BoundsWord = Place(Bounds);
  if (auto *Site = dyn_cast<Constant>(C.Site))
    Entry.Site = Descriptors.offsetOf(Site);
  else
    Entry.SiteWord = Place(C.Site);
  Entry.Offset = static_cast<int32_t>(Member.Offset);
  Entry.AddressWord = Place(Member.Query[1]);
  if (uint64_t Size = C.constantSize(); Size && isUInt<32>(Size))
    Entry.Size = Size;
  else
    Entry.SizeWord = Place(Member.Query[2]);
  return Entry;
}

Batches::Batches(ArrayRef<Segment> Segments, const Caller &From,
                 BoundsContext &Context)
    : Context(Context),
      Common{Context.Descriptors.at(0), From.Launch, From.Scope} {
  if (Context.Optimized && Segments.size() >= ManySlowPaths)
    storeCommonWords(Segments);
}

void Batches::storeCommonWords(ArrayRef<Segment> Segments) {
  constexpr unsigned MinUses = 3;
  BasicBlock &Entry = Segments.front().Checks.front().I->getFunction()->front();
  auto *Start = dyn_cast<Instruction>(Common[abi::LaunchWord]);
  auto IsReady = [&](Value *Word) {
    auto *I = dyn_cast<Instruction>(Word);
    return !I || (Start && I->getParent() == &Entry && !Start->comesBefore(I));
  };
  if (!all_of(Common, IsReady))
    return;
  std::map<std::array<Value *, BoundsWords>, unsigned> Uses;
  for (const Segment &S : Segments)
    for (const Range &R : S.Ranges)
      if (auto Bounds = boundsAsked(alignedLeaderOf(R));
          ++Uses[Bounds] == MinUses && Common.size() < MaxCommonWords &&
          all_of(Bounds, IsReady) && !entryHolding(Bounds, Context.Descriptors))
        append_range(Common, Bounds);
  IRBuilder<> B(&Entry, Start ? std::next(Start->getIterator())
                              : Entry.getFirstNonPHIOrDbgOrAlloca());
  store(B, Common, 0);
  NumStored = Common.size();
}

void Batches::store(IRBuilder<> &B, ArrayRef<Value *> All, size_t First) {
  ArrayType *Needed = ArrayType::get(B.getInt64Ty(), All.size());
  if (!Slot)
    Slot = IRBuilder<>(&B.GetInsertBlock()->getParent()->front().front())
               .CreateAlloca(Needed, nullptr, "batch");
  else if (Slot->getAllocatedType()->getArrayNumElements() < All.size())
    Slot->setAllocatedType(Needed);
  // The launch's number fills only the low half of its word.
  for (auto [Index, Word] : drop_begin(enumerate(All), First))
    B.CreateStore(Word,
                  B.CreateConstInBoundsGEP1_32(B.getInt64Ty(), Slot, Index));
}

Value *Batches::addressOfWords(IRBuilder<> &B) const {
  // Triton's local pointers have 32 bits, which ptxas refuses in an indirect
  // call.
  return B.CreatePtrToInt(B.CreateAddrSpaceCast(Slot, B.getPtrTy(LocalSpace)),
                          B.getInt64Ty());
}

Batches::Stored Batches::storeBatch(IRBuilder<> &B,
                                    ArrayRef<RangeMember> Members,
                                    size_t WordLimit, bool EndsKernel) {
  Words All = Common;
  SmallVector<abi::BatchEntry> Entries;
  for (const RangeMember &Member : Members) {
    if (All.size() - NumStored >= WordLimit)
      break;
    Entries.push_back(makeEntry(Member, All, Context.Descriptors));
    Entries.back().EndsKernel = EndsKernel;
  }
  Entries.back().IsLast = true;
  store(B, All, NumStored);
  return {B.getInt32(Context.Descriptors.addRecords(ArrayRef(Entries))),
          Entries.size()};
}

SmallVector<Value *> Batches::ask(IRBuilder<> &B, const Segment &S,
                                  bool EndKernel) {
  SmallVector<RangeMember, 0> Members = emitMembers(B, S);
  SmallVector<Value *> Verdicts;
  for (ArrayRef Left = Members; !Left.empty();) {
    auto [First, Count] =
        storeBatch(B, EndKernel ? Left : Left.take_front(abi::MaxBatchEntries),
                   MaxWords, EndKernel);
    Left = Left.drop_front(Count);
    Value *Refused =
        Context.Runtime.call(B, "check_all", {addressOfWords(B), First});
    for (size_t Bit = 0; Bit < Count && !EndKernel; ++Bit)
      Verdicts.push_back(B.CreateIsNull(B.CreateAnd(Refused, 1U << Bit)));
  }
  return Verdicts;
}

void Batches::stop(Instruction &End, const Segment &S) {
  IRBuilder<> B(&End);
  Value *First =
      storeBatch(B, emitMembers(B, S), SIZE_MAX, /*EndsKernel=*/true).First;

  // Each segment gets a call of its own, unless that is to be inlined. ptxas
  // takes a block that they share for the place where a warp's lanes meet
  // again, and so lets them run apart after any loop with a test.
  if (!Stopping || !Context.Runtime.mayInline("stop")) {
    B.SetInsertPoint(
        BasicBlock::Create(B.getContext(), "stop", End.getFunction()));
    Stopping = B.CreatePHI(B.getInt32Ty(), 1);
    Context.Runtime.call(B, "stop", {addressOfWords(B), Stopping});
    B.CreateUnreachable();
  }
  Stopping->addIncoming(First, End.getParent());
  ReplaceInstWithInst(&End, BranchInst::Create(Stopping->getParent()));
}

} // namespace cucheck
