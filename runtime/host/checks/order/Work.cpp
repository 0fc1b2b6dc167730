#include "checks/order/Work.h"

#include "core/copy/CopySide.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"

#include <cstring>

namespace cucheck::order {

using abi::order::Root;

static std::atomic<bool> HasManagedMemory;

void noteManagedMemory() { HasManagedMemory = true; }

bool Work::usesFlags() const {
  return std::any_of(Touches.begin(), Touches.end(),
                     [](const Touch &T) { return T.isFlag(); });
}

Span Work::knownHull() const {
  Span Hull;
  for (const Touch &T : Touches)
    if (T.isKnown())
      Hull.add(T.Within);
  return Hull;
}

const Footprint *Work::footprintOf(unsigned Index) const {
  if (const std::optional<Footprint> &Exact = Touches[Index].Exact)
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
                        const CopyShape &Shape, Mode How, Work &Into) {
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
    Into.Touches.push_back({How, Exact.hull(), Object,
                            C.argument(End.Argument).Name,
                            !Object->isDeviceOnly(), Exact});
  }
  return Object->isDeviceOnly()            ? Residence::Device
         : Object->Kind == Memory::Managed ? Residence::Managed
                                           : Residence::Pinned;
}

CopyWork describeCopy(const ApiCall &C, const CopyRequest &Request) {
  CopyWork W;
  W.What = Request.isFill() ? Work::Kind::Memset : Work::Kind::Copy;
  W.At = C.place();
  if (Request.isEmpty())
    return W;
  W.To = addEnd(C, Request.To, Request.Shape, Mode::Write, W);
  W.From = addEnd(C, Request.From, Request.Shape, Mode::Read, W);
  if (W.To == Residence::Device && W.From == Residence::Device)
    W.IsAcross = Request.IsPeer ||
                 std::any_of(W.Touches.begin(), W.Touches.end(), [](auto &T) {
                   return T.Object->ContextId &&
                          T.Object->ContextId != currentContextId();
                 });
  return W;
}

std::vector<Touch> unknownTouches() {
  return {{Mode::FlagRead}, {Mode::FlagWrite}};
}

static bool isGivenHostMemory(const LaunchRequest &Request, const Kernel &Code,
                              const Work &W) {
  return std::any_of(W.Touches.begin(), W.Touches.end(),
                     [](const Touch &T) { return T.IsOnHost; }) ||
         std::any_of(Code.Slots.begin(), Code.Slots.end(), [&](auto &Slot) {
           AllocationRef Given = registry().find(
               pointerAt(Request.Arguments, Slot.Parameter, Slot.Offset));
           return Given && !Given->isDeviceOnly();
         });
}

static Touch describeGroup(const ApiCall &C, const LaunchRequest &Request,
                           const AccessGroup &Each) {
  Touch T{Each.How};
  T.Name = Each.Name;
  if (Each.From == Root::Parameter) {
    uintptr_t Value = pointerAt(Request.Arguments, Each.Parameter, Each.Offset);
    if (!Value)
      T.Within = {};
    T.Object = findCudaMemory(C.baseOf(Value), /*Confirm=*/false);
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

Work describeLaunch(const ApiCall &C, const LaunchRequest &Request,
                    const std::shared_ptr<const Kernel> &Code) {
  Work W;
  W.At = C.place();
  W.Stub = Request.Stub;
  W.Code = findTracedKernel(Code);
  if (W.Code && !Request.Arguments && Code->Info.NumParameters)
    W.Code = nullptr;
  if (!W.Code) {
    W.Touches = unknownTouches();
    return W;
  }
  W.Key = W.Code->keyOf(Request);
  W.Threads = 1;
  for (const dim3 &Each : {Request.Grid, Request.Block})
    W.Threads = multiplyAdd(W.Threads, volume(Each), 0);
  StateLock Lock;
  W.Touches.reserve(W.Code->AccessGroups.size());
  for (const AccessGroup &Each : W.Code->AccessGroups)
    W.Touches.push_back(describeGroup(C, Request, Each));
  // Loaded pointers tend to lead to pinned memory only in a kernel that is
  // given some.
  for (size_t I = 0; I < W.Touches.size(); ++I)
    if (W.Code->AccessGroups[I].From == Root::Unknown)
      W.Touches[I].IsOnHost =
          HasManagedMemory || isGivenHostMemory(Request, *Code, W);
  return W;
}

Work describeFree(const ApiCall &C, const AllocationRef &Freed) {
  Work W;
  W.What = Work::Kind::Free;
  W.At = C.place();
  Footprint All(Region{Freed->Base, Freed->Size});
  W.Touches.push_back(
      {Mode::Write, All.hull(), Freed, C.argument(0).Name, false, All});
  return W;
}

/// Whether \p Writer may tell \p Reader something.
static bool maySignal(const Touch &Writer, const Touch &Reader) {
  /// A copy that is no larger may be fetching a flag.
  constexpr size_t MaxFlagBytes = 256;
  if (!Writer.writes() || !Writer.Within.meets(Reader.Within))
    return false;
  return Reader.How == Mode::FlagRead ||
         (Writer.How == Mode::FlagWrite && Reader.How == Mode::Read &&
          Reader.Exact && Reader.Within.Hi - Reader.Within.Lo <= MaxFlagBytes);
}

bool maySynchronize(const Work &Earlier, const Work &Later) {
  if (Earlier.What == Work::Kind::Free || Later.What == Work::Kind::Free)
    return false;
  for (const Touch &A : Earlier.Touches)
    for (const Touch &B : Later.Touches)
      if (maySignal(A, B) || maySignal(B, A))
        return true;
  return false;
}

} // namespace cucheck::order
