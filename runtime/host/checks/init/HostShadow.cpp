#include "checks/init/HostShadow.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>
#include <ranges>

uint64_t __cucheck_unwritten_mask = 0;

using cucheck::abi::shadow::Pattern;

namespace cucheck {
namespace {

struct CopiedRange {
  uintptr_t Lo, Hi;
  SourceRef Source;
  /// Added to an address, this gives the address in the source.
  uintptr_t Distance;

  /// The start of the source's word that \p Address is a copy of a part of.
  uintptr_t wordAround(uintptr_t Address) const {
    return Address - (Address + Distance) % 4;
  }
};

} // namespace

struct HostShadow::State {
  std::mutex Mutex;
  /// By their ends. They do not overlap.
  std::map<uintptr_t, CopiedRange> Ranges;
  std::list<std::unique_ptr<Download>> Awaited;
  bool HasOddRanges = false;
};

/// The ranges that overlap these bytes, in order.
auto HostShadow::rangesIn(uintptr_t Address, size_t Size) const {
  std::ranges::subrange<decltype(All->Ranges.begin())> Later;
  if (All)
    Later = {All->Ranges.upper_bound(Address), All->Ranges.end()};
  return Later | std::views::values |
         std::views::take_while(
             [=](const CopiedRange &In) { return In.Lo < Address + Size; });
}

/// Beyond this many ranges, unwritten bytes are lost track of.
static constexpr size_t MaxCopiedRanges = 1 << 16;
static constexpr uintptr_t SmallestPage = 4096;

static thread_local bool HoldsHostShadow;
/// Whether all unwritten bytes are in aligned words that equal the pattern.
static std::atomic<bool> HasOnlyWholeWords{true};

static uint32_t wordAt(uintptr_t Address) {
  uint32_t Word = 0;
  std::memcpy(&Word, reinterpret_cast<const void *>(Address), sizeof(Word));
  return Word;
}

static uint8_t byteAt(uintptr_t Address) {
  return *reinterpret_cast<const uint8_t *>(Address);
}

/// Whether the byte at \p Address is unwritten. The range may have outlived its
/// memory, so this reads only the page that the program itself is reading.
static bool isUnwritten(const CopiedRange &In, uintptr_t Address) {
  uintptr_t Page = Address & -SmallestPage;
  uintptr_t Lo = std::max(In.Lo, Page);
  uintptr_t Hi = std::min(In.Hi, Page + SmallestPage);
  uintptr_t Word = In.wordAround(Address);
  const UnwrittenSource &Source = *In.Source;
  if (auto Part = Source.Parts.find(Word + In.Distance);
      Part != Source.Parts.end()) {
    for (uintptr_t At = std::max(Word, Lo); At < std::min(Word + 4, Hi); ++At)
      if (byteAt(At) != (Part->second.Value >> 8 * (At - Word) & 0xff))
        return false;
    return Part->second.Bytes >> (Address - Word) & 1;
  }
  auto HoldsPattern = [&](uintptr_t At) {
    return At >= Lo && At + 4 <= Hi && wordAt(At) == Pattern;
  };
  return Source.HasWords && HoldsPattern(Word) &&
         (Source.IsExact || HoldsPattern(Word - 4) || HoldsPattern(Word + 4));
}

/// Whether the byte at \p Address, which looks unwritten, may be the last byte
/// that unchecked code wrote: one time in 256, that equals the pattern's first
/// byte. In a struct, an unwritten member is the likelier explanation.
static bool mayEndUnseenWrite(const CopiedRange &In, uintptr_t Address) {
  const ElementType &Element = In.Source->Element;
  return (Element.Size <= 1 || Element.Class != abi::TypeClass::Other) &&
         In.wordAround(Address) == Address && Address > In.Lo &&
         !In.Source->Parts.count(Address + In.Distance) &&
         (Address % SmallestPage == 0 || !isUnwritten(In, Address - 1));
}

bool HostShadow::mayHoldUnwritten(uintptr_t Address, size_t Size) {
  constexpr size_t MaxScanned = 256;
  if (Size > MaxScanned)
    return true;
  if (HasOnlyWholeWords.load(std::memory_order_relaxed)) {
    for (uintptr_t At = Address & -4; Size && At < Address + Size; At += 4)
      if (wordAt(At) == Pattern)
        return true;
    return false;
  }
  for (uintptr_t At = Address; At < Address + Size; ++At)
    if (uint32_t Match = byteAt(At) * 0x01010101U ^ Pattern;
        (Match - 0x01010101U) & ~Match & 0x80808080U)
      return true;
  return false;
}

HostShadow::HostShadow() {
  if (std::exchange(HoldsHostShadow, true))
    return;
  All = &singleton<State>();
  All->Mutex.lock();
  All->Awaited.remove_if([&](const std::unique_ptr<Download> &Each) {
    if (!Each->isAnswered())
      return false;
    SourceRef Source = Each->takeAnswer();
    forEachRow(Each->From, Each->To, [&](uintptr_t From, uintptr_t To) {
      assign(To, Each->To.Width, Source, From);
      return Source || !All->Ranges.empty();
    });
    return true;
  });
}

HostShadow::~HostShadow() {
  if (!All)
    return;
  All->HasOddRanges &= !All->Ranges.empty();
  // Every thread's loops read these two, so they are written only to change.
  if (bool Now = !All->HasOddRanges && All->Awaited.empty();
      Now != HasOnlyWholeWords)
    HasOnlyWholeWords = Now;
  if (bool Now = !All->Ranges.empty() || !All->Awaited.empty();
      Now != isInUse())
    __atomic_store_n(&__cucheck_unwritten_mask,
                     Now ? abi::shadow::EachTopBit : 0, __ATOMIC_RELAXED);
  All->Mutex.unlock();
  HoldsHostShadow = false;
}

void HostShadow::await(std::unique_ptr<Download> Begun) {
  // Its kernel is going to answer, so its slot must never be reused.
  if (!All)
    std::ignore = Begun.release();
  else
    All->Awaited.push_back(std::move(Begun));
}

void HostShadow::clear(uintptr_t Address, size_t Size) {
  if (!All || !Size)
    return;
  auto &Ranges = All->Ranges;
  uintptr_t End = Address + Size;
  for (auto It = Ranges.upper_bound(Address);
       It != Ranges.end() && It->second.Lo < End;) {
    CopiedRange &Old = It->second;
    if (Old.Lo < Address && Ranges.size() < MaxCopiedRanges)
      Ranges.insert(It, {Address, {Old.Lo, Address, Old.Source, Old.Distance}});
    Old.Lo = End;
    It = Old.Lo < Old.Hi ? std::next(It) : Ranges.erase(It);
  }
}

void HostShadow::assign(uintptr_t Address, size_t Size, SourceRef Source,
                        uintptr_t SourceAddress) {
  clear(Address, Size);
  if (!All || !Source || !Size || All->Ranges.size() >= MaxCopiedRanges)
    return;
  CopiedRange New{Address, Address + Size, std::move(Source),
                  SourceAddress - Address};
  All->HasOddRanges |= New.Distance % 4 || !New.Source->Parts.empty();
  // A loop that copies one element at a time makes one range.
  if (auto Before = All->Ranges.find(Address);
      Before != All->Ranges.end() && Before->second.Source == New.Source &&
      Before->second.Distance == New.Distance) {
    New.Lo = Before->second.Lo;
    All->Ranges.erase(Before);
  }
  All->Ranges[Address + Size] = std::move(New);
}

void HostShadow::copy(uintptr_t To, uintptr_t From, size_t Size) {
  std::vector<CopiedRange> Copied;
  if (From)
    std::ranges::copy(rangesIn(From, Size), std::back_inserter(Copied));
  clear(To, Size);
  for (CopiedRange &Each : Copied) {
    uintptr_t Lo = std::max(Each.Lo, From);
    assign(To + (Lo - From), std::min(Each.Hi, From + Size) - Lo,
           std::move(Each.Source), Lo + Each.Distance);
  }
}

void HostShadow::dropOverwritten(uintptr_t Address, size_t Size) {
  auto Found = rangesIn(Address, Size);
  if (Found.empty() || !Found.front().Source->Parts.empty())
    return;
  const CopiedRange &In = Found.front();
  uintptr_t Lo = std::max(In.Lo, Address), Hi = std::min(In.Hi, Address + Size);
  uintptr_t At = In.wordAround(Lo + 3);
  while (At + 4 <= Hi && wordAt(At) != Pattern)
    At += 4;
  // A range may end in a word of its allocation's padding.
  clear(Lo, (At + 4 <= Hi ? At : In.Hi - Hi <= 4 ? In.Hi : Hi) - Lo);
}

uint64_t HostShadow::maskOf(uintptr_t Address, size_t Size,
                            UnwrittenBytes &First) const {
  uint64_t Mask = 0;
  for (const CopiedRange &In : rangesIn(Address, Size)) {
    for (uintptr_t At = std::max(In.Lo, Address);
         At < std::min(In.Hi, Address + Size); ++At) {
      if (!isUnwritten(In, At) || (Size == 1 && mayEndUnseenWrite(In, At)))
        continue;
      if (!Mask)
        First = {At, 0, In.Source, At + In.Distance, true};
      First.IsEachByte &=
          In.Source->AreWordsWhole ||
          In.Source->Parts.count(In.wordAround(At) + In.Distance);
      First.Size += First.Source == In.Source;
      Mask |= uint64_t{0xff} << 8 * (At - Address);
    }
  }
  return Mask;
}

void HostShadow::forEachRun(
    uintptr_t Address, size_t Size, bool EachByte,
    FunctionRef<bool(const UnwrittenBytes &)> Visit) const {
  for (const CopiedRange &In : rangesIn(Address, Size)) {
    if (EachByte && !In.Source->AreWordsWhole)
      continue;
    uintptr_t End = std::min(In.Hi, Address + Size);
    for (uintptr_t At = In.wordAround(std::max(In.Lo, Address) + 3);
         At + 4 <= End; At += 4) {
      uintptr_t Start = At;
      while (At + 4 <= End && wordAt(At) == Pattern && In.Source->HasWords &&
             isUnwritten(In, At))
        At += 4;
      if (At > Start && !Visit({Start, At - Start, In.Source,
                                Start + In.Distance, In.Source->AreWordsWhole}))
        return;
    }
  }
}

} // namespace cucheck
