// What the race check makes of a framework's own work, whose accesses it cannot
// see, and of the buffers that its allocator reuses.

#include "checks/order/Order.h"
#include "checks/order/Races.h"
#include "core/framework/Buffers.h"
#include "core/memory/Registry.h"

namespace cucheck::order {

void assumeFinished() { RaceLock()->assumeAll(); }

void distrustOrder(const char *Name) { RaceLock()->UnseenSynchronizer = Name; }

static bool isOfReleasedBuffer(const Access &T) {
  return T.Object && T.Object->IsBuffer && T.Object->isFreed();
}

void assumeOrderOfPool(uintptr_t Start, size_t Size, cudaStream_t Handle) {
  auto IsReused = [&](const Access &T) {
    return isOfReleasedBuffer(T) && T.Within.meets({Start, Start + Size}) &&
           static_cast<const Buffer &>(*T.Object).Stream != Handle;
  };
  StateLock Lock;
  RaceLock All;
  if (std::ranges::any_of(All->pending(), [&](const Races::Entry &Each) {
        return std::ranges::any_of(Each.Does->Accesses, IsReused);
      }))
    All->assumeAll();
}

/// The accesses to buffers that have since been released, by the operations
/// that new work in \p Handle would not wait for.
static std::vector<Party> findStragglers(cudaStream_t Handle) {
  std::vector<Party> Found;
  StateLock Lock;
  RaceLock All;
  StreamRef S = All->findOrGiveUp(Handle);
  if (!S || !All->UnseenSynchronizer.empty())
    return Found;
  All->Order.enqueue(*S);
  if (All->Order.mayBeBlocked(*S) || All->Order.followsAll(*S))
    return Found;
  for (const Races::Entry &Each : All->pending())
    if (!S->End.Order.covers(Each.When))
      for (unsigned I = 0; I < Each.Does->Accesses.size(); ++I)
        if (const Access &T = Each.Does->Accesses[I];
            T.isKnown() && isOfReleasedBuffer(T))
          Found.push_back({Each.Does, I});
  return Found;
}

// A new buffer is written before it is read. So if any work on it is not
// ordered after the use of an older buffer in its bytes, a write is not either.
void checkUnseenWork(const ApiCall &C, cudaStream_t Handle,
                     FunctionRef<std::vector<uintptr_t>()> FindPointers) {
  if (isCapturing(C.resolve(Handle)))
    return;
  std::vector<Party> Stragglers = findStragglers(C.resolve(Handle));
  if (Stragglers.empty())
    return;
  for (uintptr_t Pointer : FindPointers()) {
    std::unique_lock Lock(stateMutex());
    BufferRef New = buffers().find(Pointer);
    if (!New || New->isFreed() || New->IsReplayed || New->Stream != Handle)
      continue;
    Lock.unlock();
    auto W = std::make_shared<Operation>();
    W->What = Operation::Kind::Unseen;
    W->At = C.place();
    Footprint Bytes(Region{New->Base, New->Size});
    W->Accesses = {{Mode::Write, Bytes.hull(), New, "", false, Bytes}};
    RaceLock All;
    W->In = All->Order.find(C.resolve(Handle));
    for (const Party &Earlier : Stragglers)
      if (Earlier.By->Accesses[Earlier.Index].Within.meets(Bytes.hull()))
        All->decide(Race{Earlier, {W, 0}, 0});
  }
}

} // namespace cucheck::order
