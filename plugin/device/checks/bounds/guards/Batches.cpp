#include "device/checks/bounds/guards/Batches.h"

#include "cucheck/abi/Batches.h"
#include "device/model/Target.h"
#include "device/model/Variables.h"

using namespace llvm;

namespace cucheck {

/// A batch takes no more accesses once it has this many words.
static constexpr size_t MaxWords = 24;

SmallVector<Value *, 8> emitQuery(IRBuilder<> &B, const CheckedAccess &C) {
  ensureLocation(B);
  // If the variable is aligned well enough, the check can use offsets from 0,
  // and need not take its address.
  std::optional<Variable> Info =
      C.Object.Variable ? asVariable(*C.Object.Variable) : std::nullopt;
  bool Relative = C.isRelative() || (Info && Info->Alignment >= C.Alignment);
  return {C.Site,
          Relative ? emitOffset(B, C.Pointer, C.Object)
                   : addressOf(B, C.Pointer),
          B.CreateZExt(C.Size, B.getInt64Ty()),
          Relative ? B.getInt64(0) : C.Object.Lo,
          C.Object.Length,
          C.Object.Origin};
}

namespace {

/// An access, as the query about its range's leader and the distance from that.
struct RangeMember {
  SmallVector<Value *, 8> Query;
  int64_t Offset;
};

} // namespace

/// One for each check of \p S, in their order.
static SmallVector<RangeMember, 0> emitMembers(IRBuilder<> &B,
                                               const Segment &S) {
  SmallVector<RangeMember, 0> Members(S.Checks.size());
  for (const Range &R : S.Ranges) {
    // The others may have to be aligned better than the leader.
    CheckedAccess Leader = *R.Leader;
    for (auto [C, Offset] : R.Members)
      Leader.Alignment = std::max(Leader.Alignment, C->Alignment);
    SmallVector<Value *, 8> Query = emitQuery(B, Leader);
    for (auto [C, Offset] : R.Members)
      Members[C - S.Checks.data()] = {Query, Offset};
  }
  return Members;
}

/// Adds what is not constant about \p C to \p Words, unless it is there.
static abi::BatchEntry makeEntry(const CheckedAccess &C,
                                 const RangeMember &Member,
                                 SmallVectorImpl<Value *> &Words,
                                 const DescriptorPool &Descriptors) {
  auto Place = [&](ArrayRef<Value *> Values) {
    size_t At = std::ranges::search(Words, Values).begin() - Words.begin();
    if (At == Words.size())
      append_range(Words, Values);
    return At;
  };
  abi::BatchEntry Entry{};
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
  Entry.BoundsWord = Place(ArrayRef(Member.Query).take_back(BoundsWords));
  return Entry;
}

Value *Batches::store(IRBuilder<> &B, ArrayRef<Value *> Words) {
  ArrayType *Needed = ArrayType::get(B.getInt64Ty(), Words.size());
  if (!Slot)
    Slot = IRBuilder<>(&B.GetInsertBlock()->getParent()->front().front())
               .CreateAlloca(Needed, nullptr, "batch");
  else if (Slot->getAllocatedType()->getArrayNumElements() < Words.size())
    Slot->setAllocatedType(Needed);
  for (auto [Index, Word] : enumerate(Words))
    B.CreateStore(Word,
                  B.CreateConstInBoundsGEP1_32(B.getInt64Ty(), Slot, Index));
  // Triton's local pointers have 32 bits, which ptxas refuses in an indirect
  // call.
  return B.CreatePtrToInt(B.CreateAddrSpaceCast(Slot, B.getPtrTy(LocalSpace)),
                          B.getInt64Ty());
}

SmallVector<Value *> Batches::ask(IRBuilder<> &B, const Segment &S,
                                  bool EndKernel) {
  SmallVector<RangeMember, 0> Members = emitMembers(B, S);
  DescriptorPool &Descriptors = Context.Descriptors;
  SmallVector<Value *> Verdicts;
  for (size_t Next = 0; Next < Members.size();) {
    SmallVector<Value *, 32> Words{Descriptors.at(0),
                                   B.CreateZExt(From.Launch, B.getInt64Ty()),
                                   From.Scope};
    SmallVector<abi::BatchEntry> Entries;
    for (; Next < Members.size() && Words.size() < MaxWords &&
           Entries.size() < abi::MaxBatchEntries;
         ++Next)
      Entries.push_back(
          makeEntry(S.Checks[Next], Members[Next], Words, Descriptors));
    Value *Refused = Context.Runtime.call(
        B, "check_all",
        {store(B, Words), B.getInt32(Descriptors.addRecords(ArrayRef(Entries))),
         B.getInt32(Entries.size()), B.getInt1(EndKernel)});
    for (size_t Bit = 0; Bit < Entries.size() && !EndKernel; ++Bit)
      Verdicts.push_back(B.CreateIsNull(B.CreateAnd(Refused, 1U << Bit)));
  }
  return Verdicts;
}

} // namespace cucheck
