#include "core/memory/Sharing.h"

#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "report/Sink.h"

namespace cucheck {

cudaError_t share(ApiCall &C, const void *Pointer, unsigned Argument,
                  RealCall Real) {
  {
    StateLock Lock;
    AllocationRef Shared = registry().findConfirmed(addressOf(Pointer));
    if (Shared && Shared->isFreed()) {
      const char *Name = C.argument(Argument).Name;
      Report R(Kind::UseAfterFree, C.place(),
               cat(C.callee(), " is given ", nameOf(*Shared, Name),
                   " after it was freed"));
      noteHistory(R, *Shared, Name);
      emit(R);
      return Refused;
    }
    if (Shared)
      Shared->IsShared = true;
  }
  return C.finish(Real());
}

const void *linearMemoryOf(const cudaResourceDesc *Resource) {
  if (Resource && Resource->resType == cudaResourceTypeLinear)
    return Resource->res.linear.devPtr;
  if (Resource && Resource->resType == cudaResourceTypePitch2D)
    return Resource->res.pitch2D.devPtr;
  return nullptr;
}

size_t lengthToAttach(const void *Pointer, size_t Length) {
  StateLock Lock;
  AllocationRef Found = registry().findConfirmed(addressOf(Pointer));
  bool IsWhole = Found && Found->Kind == Memory::Managed &&
                 Found->Base == addressOf(Pointer) && Found->Size == Length;
  // 0 stands for the whole, too.
  return IsWhole ? 0 : Length;
}

} // namespace cucheck
