#include "checks/order/Operations.h"

#include "core/copy/CopySide.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"

namespace cucheck::order {

using abi::order::Root;

static std::atomic<bool> HasManagedMemory;

void recordManagedMemory() { HasManagedMemory = true; }

bool Operation::usesFlags() const {
  return std::any_of(Accesses.begin(), Accesses.end(),
                     [](const Access &T) { return T.isFlag(); });
}

Span Operation::knownHull() const {
  Span Hull;
  for (const Access &T : Accesses)
    if (T.isKnown())
      Hull.add(T.Within);
  return Hull;
}

const Footprint *Operation::footprintOf(unsigned Index) const {
  if (const std::optional<Footprint> &Exact = Accesses[Index].Exact)
    return &*Exact;
  return Traced && Traced->isSettled() ? &Traced->footprintOf(Index) : nullptr;
}

/// Null for pageable memory. Needs the state lock.
static AllocationRef findCudaMemory(uintptr_t Address, bool Confirm) {
  constexpr uintptr_t LowestAddress = 1 << 16;
  AllocationRef Found =
      Confirm ? registry().findConfirmed(Address) : registry().find(Address);
  if (Found && Found->State != Life::Released)
    return Found;
  return Address < LowestAddress ? nullptr : askDriver(Address);
}

static Residence addEnd(const ApiCall &C, const CopyEnd &End,
                        const CopyShape &Shape, Mode How, Operation &Into) {
  if (End.What == CopyEnd::Form::None)
    return Residence::None;
  if (End.What == CopyEnd::Form::Array)
    return Residence::Device;
  Region Bytes = regionOf(End, Shape);
  AllocationRef Object;
  if (End.What == CopyEnd::Form::Symbol) {
    if (!(Object = findSymbol(C, End.Handle, /*OnDevice=*/true)))
      return Residence::Device;
    Bytes.Address = Object->Base;
  } else {
    StateLock Lock;
    if (!(Object = findCudaMemory(Bytes.Address, /*Confirm=*/true)))
      return Residence::Pageable;
  }
  Bytes.Address += Bytes.offsetOf(End.Start.x, End.Start.y, End.Start.z);
  if (!Bytes.hasShortPitch() && !Bytes.hasShortSlices()) {
    Footprint Exact(Bytes);
    Into.Accesses.push_back({How, Exact.hull(), Object,
                             C.argument(End.Argument).Name,
                             !Object->isDeviceOnly(), Exact});
  }
  return Object->isDeviceOnly()            ? Residence::Device
         : Object->Kind == Memory::Managed ? Residence::Managed
                                           : Residence::Pinned;
}

CopyOperation describeCopy(const ApiCall &C, const CopyRequest &Request) {
  CopyOperation W;
  W.What = Request.isFill() ? Operation::Kind::Memset : Operation::Kind::Copy;
  W.At = C.place();
  if (Request.isEmpty())
    return W;
  W.To = addEnd(C, Request.To, Request.Shape, Mode::Write, W);
  W.From = addEnd(C, Request.From, Request.Shape, Mode::Read, W);
  if (W.To == Residence::Device && W.From == Residence::Device)
    W.IsAcross = Request.IsPeer ||
                 std::any_of(W.Accesses.begin(), W.Accesses.end(), [](auto &T) {
                   return T.Object->ContextId &&
                          T.Object->ContextId != currentContextId();
                 });
  return W;
}

std::vector<Access> unknownAccesses() {
  return {{Mode::FlagRead}, {Mode::FlagWrite}};
}

static bool isGivenHostMemory(const LaunchRequest &Request, const Kernel &Code,
                              const Operation &W) {
  return std::any_of(W.Accesses.begin(), W.Accesses.end(),
                     [](const Access &T) { return T.IsOnHost; }) ||
         std::any_of(Code.Slots.begin(), Code.Slots.end(), [&](auto &Slot) {
           AllocationRef Given = registry().find(
               pointerAt(Request.Arguments, Slot.Parameter, Slot.Offset));
           return Given && !Given->isDeviceOnly();
         });
}

static Access describeGroup(const ApiCall &C, const LaunchRequest &Request,
                            const AccessGroup &Each) {
  Access T{Each.How};
  T.Name = Each.Name;
  if (Each.From == Root::Parameter) {
    uintptr_t Value = pointerAt(Request.Arguments, Each.Parameter, Each.Offset);
    if (!Value)
      T.Within = {};
    T.Object = findCudaMemory(C.rootOf(Value), /*Confirm=*/false);
  } else if (Each.Address) {
    T.Object = makeAllocation(Each.IsManaged ? Memory::Managed : Memory::Symbol,
                              Each.Address, Each.Size);
    T.Object->Name = Each.Name;
  } else if (Each.From == Root::Constant) {
    T.Within = {};
  }
  if (T.Object) {
    T.Within = {T.Object->Base, T.Object->end()};
    T.IsOnHost = !T.Object->isDeviceOnly();
  }
  return T;
}

Operation describeLaunch(const ApiCall &C, const LaunchRequest &Request,
                         const std::shared_ptr<const Kernel> &Code) {
  Operation W;
  W.At = C.place();
  W.Stub = Request.Stub;
  W.Code = findTracedKernel(Code);
  if (W.Code && !Request.Arguments && Code->Info.NumParameters)
    W.Code = nullptr;
  if (!W.Code) {
    W.Accesses = unknownAccesses();
    return W;
  }
  W.Key = W.Code->keyOf(Request);
  W.Threads = 1;
  for (const dim3 &Each : {Request.Grid, Request.Block})
    W.Threads = multiplyAdd(W.Threads, volume(Each), 0);
  StateLock Lock;
  W.Accesses.reserve(W.Code->AccessGroups.size());
  for (const AccessGroup &Each : W.Code->AccessGroups)
    W.Accesses.push_back(describeGroup(C, Request, Each));
  // Loaded pointers tend to lead to pinned memory only in a kernel that is
  // given some.
  for (size_t I = 0; I < W.Accesses.size(); ++I)
    if (W.Code->AccessGroups[I].From == Root::Unknown)
      W.Accesses[I].IsOnHost =
          HasManagedMemory || isGivenHostMemory(Request, *Code, W);
  return W;
}

Operation describeFree(const ApiCall &C, const AllocationRef &Freed) {
  Operation W;
  W.What = Operation::Kind::Free;
  W.At = C.place();
  Footprint All(Region{Freed->Base, Freed->Size});
  W.Accesses.push_back(
      {Mode::Write, All.hull(), Freed, C.argument(0).Name, false, All});
  return W;
}

/// Whether \p Writer may set a flag that \p Reader reads.
static bool maySignal(const Access &Writer, const Access &Reader) {
  /// A copy that is no larger may be fetching a flag.
  constexpr size_t MaxFlagBytes = 256;
  if (!Writer.writes() || !Writer.Within.meets(Reader.Within))
    return false;
  return Reader.How == Mode::FlagRead ||
         (Writer.How == Mode::FlagWrite && Reader.How == Mode::Read &&
          Reader.Exact && Reader.Within.Hi - Reader.Within.Lo <= MaxFlagBytes);
}

bool maySynchronize(const Operation &Earlier, const Operation &Later) {
  if (Earlier.What == Operation::Kind::Free ||
      Later.What == Operation::Kind::Free)
    return false;
  for (const Access &A : Earlier.Accesses)
    for (const Access &B : Later.Accesses)
      if (maySignal(A, B) || maySignal(B, A))
        return true;
  return false;
}

} // namespace cucheck::order
