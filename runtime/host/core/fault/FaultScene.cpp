#include "core/fault/FaultScene.h"

#include "core/Modules.h"
#include "core/fault/Requirements.h"
#include "core/memory/BiasedPointers.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"
#include "core/pool/SliceBounds.h"
#include "report/ShortName.h"

namespace cucheck {

static bool sameShape(const dim3 &Host, const uint32_t (&Device)[3]) {
  return Host.x == Device[0] && Host.y == Device[1] && Host.z == Device[2];
}

static uint64_t volume(const uint32_t (&Size)[3]) {
  return uint64_t{Size[0]} * Size[1] * Size[2];
}

FaultScene::FaultScene(const abi::Fault &Found, LaunchFinder Find)
    : F(Found), Text(Found) {
  findLaunches(Find);
}

FaultScene::FaultScene(const abi::Fault &Found)
    : FaultScene(Found, [](LaunchTest Test) { return findLaunch(Test); }) {
  if (Text.Variable) {
    Name = Text.Variable->Name;
    Element = Text.Variable->Element;
  } else if (!Text.Allocated) {
    findObject();
  }
}

void FaultScene::findLaunches(LaunchFinder Find) {
  if (F.Asked.Launch) {
    Launched = Find([&](const Launch &L) {
      return static_cast<uint32_t>(L.Number) == F.Asked.Launch;
    });
    return;
  }
  // Only a clone is told its launch. Otherwise the name and shape must do.
  std::string Function = Text.Frames.empty() ? "" : Text.Frames.back().Function;
  Function = Function.substr(0, Function.find('<'));
  auto IsAlike = [&](const Launch &L) {
    return L.Stub && sameShape(L.Grid, F.Asked.GridSize) &&
           sameShape(L.Block, F.Asked.BlockSize) &&
           L.name().find(Function) != std::string::npos;
  };
  auto IsRoot = [&](const LaunchArgument &A) {
    return A.Value == (F.Asked.Object.Origin & abi::PayloadMask);
  };
  Launched = Find([&](const Launch &L) {
    return std::any_of(L.Arguments.begin(), L.Arguments.end(), IsRoot) &&
           IsAlike(L);
  });
  if (!Launched)
    Launched = Find(IsAlike);
  if (!Launched || Launched->IsCaptured)
    Replayed = Find([](const Launch &L) { return !L.Stub; });
}

static uint64_t distanceFrom(uint64_t Lo, uint64_t Length, uint64_t Address) {
  return Address < Lo ? Lo - Address : Address - std::min(Address, Lo + Length);
}

/// A kernel finds a biased pointer's bounds by where it points. The report is
/// about its owner, if that is the nearer to the access.
static void preferOwner(abi::Query &Asked) {
  abi::Bounds &B = Asked.Object;
  if (abi::kindOf(B.Origin) != abi::OriginKind::Pointer)
    return;
  uintptr_t Recorded = recordedOwner(B.Origin & abi::PayloadMask);
  const AllocationRef &Owner = registry().find(Recorded);
  if (Owner && Owner->Base == Recorded &&
      distanceFrom(Owner->Base, Owner->Size, Asked.Address) <
          distanceFrom(B.Lo, B.Length, Asked.Address))
    B = {Owner->Base, Owner->Size, B.Origin};
}

void FaultScene::findObject() {
  if (F.What == abi::Problem::OutOfBounds)
    preferOwner(F.Asked);
  uint64_t Root = F.Asked.Object.Origin & abi::PayloadMask;
  // Of several arguments in one buffer, the one that it was found by, or else
  // one that the kernel uses in this way.
  int Best = 0;
  uint32_t Use = F.accessFlags() & abi::Writes ? abi::KernelSlot::Writes
                                               : abi::KernelSlot::Reads;
  for (size_t I = 0; Launched && I < Launched->Arguments.size(); ++I) {
    const LaunchArgument &A = Launched->Arguments[I];
    bool SameRoot = (A.Bounds.Origin & abi::PayloadMask) == Root;
    bool IsSlice = SameRoot && A.Object && A.Object->Slices;
    if (F.Asked.Object.Lo ? A.Bounds.Lo != F.Asked.Object.Lo && !IsSlice
                          : !SameRoot)
      continue;
    int Score = 1 + 2 * SameRoot + (A.Slot->Flags & Use ? 1 : 0);
    if (Score > Best) {
      Best = Score;
      Argument = &A;
    }
  }
  if (Argument) {
    Object = Argument->Object;
    Name = Argument->Slot->Name;
    Element = Argument->Slot->Element;
  }
  if (abi::Bounds &B = F.Asked.Object; Object && Object->IsSlice) {
    bool WasLive = holds(B.Lo, B.Length, Object->Base, Object->Size);
    B = {Object->Base, WasLive ? Object->Size : 0, B.Origin};
  }
  // The bounds took in what lies before, whose end the pointer might have been.
  if (abi::Bounds &B = F.Asked.Object; Object && B.Length && B.Lo &&
                                       B.Lo < Object->Base &&
                                       B.Lo + B.Length == Object->end())
    B = {Object->Base, Object->Size, B.Origin};
  uintptr_t Address = F.Asked.Object.Lo ? F.Asked.Object.Lo : F.Asked.Address;
  if (!Object)
    Object = registry().find(Address);
  if (!Object)
    Object = untrackedRecords().find(Address);
  if (!Object && !F.Asked.Object.Lo)
    Object = findHostObject(Address);
  if (F.Asked.Object.Lo)
    Object = findFootprint(Object, F.Asked.Object.Lo, F.Asked.Object.Length);
  if (Object && !Element.Size)
    Element = Object->Element;
}

uint64_t FaultScene::blockThreads() const { return volume(F.Asked.BlockSize); }

uint64_t FaultScene::gridThreads() const {
  return volume(F.Asked.GridSize) * blockThreads();
}

static Kind kindOfOverrun(abi::Space In) {
  if (In == abi::Space::Shared || In == abi::Space::DynamicShared)
    return Kind::SharedOutOfBounds;
  return In == abi::Space::Local || In == abi::Space::Parameter
             ? Kind::LocalOutOfBounds
             : Kind::OutOfBounds;
}

Kind FaultScene::kind() const {
  constexpr uint64_t NullReach = 1 << 16;
  const abi::Bounds &B = F.Asked.Object;
  if (F.What == abi::Problem::UnmetRequirement)
    return kindOfRequirement(F);
  if (F.What == abi::Problem::Misaligned)
    return Kind::Misaligned;
  // A local that is out of scope has no length.
  if (F.What == abi::Problem::OutOfScope ||
      (Text.Variable && F.variableSpace() == abi::Space::Local && !B.Length))
    return Kind::UseAfterScope;
  if (Text.Variable)
    return kindOfOverrun(F.variableSpace());
  if (Text.Allocated || Text.Freed)
    return Text.Freed ? Kind::UseAfterFree : Kind::OutOfBounds;
  if (!B.Lo)
    return std::min(B.Origin & abi::PayloadMask, F.Asked.Address) < NullReach
               ? Kind::NullDereference
               : Kind::OutOfBounds;
  if (B.Origin == abi::makeOrigin(abi::OriginKind::Unreachable, B.Lo) &&
      !registry().table().find(B.Lo).Lo)
    return Kind::HostPointerOnDevice;
  // A freed object has no length, or else had the access in bounds.
  return !B.Length || holds(B.Lo, B.Length, F.Asked.Address, F.Asked.Size)
             ? Kind::UseAfterFree
             : Kind::OutOfBounds;
}

std::string FaultScene::access() const {
  const char *Verb = F.accessFlags() & abi::Atomic   ? "atomic update"
                     : F.accessFlags() & abi::Writes ? "write"
                                                     : "read";
  return cat(Verb, " of ", bytes(F.Asked.Size));
}

std::string FaultScene::subject() const {
  if (Object)
    return nameOf(*Object, Name);
  if (Text.Allocated)
    return "a block of the device heap";
  return *Name ? inQuotes(Name) : Text.Variable ? "a variable" : "a buffer";
}

Report FaultScene::begin(Kind What, std::string Message) const {
  std::vector<Location> Lines;
  if (!Text.Frames.empty())
    Lines = {Text.Frames.front().Where};
  // A kernel that is all library code is blamed on the user's launch.
  bool InLibrary = Lines.empty() || isLibraryFile(Lines.front().File);
  Location Inner = Lines.empty() ? Location() : Lines.front();
  if (InLibrary && Launched)
    Lines = Launched->At.resolve();
  Report R(What, Lines, std::move(Message));
  for (const auto &Frame : Text.Frames)
    R.Stack.push_back({Frame.Where.File, Frame.Where.Line, 0, Frame.Function});
  if (Launched) {
    R.Stack.push_back({"", 0, 0, Launched->name()});
    for (Location &Caller : Launched->At.resolve())
      R.Stack.push_back(std::move(Caller));
  }
  if (InLibrary && Launched)
    R.note(Inner, "the access is here, in library code");

  std::string Kernel = Launched ? Launched->name()
                       : Text.Frames.empty()
                           ? "a kernel"
                           : shortName(Text.Frames.back().Function);
  R.detail(cat("in ", Kernel, ", block ", coordinates(F.Asked.Block),
               ", thread ", coordinates(F.Asked.Thread)));
  for (size_t I = 1; I < Text.Frames.size(); ++I)
    R.note(Text.Frames[I].Where,
           cat("in ", inQuotes(shortName(Text.Frames[I - 1].Function)),
               ", called from here"));
  return R;
}

void FaultScene::addNotes(Report &R) const {
  if (Launched) {
    std::string Shape =
        cat(Launched->IsCaptured ? "captured" : "launched", " here with ",
            countOf(volume(F.Asked.GridSize), "block"), " of ",
            countOf(blockThreads(), "thread"), ", ", gridThreads(), " in all");
    if (Launched->SharedBytes)
      Shape += cat(", and ", bytes(Launched->SharedBytes), " of shared memory");
    R.note(Launched->At, Shape);
  }
  if (Replayed)
    R.note(Replayed->At, "the latest graph was launched here");
  if (Text.Variable)
    R.note(Text.Variable->Declared, cat(subject(), " declared here"));
  if (Text.Allocated)
    R.note(Text.Allocated, "the block was allocated here, in a kernel");
  if (Text.Freed)
    R.note(Text.Freed, "the block was freed here");
  // A free that the host has issued since has no part in this.
  if (Object)
    noteHistory(R, *Object, Name, R.What == Kind::UseAfterFree);
}

} // namespace cucheck
