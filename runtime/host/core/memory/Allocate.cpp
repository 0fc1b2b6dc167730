#include "core/memory/Allocate.h"

#include "checks/bounds/HostFaults.h"
#include "checks/errors/ErrorReports.h"
#include "checks/init/Shadows.h"
#include "checks/order/Submissions.h"
#include "core/graph/Capture.h"
#include "core/graph/GraphMemory.h"
#include "core/launch/Kernels.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Describe.h"
#include "core/memory/OrderedFrees.h"
#include "core/memory/Quarantine.h"
#include "core/memory/Untracked.h"
#include "report/Sink.h"

namespace cucheck {

static constexpr size_t TailAlignment = abi::TableRecord::TailAlignment;
/// Up to this many allocations, unchecked launchers are served at each one.
static constexpr size_t MaxServedEagerly = 1024;
/// What the driver rounds an allocation up by, and keeps for itself.
static constexpr size_t DriverSlack = 64 << 20;

static bool checkTarget(const ApiCall &C, void **Out) {
  const abi::Argument &Target = C.argument(0);
  std::string Name =
      *Target.Name ? inQuotes(Target.Name) : "its first argument";
  std::string Problem;
  std::string Hint;
  AllocationRef Holder;
  if (Target.Flags & abi::Argument::ArrayTarget) {
    Problem = cat(Name, " is an array");
    Hint = cat("declare it as a pointer, `", Target.Type, " *", Target.Name,
               ";`, with no brackets: ", C.callee(), " provides the elements");
  } else if (Target.Flags & abi::Argument::NonAddressTarget) {
    Problem =
        cat(Name, " is ",
            Target.Flags & abi::Argument::AddressTaken ? "not a pointer"
                                                       : "the pointer itself");
    Hint = Target.Flags & abi::Argument::AddressTaken
               ? cat("declare it as `", Target.Type, " *", Target.Name, "`")
               : cat("pass `&", Target.Name, "`");
  } else if (!Out) {
    Problem = cat(Name, " is null");
    Hint = "pass the pointer's address, as in `&pointer`";
  } else {
    StateLock Lock;
    Holder = registry().findConfirmed(addressOf(Out));
    if (!Holder || !Holder->isDeviceOnly()) {
      C.allocatesInto(Out);
      return true;
    }
    Problem = cat(Name, " is in device memory, where the host cannot write");
    Hint = "allocate into a host variable, then cudaMemcpy that pointer over";
  }
  Report R(
      Kind::BadMallocTarget, C.place(),
      cat(C.callee(), " needs the address of a host pointer, but ", Problem));
  if (Target.Flags & abi::Argument::ArrayTarget) {
    R.detail("the new address would overwrite the array's first bytes, and the "
             "array would stay in host memory");
    Holder = findHostObject(addressOf(Out));
  }
  if (Holder)
    noteHistory(R, *Holder);
  emit(R.hint(Hint));
  return false;
}

/// What one more byte costs. Large blocks take whole pages of the device.
static size_t paddingCost(size_t Size) {
  constexpr size_t Page = 2 << 20;
  constexpr size_t Granule = 512;
  return Size % Page == 0 ? Page : Size % Granule == 0 ? Granule : 0;
}

static AllocationRef describe(const ApiCall &C, Memory Kind,
                              const void *Pointer, size_t Size,
                              unsigned NamedBy = 0) {
  auto New = std::make_shared<Allocation>();
  New->Base = addressOf(Pointer);
  New->Size = Size;
  New->Kind = Kind;
  New->BufferId = bufferIdAt(New->Base).value_or(0);
  New->Name = C.argument(NamedBy).Name;
  New->Element = pointeeOf(C.argument(NamedBy));
  New->Allocated = C.place();
  New->OwnsTail = Kind != Memory::Registered && Kind != Memory::Symbol &&
                  Kind != Memory::Imported && New->Base % TailAlignment == 0 &&
                  Size % TailAlignment != 0;
  return New;
}

/// \p Stream is given for memory from a pool.
static void track(const ApiCall &C, const AllocationRef &New,
                  std::optional<CUstream> Stream = std::nullopt) {
  if (!New->Base || !New->Size)
    return;
  catchHostFaults();
  if (order::isTracked())
    order::noteAllocation(*New);
  bool Eager = false;
  {
    StateLock Lock;
    Context *Current = registry().currentContext();
    New->ContextId = Current ? Current->Id : 0;
    // Such a GPU can also reach the part of a buffer that is not registered.
    if (New->Open && Current && Current->ReachesPageableMemory)
      registry().track(New, /*Hidden=*/true);
    else
      orderedFrees().track(New, Stream);
    Eager = !New->IsPooled && registry().size() <= MaxServedEagerly;
  }
  if (Eager)
    serveExposedKernels(&C);
}

/// Emptying the quarantine waits for the device, where the program would not
/// have. On a busy device, it is done only if that may provide \p Size bytes.
static bool relieveShortage(size_t Size) {
  size_t Free = 0, Total = 0;
  if (RelaxedCapture Relaxed;
      Size && mayBeBusy() &&
      driver().cuMemGetInfo(&Free, &Total) == CUDA_SUCCESS &&
      (Size > Free + quarantine().heldDeviceBytes() ||
       Size + DriverSlack < Free))
    return false;
  return quarantine().drain();
}

/// The quarantine must never be why an allocation fails. \p Size is 0 if it is
/// not known.
static cudaError_t retryIfFull(cudaError_t Result, size_t Size, bool WasPadded,
                               const LastErrorGuard &Guard, RealCall Again) {
  auto Retry = [&] {
    Guard.restore();
    Result = Again();
  };
  if (Result == cudaErrorMemoryAllocation &&
      (relieveShortage(Size) || WasPadded))
    Retry();
  while (Result == cudaErrorMemoryAllocation && giveUpShadows(Size))
    Retry();
  return Result;
}

cudaError_t allocateWithRoom(const ApiCall &C, RealCall Real) {
  LastErrorGuard Guard(C);
  return retryIfFull(Real(), /*Size=*/0, /*WasPadded=*/false, Guard, Real);
}

static Explanation explainShortage(const ApiCall &C, size_t Size) {
  return explainError(
      C, cudaErrorMemoryAllocation,
      Cause{cat("it asked for ", bytes(Size), ", and got no memory"),
            Size > SIZE_MAX / 2
                ? "the size looks like a negative number; did an int overflow?"
                : "cudaMemGetInfo tells how much memory is free"});
}

cudaError_t allocate(ApiCall &C, Memory Kind, void **Out, size_t Size,
                     RealAllocation Real) {
  C.begin();
  if (!checkTarget(C, Out))
    return Refused;

  // With a byte to spare, no pointer to the end is another object's start.
  bool Padded = Size && Size % TailAlignment == 0;
  if (Padded) {
    StateLock Lock;
    Padded = registry().canAffordPadding(paddingCost(Size));
  }
  LastErrorGuard Guard(C);
  cudaError_t Result =
      retryIfFull(Real(Size + Padded), Size, Padded, Guard, [&] {
        Padded = false;
        return Real(Size);
      });
  if (Result == cudaSuccess) {
    AllocationRef New = describe(C, Kind, *Out, Size);
    if (Padded && New->Base % TailAlignment == 0) {
      New->OwnsTail = true;
      New->PaddingBytes = static_cast<uint32_t>(paddingCost(Size));
    }
    track(C, New);
    shadowAllocation(C, *Out);
  }
  return C.finish(Result, Result == cudaErrorMemoryAllocation
                              ? explainShortage(C, Size)
                              : nullptr);
}

cudaError_t allocateAsync(ApiCall &C, void **Out, size_t Size,
                          cudaStream_t Stream, RealCall Real) {
  C.begin();
  if (!checkTarget(C, Out))
    return Refused;
  Stream = C.resolve(Stream);
  if (isCapturing(Stream))
    return allocateInGraph(C, captureOf(Stream).Graph, Out, Size, Real);

  LastErrorGuard Guard(C);
  cudaError_t Result =
      retryIfFull(Real(), Size, /*WasPadded=*/false, Guard, Real);
  if (Result == cudaSuccess) {
    // Only the driver knows where the pool is: any code may have chosen it.
    AllocationRef Seen = askDriver(addressOf(*Out));
    AllocationRef New =
        describe(C, Seen ? Seen->Kind : Memory::Device, *Out, Size);
    New->IsPooled = true;
    track(C, New, Stream);
    shadowAllocation(C, *Out, Stream);
  }
  return C.finish(Result, Result == cudaErrorMemoryAllocation
                              ? explainShortage(C, Size)
                              : nullptr);
}

cudaError_t allocatePitched(ApiCall &C, void **Out, const size_t *Pitch,
                            size_t Rows, RealCall Real) {
  C.begin();
  if (!checkTarget(C, Out))
    return Refused;
  cudaError_t Result = allocateWithRoom(C, Real);
  if (Result == cudaSuccess && Pitch) {
    track(C, describe(C, Memory::Device, *Out, *Pitch * Rows));
    shadowAllocation(C, *Out);
  }
  return C.finish(Result);
}

cudaError_t openIpcHandle(ApiCall &C, void **Out, RealCall Real) {
  C.begin();
  cudaError_t Result = allocateWithRoom(C, Real);
  // Only the driver knows the size.
  AllocationRef Mapping =
      Result == cudaSuccess ? askDriver(addressOf(*Out)) : nullptr;
  if (Mapping && !Mapping->Open && Mapping->Base == addressOf(*Out)) {
    AllocationRef New = describe(C, Memory::Imported, *Out, Mapping->Size);
    New->Element = {};
    New->IsShared = true;
    track(C, New);
  }
  return C.finish(Result);
}

cudaError_t registerHost(ApiCall &C, void *Pointer, size_t Size,
                         RealCall Real) {
  C.begin();
  cudaError_t Result = allocateWithRoom(C, Real);
  if (Result == cudaSuccess) {
    AllocationRef New = describe(C, Memory::Registered, Pointer, Size);
    AllocationRef Whole = findHostObject(New->Base);
    New->Open = !Whole || Whole->Base != New->Base || Whole->Size != Size;
    track(C, New);
  }
  return C.finish(Result);
}

cudaError_t locateSymbol(ApiCall &C, void **Out, const void *Symbol,
                         RealCall Real) {
  cudaError_t Result = Real();
  size_t Size = 0;
  // A __managed__ variable is its own symbol, and the host can reach it.
  if (Result == cudaSuccess && *Out != Symbol &&
      C.cudaGetSymbolSize(&Size, Symbol) == cudaSuccess)
    track(C, describe(C, Memory::Symbol, *Out, Size, /*NamedBy=*/1));
  return C.finish(Result);
}

} // namespace cucheck
