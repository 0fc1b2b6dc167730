#include "core/memory/Arrays.h"

#include "checks/errors/ErrorReports.h"
#include "core/memory/Allocate.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/memory/Release.h"
#include "report/Sink.h"
#include "support/heap/HostHeap.h"

#include <cstring>
#include <map>

namespace cucheck {
namespace {

struct Array : Allocation {
  /// In bytes, rows and slices.
  cudaExtent Extent{};
  /// 0 for the formats that have no plain elements.
  size_t ElementSize = 0;
  /// The handle points into the heap, which shows if unchecked code frees it.
  bool IsOnHeap = false;
};

struct Arrays {
  static constexpr size_t MaxFreed = 1024;
  std::map<uintptr_t, std::shared_ptr<Array>> ByHandle;
  std::deque<std::shared_ptr<Array>> Freed;
};

} // namespace

static bool isLiveHeapBlock(uintptr_t Address) {
  std::optional<HeapBlock> Block = findHeapBlock(Address);
  return Block && !Block->Freed;
}

static bool isLive(const Array &A) {
  Context *Owner = registry().findContext(A.ContextId);
  return !A.isFreed() && Owner && (!A.IsOnHeap || isLiveHeapBlock(A.Base));
}

static std::shared_ptr<Array> recordOf(uintptr_t Handle) {
  const auto &ByHandle = singleton<Arrays>().ByHandle;
  auto Found = ByHandle.find(Handle);
  return Found == ByHandle.end() ? nullptr : Found->second;
}

static size_t elementSize(const cudaChannelFormatDesc &Format) {
  bool IsPlain = Format.f == cudaChannelFormatKindSigned ||
                 Format.f == cudaChannelFormatKindUnsigned ||
                 Format.f == cudaChannelFormatKindFloat;
  return IsPlain ? (Format.x + Format.y + Format.z + Format.w) / 8 : 0;
}

cudaError_t allocateArray(ApiCall &C, Memory Kind, const void *Out,
                          const cudaChannelFormatDesc *Format,
                          cudaExtent Extent, RealCall Real) {
  C.begin();
  cudaError_t Result = allocateWithRoom(C, Real);
  if (Result != cudaSuccess || !Out || !Format)
    return C.finish(Result);

  auto New = std::make_shared<Array>();
  std::memcpy(&New->Base, Out, sizeof(New->Base));
  New->Kind = Kind;
  New->Name = C.argument(0).Name;
  New->Allocated = C.place();
  New->ElementSize = elementSize(*Format);
  New->Extent = {Extent.width * New->ElementSize,
                 std::max<size_t>(Extent.height, 1),
                 std::max<size_t>(Extent.depth, 1)};
  New->Size = New->Extent.width * New->Extent.height * New->Extent.depth;
  New->IsOnHeap = isLiveHeapBlock(New->Base);
  {
    StateLock Lock;
    if (Context *Current = registry().currentContext())
      New->ContextId = Current->Id;
    if (New->Base)
      singleton<Arrays>().ByHandle[New->Base] = New;
  }
  return C.finish(Result);
}

static void markFreed(const std::shared_ptr<Array> &Old, const Place &At) {
  Arrays &All = singleton<Arrays>();
  Old->State = Life::Released;
  Old->Freed = At;
  All.Freed.push_back(Old);
  if (All.Freed.size() <= Arrays::MaxFreed)
    return;
  if (recordOf(All.Freed.front()->Base) == All.Freed.front())
    All.ByHandle.erase(All.Freed.front()->Base);
  All.Freed.pop_front();
}

cudaError_t releaseArray(ApiCall &C, Memory Kind, const void *Handle,
                         RealCall Real) {
  C.begin();
  const char *Name = C.argument(0).Name;
  std::optional<Report> Twice;
  {
    StateLock Lock;
    std::shared_ptr<Array> Old = recordOf(addressOf(Handle));
    AllocationRef Other = Old ? findArray(Old->Base)
                              : registry().findConfirmed(addressOf(Handle));
    if (Other && Other->Kind != Kind && Other->State != Life::Released &&
        Other->Kind != Memory::Registered) {
      emit(wrongDeallocator(C.place(), C.callee(), *Other, Name));
      return Refused;
    }
    // Once it is freed, another thread may get the same handle.
    if (Old && Old->isFreed())
      Twice = doubleFree(C.place(), *Old, Name);
    else if (Old)
      markFreed(Old, C.place());
  }
  cudaError_t Result = Real();
  return Twice && rejectsArguments(Result) ? C.finishReported(Result, *Twice)
                                           : C.finish(Result);
}

cudaError_t borrowArray(ApiCall &C, const cudaArray_t *Out, RealCall Real) {
  cudaError_t Result = Real();
  if (Result == cudaSuccess && Out) {
    StateLock Lock;
    singleton<Arrays>().ByHandle.erase(addressOf(*Out));
  }
  return C.finish(Result);
}

AllocationRef findArray(uintptr_t Handle) {
  StateLock Lock;
  std::shared_ptr<Array> Found = recordOf(Handle);
  return Found && isLive(*Found) ? Found : nullptr;
}

size_t arrayElementSize(cudaArray_const_t Handle) {
  StateLock Lock;
  std::shared_ptr<Array> Found = recordOf(addressOf(Handle));
  return Found && isLive(*Found) ? Found->ElementSize : 0;
}

static bool fits(const cudaExtent &Whole, const cudaPos &At,
                 const CopyShape &Shape) {
  if (Shape.Argument != NoArgument)
    return holds(0, Whole.width * Whole.height,
                 multiplyAdd(At.y, Whole.width, At.x), Shape.Width);
  return holds(0, Whole.width, At.x, Shape.Width) &&
         holds(0, Whole.height, At.y, Shape.Height) &&
         holds(0, Whole.depth, At.z, Shape.Depth);
}

static std::string box(size_t Width, size_t Height, size_t Depth) {
  return cat(Depth > 1 ? cat(countOf(Depth, "slice"), " of ") : "",
             countOf(Height, "row"), " of ", bytes(Width));
}

std::optional<Report> findArrayMisuse(const ApiCall &C, const CopyEnd &End,
                                      const CopyShape &Shape) {
  StateLock Lock;
  std::shared_ptr<Array> A = End.What == CopyEnd::Form::Array
                                 ? recordOf(addressOf(End.Handle))
                                 : nullptr;
  if (!A)
    return std::nullopt;
  const char *Name = C.argument(End.Argument).Name;
  if (A->isFreed()) {
    Report R(
        Kind::UseAfterFree, C.place(),
        cat(C.callee(), " uses ", nameOf(*A, Name), " after it was freed"));
    noteHistory(R, *A, Name);
    return R;
  }
  if (!isLive(*A) || !A->ElementSize || fits(A->Extent, End.Start, Shape))
    return std::nullopt;
  Report R(Kind::CopyOutOfBounds, C.place(),
           cat(C.callee(), " reaches outside ", nameOf(*A, Name)));
  R.detail(cat("the array is ",
               box(A->Extent.width, A->Extent.height, A->Extent.depth),
               ", in elements of ", bytes(A->ElementSize)));
  R.detail(cat("the call covers ", box(Shape.Width, Shape.Height, Shape.Depth),
               ", from byte ", End.Start.x, " of row ", End.Start.y,
               End.Start.z ? cat(" of slice ", End.Start.z) : "", " on"));
  noteHistory(R, *A, Name);
  if (Shape.Width == A->Extent.width * A->ElementSize)
    R.hint("the width of an array, and of a 3D copy that involves one, is in "
           "elements and not in bytes");
  return R;
}

std::vector<AllocationRef> liveArrays() {
  StateLock Lock;
  std::vector<AllocationRef> Live;
  for (const auto &[Handle, A] : singleton<Arrays>().ByHandle)
    if (isLive(*A))
      Live.push_back(A);
  return Live;
}

} // namespace cucheck
