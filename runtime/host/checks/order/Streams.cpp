#include "checks/order/Streams.h"

#include "core/Driver.h"

#include <utility>

namespace cucheck::order {

/// Further streams share components, and so seem more ordered than they are.
static constexpr size_t MaxComponents = 256;

StreamRef Streams::add(Stream::Kind What, uint64_t ContextId) {
  auto New = std::make_shared<Stream>();
  New->What = What;
  New->ContextId = ContextId;
  NumStreams += What != Stream::Kind::Legacy;
  NumNonBlocking += What == Stream::Kind::NonBlocking;
  auto Free = std::ranges::find_if(Components, &std::weak_ptr<Stream>::expired);
  New->Component = Free - Components.begin();
  if (Free != Components.end())
    *Free = New;
  else if (Components.size() < MaxComponents)
    Components.push_back(New);
  else
    New->Component = NumStreams % MaxComponents;
  return New;
}

StreamRef Streams::find(cudaStream_t Handle) {
  if (auto Found = Named.find(Handle); Found != Named.end())
    return Found->second;
  uint64_t Id = currentContextId();
  if (!Id)
    return nullptr;
  auto Provide = [&](StreamRef &Slot, Stream::Kind What) {
    return Slot ? Slot : Slot = add(What, Id);
  };
  if (!Handle || Handle == cudaStreamLegacy)
    return Provide(Devices[Id].Legacy, Stream::Kind::Legacy);
  if (Handle == cudaStreamPerThread)
    return Provide(Devices[Id].PerThread[pthread_self()],
                   Stream::Kind::PerThread);
  // A framework's stream is seen to be destroyed, so its flags stay true.
  unsigned Flags = 0;
  if (RelaxedCapture Relaxed; Framework)
    driver().cuStreamGetFlags(Handle, &Flags);
  return Provide(Named[Handle], Flags & CU_STREAM_NON_BLOCKING
                                    ? Stream::Kind::NonBlocking
                                    : Stream::Kind::Blocking);
}

void Streams::create(cudaStream_t Handle, unsigned Flags, const Place &At) {
  StreamRef New = add(Flags & cudaStreamNonBlocking ? Stream::Kind::NonBlocking
                                                    : Stream::Kind::Blocking,
                      currentContextId());
  New->Created = At;
  New->Ordinal = ++Creations[At.Site];
  Named[Handle] = std::move(New);
}

void Streams::dropContext(uint64_t Id) {
  await(Devices[Id].Whole);
  Devices.erase(Id);
  std::erase_if(Named,
                [&](auto &Each) { return Each.second->ContextId == Id; });
}

Position Streams::endOf(const Stream &S) {
  Position End = S.End;
  const Device &Owner = Devices[S.ContextId];
  if (S.What == Stream::Kind::Legacy)
    End.join(Owner.Blocking);
  else if (S.What != Stream::Kind::NonBlocking && Owner.Legacy)
    End.join(Owner.Legacy->End);
  return End;
}

void Streams::publish(const Stream &S) {
  Device &Owner = Devices[S.ContextId];
  Owner.Whole.join(S.End);
  if (S.What != Stream::Kind::NonBlocking)
    Owner.Blocking.join(S.End);
}

Timestamp Streams::enqueue(Stream &S, bool MayBlock) {
  Timestamp Now{S.Component, All.at(S.Component) + 1};
  All.join(Now);
  S.End = endOf(S);
  S.End.Order.join(Host);
  S.End.Order.join(Now);
  if (MayBlock) {
    S.End.Blockers.join(Now);
    Blockers.join(Now);
  }
  publish(S);
  return Now;
}

void Streams::record(cudaEvent_t Event, Stream &S) {
  enqueue(S);
  if (auto Found = Events.find(Event); Found != Events.end())
    Found->second = S.End;
}

void Streams::wait(Stream &S, cudaEvent_t Event) {
  auto Found = Events.find(Event);
  if (Found != Events.end())
    S.End.join(Found->second);
  else
    S.End.Order.join(All);
  enqueue(S);
}

void Streams::await(const Position &Reached) {
  // The blocker has finished, and it may have waited for any other operation.
  if (!FinishedBlockers.covers(Reached.Blockers))
    assumeAll();
  FinishedBlockers.join(Reached.Blockers);
  Host.join(Reached.Order);
}

void Streams::await(cudaEvent_t Event) {
  auto Found = Events.find(Event);
  if (Found != Events.end())
    await(Found->second);
  else
    assumeAll();
}

void Streams::awaitDevice() {
  if (std::exchange(AllMayBeBlocked, false))
    assumeAll();
  await(Devices[currentContextId()].Whole);
}

bool Streams::hasConcurrentStream(const Stream &S) const {
  return Devices.size() > 1 || S.What == Stream::Kind::NonBlocking ||
         (S.What == Stream::Kind::Legacy ? NumNonBlocking > 0 : NumStreams > 1);
}

} // namespace cucheck::order
