#include "core/fault/Faults.h"

#include "core/ErrorCodes.h"
#include "core/Events.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"
#include "cucheck/abi/Findings.h"
#include "report/Sink.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <sys/mman.h>
#include <thread>

namespace cucheck {
namespace {

/// They are reused and never unmapped, so that any thread may look at them.
struct KeptMailbox {
  abi::Mailbox *Mailbox;
  bool IsTaken;
  KeptMailbox *Next;
};

} // namespace

static std::atomic<KeptMailbox *> FirstMailbox;

abi::Mailbox *takeMailbox() {
  for (KeptMailbox *Each = FirstMailbox; Each; Each = Each->Next)
    if (!Each->IsTaken) {
      Each->IsTaken = true;
      return Each->Mailbox;
    }
  void *Mapped = mmap(nullptr, sizeof(abi::Mailbox), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (Mapped == MAP_FAILED)
    return nullptr;
  auto *Mailbox = static_cast<abi::Mailbox *>(Mapped);
  FirstMailbox = new KeptMailbox{Mailbox, true, FirstMailbox};
  return Mailbox;
}

void returnMailbox(abi::Mailbox &Used) {
  if (madvise(&Used, sizeof(Used), MADV_REMOVE) != 0)
    std::memset(&Used, 0, sizeof(Used));
  for (KeptMailbox *Each = FirstMailbox; Each; Each = Each->Next)
    Each->IsTaken &= Each->Mailbox != &Used;
}

void forEachMailbox(FunctionRef<void(abi::Mailbox &)> Visit) {
  for (KeptMailbox *Each = FirstMailbox; Each; Each = Each->Next)
    Visit(*Each->Mailbox);
}

bool anyMailboxIsFlagged() {
  for (KeptMailbox *Each = FirstMailbox; Each; Each = Each->Next)
    if (__atomic_load_n(&Each->Mailbox->Flag, __ATOMIC_RELAXED))
      return true;
  return false;
}

/// A kernel that never ends must not keep the program from ending.
static constexpr std::chrono::seconds Timeout(5);

bool isFilled(const abi::Fault &Slot) {
  abi::Problem What{};
  __atomic_load(&Slot.What, &What, __ATOMIC_ACQUIRE);
  return What != abi::Problem::None;
}

/// With \p IsCause, another error follows, and will end the process.
static void reportSlot(Context &Owner, unsigned Index, bool IsCause = false) {
  const abi::Fault &Found = Owner.Mailbox->Slots[Index];
  auto [Entry, IsNew] = Owner.ReportedFaults.try_emplace(Index);
  if (IsNew)
    Entry->second =
        &(IsCause ? emitCause : emit)(reporterOf(Found.What)(Found));
}

void reportFaults() {
  // Once there has been a fault, every call takes the lock. The thread that
  // cleared the flag may be about to end the program, and the others must not
  // run on.
  static std::atomic<bool> WasEverFlagged;
  if (!anyMailboxIsFlagged() && !WasEverFlagged)
    return;
  WasEverFlagged = true;
  StateLock Lock;
  for (const auto &Each : registry().contexts()) {
    abi::Mailbox *Mailbox = Each->Mailbox;
    if (!Mailbox || !__atomic_load_n(&Mailbox->Flag, __ATOMIC_RELAXED))
      continue;
    __atomic_store_n(&Mailbox->Flag, 0, __ATOMIC_SEQ_CST);
    std::vector<unsigned> Filled;
    for (unsigned I = 0; I < abi::NumFaults; ++I)
      if (isFilled(Mailbox->Slots[I]))
        Filled.push_back(I);
    std::ranges::sort(Filled, {},
                      [&](unsigned I) { return Mailbox->Slots[I].Sequence; });
    // A kernel goes on from an index that has overflowed to its access.
    bool HasStopped = std::ranges::any_of(Filled, [&](unsigned I) {
      return Mailbox->Slots[I].What == abi::Problem::OutOfBounds &&
             !Each->ReportedFaults.contains(I);
    });
    for (unsigned I : Filled)
      reportSlot(*Each, I,
                 HasStopped &&
                     Mailbox->Slots[I].What == abi::Problem::UnmetRequirement &&
                     Mailbox->Slots[I].DescriptorFlags[0] ==
                         static_cast<int32_t>(abi::Sequel::GoesOn));
  }
}

/// Whether \p Access, an access to unknown memory, may be what killed its
/// kernel.
static bool isSuspect(const abi::Fault &Access, const Context &Owner) {
  if (!isFilled(Access) || Access.Survived || askDriver(Access.Asked.Address))
    return false;
  return !(Owner.ReachesPageableMemory && isHostReadable(Access.Asked.Address));
}

bool reportHardwareFault(cudaError_t Error) {
  if (Error != cudaErrorIllegalAddress && Error != cudaErrorInvalidAddressSpace)
    return false;
  StateLock Lock;
  for (const auto &Each : registry().contexts()) {
    std::optional<unsigned> Culprit;
    for (unsigned I = abi::NumFaults;
         Each->Mailbox && I < abi::NumFaults + abi::NumUnknownAccesses; ++I) {
      const abi::Fault *Slots = Each->Mailbox->Slots;
      if (isSuspect(Slots[I], *Each) &&
          (!Culprit || Slots[I].Sequence > Slots[*Culprit].Sequence))
        Culprit = I;
    }
    if (Culprit) {
      reportSlot(*Each, *Culprit);
      return true;
    }
  }
  return false;
}

static CUresult awaitKernels(const Context &Target) {
  const Driver &D = driver();
  ContextScope Scope(Target);
  CUevent Event = nullptr;
  CUresult Result = D.cuEventCreate(&Event, CU_EVENT_DISABLE_TIMING);
  if (Result != CUDA_SUCCESS)
    return Result;
  // An older driver can wait only for the blocking streams.
  bool CoversAll = D.cuCtxRecordEvent(Target.Handle, Event) == CUDA_SUCCESS;
  auto Deadline = std::chrono::steady_clock::now() + Timeout;
  while (
      (Result = CoversAll ? D.cuEventQuery(Event) : D.cuStreamQuery(nullptr)) ==
          CUDA_ERROR_NOT_READY &&
      std::chrono::steady_clock::now() < Deadline)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  D.cuEventDestroy(Event);
  return Result;
}

bool finishKernels(Context &Target) {
  if (Target.isGone())
    return false;
  // The two APIs number these errors alike.
  auto Error = static_cast<cudaError_t>(awaitKernels(Target));
  reportFaults();
  if (killsContext(Error))
    events::kernelsFailed(Error);
  return Error == cudaSuccess;
}

static void addFaultCounts(const Context &Target) {
  uint64_t Counts[abi::NumFaults];
  if (Target.ReportedFaults.empty() ||
      !Target.readState(Counts, offsetof(abi::DeviceState, Counts)))
    return;
  for (const auto &[Slot, Site] : Target.ReportedFaults)
    if (Slot < abi::NumFaults && Counts[Slot])
      addOccurrences(*Site, Counts[Slot] - 1);
}

void collectFaultCounts(Context &Target) {
  StateLock Lock;
  collectSuppressedCounts(Target);
  addFaultCounts(Target);
}

void clearFaults(Context &Target) {
  using abi::DeviceState;
  StateLock Lock;
  if (Target.ReportedFaults.empty())
    return;
  addFaultCounts(Target);
  Target.ReportedFaults.clear();
  for (abi::Fault &Slot : Target.Mailbox->Slots) {
    Slot.What = abi::Problem::None;
    Slot.Survived = 0;
  }
  // The keys, the marks of completion and the counts lie end to end.
  constexpr size_t First = offsetof(DeviceState, Keys);
  constexpr size_t End = offsetof(DeviceState, FailedAsserts);
  ContextScope Scope(Target);
  driver().cuMemsetD32Async(Target.stateAddress() + First, 0, (End - First) / 4,
                            Target.Stream);
  driver().cuStreamSynchronize(Target.Stream);
}

} // namespace cucheck
