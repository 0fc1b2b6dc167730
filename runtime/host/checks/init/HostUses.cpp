#include "checks/init/HostUses.h"

#include "checks/init/HostShadow.h"
#include "core/Events.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "report/Sink.h"

#include <algorithm>
#include <cstring>

namespace cucheck {
namespace {

/// A value's shadow says which bits are unwritten, but not where they came
/// from. Reports assume that it was the thread's latest read of unwritten
/// bytes.
struct LatestRead {
  UnwrittenBytes Bytes;
  /// For values of two bytes, and for wider ones.
  bool WasPassedOn[2] = {};
};

using UseTallies =
    std::map<std::pair<const abi::Site *, const CallStack *>, Tally *>;

} // namespace

/// Null until the thread meets unwritten bytes. It is never freed: checked code
/// also runs after a thread's destructors.
static thread_local LatestRead *Latest;

/// Where the latest structs that the thread has passed by value lie.
static thread_local std::array<uintptr_t, 8> PassedStructs;

/// 0xff for each byte of each word of \p Bits that equals the pattern. A value
/// of two bytes may be either half of it.
static uint64_t patternIn(uint64_t Bits, size_t Size) {
  using abi::shadow::Pattern;
  constexpr uint64_t Low = UINT32_MAX;
  if (Size == 2)
    return Bits == (Pattern & UINT16_MAX) || Bits == Pattern >> 16 ? UINT16_MAX
                                                                   : 0;
  return ((Bits & Low) == Pattern ? Low : 0) |
         (Bits >> 32 == Pattern ? ~Low : 0);
}

uint64_t recordHostLoad(uintptr_t Address, size_t Size) {
  if (!HostShadow::mayHoldUnwritten(Address, Size))
    return 0;
  UnwrittenBytes Found;
  uint64_t Shadow = HostShadow().maskOf(Address, Size, Found);
  if (!Shadow)
    return 0;
  if (!Latest)
    Latest = new LatestRead;
  Latest->Bytes = std::move(Found);
  return Shadow;
}

void recordHostStore(uintptr_t Address, size_t Size, uint64_t Shadow) {
  if (!HostShadow::mayHoldUnwritten(Address, Size))
    return;
  HostShadow Host;
  Host.clear(Address, Size);
  if (!Shadow || !Latest)
    return;
  // The first run of bytes that are unwritten in full.
  size_t First = __builtin_ctzll(Shadow) / 8, End = First;
  while (End < Size && (Shadow >> 8 * End & 0xff) == 0xff)
    ++End;
  Host.assign(Address + First, End - First, Latest->Bytes.Source,
              Latest->Bytes.SourceAddress);
}

void recordHostCopy(uintptr_t To, uintptr_t From, size_t Size) {
  if (HostShadow::mayHoldUnwritten(To, Size))
    HostShadow().copy(To, From, Size);
}

void recordPassedValue(uint64_t Bits, size_t Size, uint64_t Shadow) {
  if (uint64_t Alike = patternIn(Bits, Size); Alike && Latest)
    Latest->WasPassedOn[Size > 2] = (Shadow & Alike) == Alike;
}

uint64_t shadowOfReceivedValue(uint64_t Bits, size_t Size) {
  return Latest && Latest->WasPassedOn[Size > 2] ? patternIn(Bits, Size) : 0;
}

void recordPassedStruct(size_t Number, uintptr_t Address) {
  PassedStructs[Number % PassedStructs.size()] = Address;
}

void recordReceivedStruct(size_t Number, uintptr_t Address, size_t Size) {
  recordHostCopy(Address,
                 std::exchange(PassedStructs[Number % PassedStructs.size()], 0),
                 Size);
}

/// "element 3 of 'out'"
static std::string placeOf(const UnwrittenBytes &Used) {
  const UnwrittenSource &Source = *Used.Source;
  size_t Offset = Used.SourceAddress - Source.Object->Base;
  size_t Unit = Source.Element.Size;
  if (!Unit)
    return cat("byte ", Offset, " of ", Source.Name);
  return cat(
      Used.Size < Unit ? cat(bytes(Used.Size), " in ") : "",
      Source.Object->Size == Unit ? "" : cat("element ", Offset / Unit, " of "),
      Source.Name);
}

static const LaunchArgument *argumentIn(const Launch &L, const Allocation &A) {
  const LaunchArgument *Found = nullptr;
  for (const LaunchArgument &Each : L.Arguments)
    if (Each.Object.get() == &A &&
        (!Found || Each.Slot->Flags & abi::KernelSlot::Writes))
      Found = &Each;
  return Found;
}

/// Notes the launches that could have written the bytes, and returns a hint.
static const char *noteLaunches(Report &R, const UnwrittenSource &Source) {
  constexpr size_t MaxNamed = 4;
  std::set<const abi::Site *> Named;
  bool AnyWrites = false;
  findLaunch([&](const Launch &L) {
    const LaunchArgument *Given = argumentIn(L, *Source.Object);
    if (!Given || L.Number > Source.LatestLaunch ||
        !Named.insert(L.At.Site).second)
      return false;
    bool Writes = Given->Slot->Flags & abi::KernelSlot::Writes;
    AnyWrites |= Writes;
    R.note(
        L.At,
        cat(L.name(), L.IsCaptured ? ", captured here," : ", launched here,",
            " had it",
            *Given->Slot->Name ? cat(" as ", inQuotes(Given->Slot->Name)) : "",
            Writes ? ", but left these bytes unwritten"
                   : ", but never writes to that"));
    return Named.size() == MaxNamed;
  });
  if (Named.empty())
    return "no recent launch was given this buffer; is a launch, a copy or a "
           "memset missing, or is this the wrong buffer?";
  return AnyWrites ? "do the launch's size and the kernel's guard let a thread "
                     "reach each element? new memory is not zero"
                   : "are the kernel's arguments in the right order?";
}

static Report explainHostUse(const UnwrittenBytes &Used, const char *Verb,
                             const Place &At) {
  const UnwrittenSource &Source = *Used.Source;
  Report R(Kind::UninitializedRead, At,
           cat("host code ", Verb, " ", placeOf(Used),
               ", which nothing has written"));
  if (size_t Unit = Source.Element.Size; Used.Size < Unit)
    R.detail(cat("the unwritten part starts at byte ",
                 (Used.SourceAddress - Source.Object->Base) % Unit, " of the ",
                 Unit, " in each ", inQuotes(Source.Element.Name)));
  R.note(Source.Fetched, cat("fetched here by ", Source.Fetched.callee()));
  const char *Hint = noteLaunches(R, Source);
  noteHistory(R, *Source.Object, "", /*WithFree=*/false);
  return R.hint(Hint);
}

static void reportUnwritten(const UnwrittenBytes &Used, const char *Verb,
                            abi::Site *Site, const void *Frame) {
  Place At{Site ? intern(*Site) : nullptr, walkFrames(Frame)};
  StateLock Lock;
  Tally *&Count = singleton<UseTallies>()[{At.Site, At.Stack}];
  // A loop may come by millions of times, and a report takes long to make.
  if (Count)
    return addOccurrences(*Count, 1);
  // The bytes may look unwritten because their reader overtook their writer.
  events::reportPending();
  Count = &emit(explainHostUse(Used, Verb, At));
}

void reportHostUse(uint64_t Shadow, abi::Site *Site, const void *Frame) {
  if (Latest &&
      (Latest->Bytes.IsEachByte || __builtin_popcountll(Shadow) >= 32))
    reportUnwritten(UnwrittenBytes(Latest->Bytes), "uses", Site, Frame);
}

/// The first unwritten run in these bytes that cannot be a struct's padding: it
/// is as long as an element, or as all of the bytes.
static UnwrittenBytes findUnwrittenElement(uintptr_t Address, size_t Size) {
  // For bytes, which may hold anything.
  constexpr size_t MoreThanPadding = 32;
  UnwrittenBytes Found;
  auto Consider = [&](const UnwrittenBytes &Run) {
    size_t Unit = Run.Source->Element.Size;
    if (Run.Size >= std::min(Size, Unit > 1 ? Unit : MoreThanPadding))
      Found = Run;
    return !Found.Source;
  };
  if (HostShadow::mayHoldUnwritten(Address, Size))
    HostShadow().forEachRun(Address, Size, /*EachByte=*/false, Consider);
  return Found;
}

void checkHostOutput(uintptr_t Address, size_t Size, abi::Site *Site,
                     const void *Frame) {
  if (UnwrittenBytes Found = findUnwrittenElement(Address, Size); Found.Source)
    reportUnwritten(Found, "writes out", Site, Frame);
}

void checkHostComparison(uintptr_t One, uintptr_t Other, size_t Size,
                         abi::Site *Site, const void *Frame) {
  for (uintptr_t Side : {One, Other}) {
    UnwrittenBytes Found = findUnwrittenElement(Side, Size);
    // What lies after the first difference does not matter.
    if (Found.Source && !std::memcmp(reinterpret_cast<const void *>(One),
                                     reinterpret_cast<const void *>(Other),
                                     Found.Address - Side))
      return reportUnwritten(Found, "compares", Site, Frame);
  }
}

} // namespace cucheck
