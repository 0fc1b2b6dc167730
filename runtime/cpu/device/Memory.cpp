#include "device/Memory.h"

#include <unistd.h>

namespace cucheck::cpu {

/// As on a GPU, small blocks are packed and large ones take whole pages.
static uint64_t granularity(uint64_t Size) {
  return Size > Arena::Granule / 2 ? Arena::Granule : 512;
}

static uint64_t pageSize() { return sysconf(_SC_PAGESIZE); }

uint64_t Memory::totalBytes() const { return options().MemoryMb << 20; }

Ranges &Memory::rangesFor(MemoryKind Kind) {
  return Kind == MemoryKind::Constant ? ForConstants
         : Kind < MemoryKind::Managed ? ForDevice
                                      : ForHost;
}

AllocationRef Memory::enter(Allocation New) {
  New.Id = ++LastId;
  AllocationRef Entered(new Allocation(New),
                        [this](Allocation *Old) { destroy(Old); });
  All[New.Base] = Entered.get();
  return Claimed[New.Base] = Entered;
}

AllocationRef Memory::allocate(MemoryKind Kind, uint64_t Size, unsigned Flags,
                               uint64_t Alignment) {
  Allocation New{0, Size, Kind, Flags};
  std::lock_guard Lock(Mutex);
  uint64_t Room = New.isDeviceOnly() ? freeBytes()
                  : Kind == MemoryKind::Pinned
                      ? sysconf(_SC_PHYS_PAGES) * pageSize()
                      : Arena::HostBytes;
  uint64_t Bytes = alignUp(std::max<uint64_t>(Size, 1), granularity(Size));
  if (Size > Room || Bytes > Room)
    return nullptr;
  New.Base =
      rangesFor(Kind).take(Bytes, std::max(Alignment, granularity(Size)));
  if (!New.Base)
    return nullptr;
  if (!arena().retain(New.Base, Bytes)) {
    rangesFor(Kind).give(New.Base, Bytes);
    return nullptr;
  }
  New.Footprint = Bytes;
  DeviceBytes += New.isDeviceOnly() ? Bytes : 0;
  return enter(New);
}

AllocationRef Memory::allocateFrom(std::shared_ptr<MemoryPool> From,
                                   MemoryKind Kind, uint64_t Size,
                                   bool IsInGraph) {
  AllocationRef New = allocate(Kind, Size);
  if (!New)
    return nullptr;
  std::lock_guard Lock(Mutex);
  New->From = std::move(From);
  New->IsInGraph = IsInGraph;
  if (IsInGraph) {
    Claimed.erase(New->Base);
    InGraphs[New->Base] = New;
  }
  return New;
}

void Memory::renew(const AllocationRef &Old, uint64_t Size) {
  std::lock_guard Lock(Mutex);
  Old->Size = Size;
  Old->Id = ++LastId;
  if (!Old->IsInGraph)
    Claimed[Old->Base] = Old;
}

void Memory::setClaim(const AllocationRef &Block, bool IsClaimed) {
  std::lock_guard Lock(Mutex);
  if (IsClaimed)
    Claimed[Block->Base] = Block;
  else
    Claimed.erase(Block->Base);
}

AllocationRef Memory::findInGraph(uint64_t Address) {
  std::lock_guard Lock(Mutex);
  auto Found = InGraphs.find(Address);
  return Found == InGraphs.end() ? nullptr : Found->second.lock();
}

void Memory::destroy(Allocation *Old) {
  std::unique_ptr<Allocation> Owner(Old);
  std::lock_guard Lock(Mutex);
  All.erase(Old->Base);
  InGraphs.erase(Old->Base);
  if (Old->Kind == MemoryKind::Registered)
    return;
  uint64_t Bytes = Old->Footprint;
  arena().release(Old->Base, Bytes);
  rangesFor(Old->Kind).give(Old->Base, Bytes);
  DeviceBytes -= Old->isDeviceOnly() ? Bytes : 0;
}

void Memory::registerHost(uint64_t Address, uint64_t Size, unsigned Flags) {
  require(Address && Size && Address + Size > Address &&
          !arena().contains(Address));
  std::lock_guard Lock(Mutex);
  if (const auto *Last = atOrBefore(All, Address + Size - 1))
    require(Last->first + Last->second->Size <= Address,
            cudaErrorHostMemoryAlreadyRegistered);
  enter({Address, Size, MemoryKind::Registered, Flags});
}

AllocationRef Memory::retire(uint64_t Address,
                             FunctionRef<bool(const Allocation &)> Suits,
                             cudaError_t Otherwise) {
  std::lock_guard Lock(Mutex);
  auto Found = Claimed.find(Address);
  require(Found != Claimed.end() && Suits(*Found->second), Otherwise);
  return std::move(Claimed.extract(Found).mapped());
}

void Memory::retireAll() {
  std::map<uint64_t, AllocationRef> Old;
  std::lock_guard Lock(Mutex);
  Old.swap(Claimed);
}

std::optional<Allocation> Memory::find(uint64_t Address) {
  std::lock_guard Lock(Mutex);
  const auto *Last = atOrBefore(All, Address);
  if (!Last || !Last->second->holds(Address, 1) ||
      Last->second->Kind == MemoryKind::Heap)
    return std::nullopt;
  return *Last->second;
}

std::optional<Allocation> Memory::findClaimed(uint64_t Address) {
  std::optional<Allocation> Found = find(Address);
  std::lock_guard Lock(Mutex);
  return Found && Found->From && !Claimed.count(Found->Base) ? std::nullopt
                                                             : Found;
}

std::optional<Allocation> Memory::findRegisteredPages(uint64_t Address) {
  uint64_t Page = pageSize();
  std::lock_guard Lock(Mutex);
  const auto *Last = atOrBefore(All, Address | (Page - 1));
  if (!Last || Last->second->Kind != MemoryKind::Registered)
    return std::nullopt;
  Allocation Pages = *Last->second;
  Pages.Size = alignUp(Pages.Base % Page + Pages.Size, Page);
  Pages.Base -= Pages.Base % Page;
  return Pages.holds(Address, 1) ? std::optional(Pages) : std::nullopt;
}

} // namespace cucheck::cpu
