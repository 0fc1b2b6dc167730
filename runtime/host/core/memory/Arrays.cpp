#include "core/memory/Arrays.h"
#include "core/Operation.h"
#include "support/heap/HostHeap.h"

#include <cstring>

namespace cucheck {

static constexpr size_t MaxFreedArrays = 1024;

static bool isLiveHeapBlock(uintptr_t Address) {
  std::optional<HeapBlock> Block = findHeapBlock(Address);
  return Block && !Block->Freed;
}

static size_t elementSize(const cudaChannelFormatDesc &Format) {
  bool IsPlain = Format.f == cudaChannelFormatKindSigned ||
                 Format.f == cudaChannelFormatKindUnsigned ||
                 Format.f == cudaChannelFormatKindFloat;
  return IsPlain ? (Format.x + Format.y + Format.z + Format.w) / 8 : 0;
}

Array::Array(const void *HandleAt, const cudaChannelFormatDesc &Format,
             cudaExtent Elements)
    : ElementSize(elementSize(Format)) {
  std::memcpy(&Base, HandleAt, sizeof(Base));
  Extent = {Elements.width * ElementSize, std::max<size_t>(Elements.height, 1),
            std::max<size_t>(Elements.depth, 1)};
  Size = Extent.width * Extent.height * Extent.depth;
  IsOnHeap = isLiveHeapBlock(Base);
}

bool Array::isLive() const {
  return !isFreed() && registry().findContext(ContextId) &&
         (!IsOnHeap || isLiveHeapBlock(Base));
}

ArrayRef ArrayRecords::find(const void *Handle) const {
  auto Found = ByHandle.find(addressOf(Handle));
  return Found == ByHandle.end() ? nullptr : Found->second;
}

ArrayRef ArrayRecords::findLive(const void *Handle) const {
  ArrayRef Found = find(Handle);
  return Found && Found->isLive() ? Found : nullptr;
}

std::vector<AllocationRef> liveArrays() {
  StateLock Lock;
  std::vector<AllocationRef> Live;
  for (const auto &[Handle, A] : registry().Arrays.ByHandle)
    if (A->isLive())
      Live.push_back(A);
  return Live;
}

void op::lookUp(ApiCall &C, FreeArray &Op) {
  C.begin();
  StateLock Lock;
  ArrayRef Known = registry().Arrays.find(Op.Handle);
  if (!Known)
    Op.Object = registry().findConfirmed(addressOf(Op.Handle));
  else if (Known->isLive())
    Op.Object = Known;
}

// Once it is freed, another thread may get the same handle.
void op::prepare(ApiCall &C, FreeArray &Op) {
  StateLock Lock;
  ArrayRecords &All = registry().Arrays;
  ArrayRef Old = All.find(Op.Handle);
  if (!Old || Old->isFreed()) {
    Op.FreedBefore = Old;
    return;
  }
  Old->State = Life::Released;
  Old->Freed = C.place();
  All.Freed.push_back(Old);
  if (All.Freed.size() <= MaxFreedArrays)
    return;
  if (auto Oldest = All.ByHandle.find(All.Freed.front()->Base);
      Oldest != All.ByHandle.end() && Oldest->second == All.Freed.front())
    All.ByHandle.erase(Oldest);
  All.Freed.pop_front();
}

void op::update(const ApiCall &, const BorrowArray &Op) {
  if (Op.Out)
    registry().Arrays.ByHandle.erase(addressOf(*Op.Out));
}

} // namespace cucheck
