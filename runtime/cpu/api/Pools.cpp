// cudart's stream-ordered allocator.

#include "api/Api.h"

namespace cucheck::cpu {

/// A pool with no reserve. As on a GPU, a block whose free is still queued can
/// be allocated again in the same stream.
struct MemoryPool {
  MemoryKind Kind = MemoryKind::Device;
  uint64_t MaxSize = 0;

  std::mutex Mutex;
  uint64_t Settings[cudaMemPoolAttrReleaseThreshold + 1] = {0, 1, 1, 1, 0};
  uint64_t Used = 0, MostUsed = 0;
  /// The blocks whose free is queued, by the stream (and capture) that frees
  /// them.
  using Order = std::pair<uint64_t, uint64_t>;
  std::multimap<Order, std::weak_ptr<Allocation>> Vacant;

  AllocationRef reuse(Order In, uint64_t Size) {
    std::lock_guard Lock(Mutex);
    for (auto [It, End] = Vacant.equal_range(In); It != End; ++It)
      if (AllocationRef Old = It->second.lock();
          Old && Size <= Old->Footprint) {
        Vacant.erase(It);
        // A graph's allocations at one address share one record, so it never
        // shrinks.
        memory().renew(Old, Old->IsInGraph ? std::max(Size, Old->Size) : Size);
        return Old;
      }
    return nullptr;
  }

  void vacate(Order In, const AllocationRef &Block) {
    std::lock_guard Lock(Mutex);
    std::erase_if(Vacant, [](auto &Each) { return Each.second.expired(); });
    Vacant.emplace(In, Block);
  }
};

namespace {

struct Pools : Handles<MemoryPool, cudaMemPool_t, cudaErrorInvalidValue> {
  /// Each kind of memory has a default pool, and a current one.
  struct Choice {
    cudaMemPool_t Default = nullptr;
    std::atomic<cudaMemPool_t> Current{nullptr};
  };
  std::map<MemoryKind, Choice> ByKind;

  Pools() {
    for (MemoryKind Kind :
         {MemoryKind::Device, MemoryKind::Pinned, MemoryKind::Managed})
      ByKind[Kind].Current = ByKind[Kind].Default = create(Kind, 0);
  }

  cudaMemPool_t create(MemoryKind Kind, uint64_t MaxSize) {
    auto New = std::make_shared<MemoryPool>();
    New->Kind = Kind;
    New->MaxSize = MaxSize;
    return add(New);
  }

  void destroy(cudaMemPool_t Handle) {
    Choice &Own = ByKind.at(get(Handle)->Kind);
    require(Handle != Own.Default);
    remove(Handle);
    Own.Current.compare_exchange_strong(Handle, Own.Default);
  }

  void choose(MemoryKind Kind, cudaMemPool_t Handle) {
    require(get(Handle)->Kind == Kind);
    ByKind.at(Kind).Current = Handle;
  }
};

} // namespace

static Pools &pools() { return singleton<Pools>(); }

static MemoryKind kindOf(cudaMemLocation Where, cudaMemAllocationType Type) {
  require(!Where.id);
#if CUDART_VERSION >= 13000
  if (Type == cudaMemAllocationTypeManaged)
    return MemoryKind::Managed;
#endif
  require(Type == cudaMemAllocationTypePinned &&
          Where.type != cudaMemLocationTypeInvalid);
  return Where.type == cudaMemLocationTypeDevice ? MemoryKind::Device
                                                 : MemoryKind::Pinned;
}

static MemoryPool::Order orderOf(cudaStream_t Stream) {
  uint64_t Capture = 0;
  streams().describeCapture(Stream, &Capture, nullptr, nullptr, nullptr);
  return {Capture, streams().describe(Stream).Id};
}

/// Whether \p Stream is being captured. If not, the call is as illegal during
/// other streams' captures as cudaMalloc is, and this throws if there is one.
static bool isCapturedElseAllowed(cudaStream_t Stream) {
  if (streams().captureStatus(Stream))
    return true;
  streams().forbidDuringCapture();
  return false;
}

/// Work that does nothing, but keeps \p Held mapped until the stream has passed
/// it.
static Work holding(const AllocationRef &Held) {
  return {Work::Marker, [Held] { return cudaSuccess; }};
}

static void *allocateInOrder(cudaMemPool_t Handle, size_t Size,
                             cudaStream_t Stream) {
  std::shared_ptr<MemoryPool> From = pools().get(Handle);
  bool IsCaptured = isCapturedElseAllowed(Stream);
  require(!IsCaptured || From->Kind != MemoryKind::Pinned,
          cudaErrorNotSupported);
  if (!Size)
    return nullptr;
  if (std::lock_guard Lock(From->Mutex); From->MaxSize && !IsCaptured)
    require(Size <= From->MaxSize - std::min(From->Used, From->MaxSize),
            cudaErrorMemoryAllocation);
  AllocationRef New = From->reuse(orderOf(Stream), Size);
  if (!New)
    New = memory().allocateFrom(From, From->Kind, Size, IsCaptured);
  // What earlier work is about to free counts as available.
  if (!New && !IsCaptured) {
    queue().wait(streams().end(Stream));
    New = memory().allocateFrom(From, From->Kind, Size, IsCaptured);
  }
  require(New != nullptr, cudaErrorMemoryAllocation);
  if (IsCaptured) {
    streams().captureMemory(Stream, holding(New), {New, Size});
  } else {
    std::lock_guard Lock(From->Mutex);
    From->MostUsed = std::max(From->MostUsed, From->Used += Size);
  }
  return pointerTo(New->Base);
}

static AllocationRef retireFromPool(const void *Pointer) {
  AllocationRef Old =
      memory().retire(addressOf(Pointer), [](const Allocation &A) {
        return A.From || A.Kind == MemoryKind::Device ||
               A.Kind == MemoryKind::Managed;
      });
  if (Old->From && !Old->IsInGraph) {
    std::lock_guard Lock(Old->From->Mutex);
    Old->From->Used -= Old->Size;
  }
  return Old;
}

void freeFromPool(const void *Pointer) {
  // The call does not wait, so keep the memory mapped until queued work is
  // done.
  queue().start(
      queue().add(holding(retireFromPool(Pointer)), {streams().endOfAll()}));
}

static void freeInOrder(const void *Pointer, cudaStream_t Stream) {
  bool IsCaptured = isCapturedElseAllowed(Stream);
  if (!Pointer)
    return;
  AllocationRef Old = IsCaptured ? memory().findInGraph(addressOf(Pointer))
                                 : retireFromPool(Pointer);
  require(Old != nullptr);
  if (IsCaptured)
    streams().captureMemory(Stream, holding(Old), {Old, 0});
  else
    streams().submit(Stream, holding(Old));
  if (Old->From && Old->IsInGraph == IsCaptured)
    Old->From->vacate(orderOf(Stream), Old);
}

static bool isHighMark(cudaMemPoolAttr Which) {
  return Which == cudaMemPoolAttrUsedMemHigh ||
         Which == cudaMemPoolAttrReservedMemHigh;
}

static void getAttribute(MemoryPool &P, cudaMemPoolAttr Which, void *Value) {
  require(Value && Which > 0 && Which <= cudaMemPoolAttrUsedMemHigh);
  std::lock_guard Lock(P.Mutex);
  if (Which < cudaMemPoolAttrReleaseThreshold)
    *static_cast<int *>(Value) = static_cast<int>(P.Settings[Which]);
  else if (Which == cudaMemPoolAttrReleaseThreshold)
    *static_cast<uint64_t *>(Value) = P.Settings[Which];
  else
    *static_cast<uint64_t *>(Value) = isHighMark(Which) ? P.MostUsed : P.Used;
}

static void setAttribute(MemoryPool &P, cudaMemPoolAttr Which, void *Value) {
  require(Value && Which > 0 &&
          (Which <= cudaMemPoolAttrReleaseThreshold || isHighMark(Which)));
  std::lock_guard Lock(P.Mutex);
  if (Which < cudaMemPoolAttrReleaseThreshold)
    P.Settings[Which] = *static_cast<int *>(Value) != 0;
  else if (Which == cudaMemPoolAttrReleaseThreshold)
    P.Settings[Which] = *static_cast<uint64_t *>(Value);
  else
    P.MostUsed = P.Used;
}

static Pools::Choice &devicePools(int Device = 0) {
  requireDevice(Device);
  return pools().ByKind.at(MemoryKind::Device);
}

// clang-format off
CUCHECK_STREAMED(cudaMallocAsync, _ptsz, (void **Out, size_t Size, cudaStream_t Stream),
  deref(Out) = nullptr; *Out = allocateInOrder(devicePools().Current, Size, On(Stream)))
CUCHECK_STREAMED(cudaMallocFromPoolAsync, _ptsz, (void **Out, size_t Size, cudaMemPool_t From, cudaStream_t Stream),
  deref(Out) = nullptr; *Out = allocateInOrder(From, Size, On(Stream)))
CUCHECK_STREAMED(cudaFreeAsync, _ptsz, (void *Pointer, cudaStream_t Stream),
  freeInOrder(Pointer, On(Stream)))
CUCHECK_CUDART(cudaMemPoolCreate, (cudaMemPool_t *Out, const cudaMemPoolProps *Props),
  require(Out); require(!deref(Props).handleTypes, cudaErrorNotSupported);
  *Out = pools().create(kindOf(Props->location, Props->allocType), Props->maxSize))
CUCHECK_CUDART(cudaMemPoolDestroy, (cudaMemPool_t Handle), pools().destroy(Handle))
CUCHECK_CUDART(cudaMemPoolTrimTo, (cudaMemPool_t Handle, size_t),
  streams().forbidDuringCapture(); pools().get(Handle))
// The one device can reach every pool.
CUCHECK_CUDART(cudaMemPoolSetAccess, (cudaMemPool_t Handle, const cudaMemAccessDesc *List, size_t Count),
  pools().get(Handle); require(List || !Count))
CUCHECK_CUDART(cudaMemPoolGetAttribute, (cudaMemPool_t Handle, cudaMemPoolAttr Which, void *Value),
  streams().forbidDuringCapture(); getAttribute(*pools().get(Handle), Which, Value))
CUCHECK_CUDART(cudaMemPoolSetAttribute, (cudaMemPool_t Handle, cudaMemPoolAttr Which, void *Value),
  setAttribute(*pools().get(Handle), Which, Value))
CUCHECK_CUDART(cudaDeviceGetDefaultMemPool, (cudaMemPool_t *Out, int Device),
  deref(Out) = devicePools(Device).Default)
CUCHECK_CUDART(cudaDeviceGetMemPool, (cudaMemPool_t *Out, int Device),
  deref(Out) = devicePools(Device).Current)
CUCHECK_CUDART(cudaDeviceSetMemPool, (int Device, cudaMemPool_t Handle),
  requireDevice(Device); pools().choose(MemoryKind::Device, Handle))
#if CUDART_VERSION >= 13000
CUCHECK_CUDART(cudaMemGetDefaultMemPool, (cudaMemPool_t *Out, cudaMemLocation *Where, cudaMemAllocationType Type),
  deref(Out) = pools().ByKind.at(kindOf(deref(Where), Type)).Default)
CUCHECK_CUDART(cudaMemGetMemPool, (cudaMemPool_t *Out, cudaMemLocation *Where, cudaMemAllocationType Type),
  deref(Out) = pools().ByKind.at(kindOf(deref(Where), Type)).Current)
CUCHECK_CUDART(cudaMemSetMemPool, (cudaMemLocation *Where, cudaMemAllocationType Type, cudaMemPool_t Handle),
  pools().choose(kindOf(deref(Where), Type), Handle))
#endif
// clang-format on

} // namespace cucheck::cpu
