#include "core/Context.h"

#include "core/Events.h"
#include "core/fault/Faults.h"
#include "core/memory/BiasedPointers.h"
#include "cucheck/abi/Kernels.h"
#include "support/Options.h"

#include <chrono>

namespace cucheck {

static constexpr size_t StateBytes = sizeof(abi::DeviceState);

Context::Context(CUcontext Handle, uint64_t Id) : Handle(Handle), Id(Id) {
  RelaxedCapture Relaxed;
  driver().cuCtxGetDevice(&Device);
  ReachesPageableMemory =
      deviceAttribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, Device);
  if (driver().cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS)
    return;
  if (!createState())
    State = 0;
  if (!State || !HasWholeTable)
    announce("the device has no room for the allocation table; pointers "
             "that kernels load from memory are not checked");
}

// The context's own end frees what is on the device.
Context::~Context() {
  if (Mailbox)
    returnMailbox(*Mailbox);
}

bool Context::createState() {
  const Driver &D = driver();
  size_t Words = DeviceTable::DefaultWords;
  HasWholeTable = D.cuMemAlloc(&State, StateBytes + 4 * Words) == CUDA_SUCCESS;
  if (!HasWholeTable) {
    Words = abi::table::FixedWords;
    if (D.cuMemAlloc(&State, StateBytes + 4 * Words) != CUDA_SUCCESS)
      return false;
  }
  Mailbox = takeMailbox();
  CUdeviceptr MailboxOnDevice =
      Mailbox ? mapToDevice(Mailbox, sizeof(abi::Mailbox)) : 0;
  if (!MailboxOnDevice)
    return false;

  watchKernels();
  auto Initial = std::make_unique<abi::DeviceState>();
  Initial->Mail = reinterpret_cast<abi::Mailbox *>(MailboxOnDevice);
  Initial->HaltOnError = kernelsStopAtErrors();
  Initial->Suppressed.AreGiven = answerKernels();
  Initial->HostBias.AreIncomplete = areBiasRecordsIncomplete();
  D.cuMemsetD32Async(tableAddress(), 0, Words, Stream);
  D.cuMemcpyHtoDAsync(State, Initial.get(), StateBytes, Stream);
  return D.cuStreamSynchronize(Stream) == CUDA_SUCCESS;
}

CUdeviceptr Context::tableAddress() const { return State + StateBytes; }

void Context::bind(CUmodule Module) {
  if (!State || !Bound.insert(Module).second)
    return;
  RelaxedCapture Relaxed;
  CUdeviceptr Variable = 0;
  if (driver().cuModuleGetGlobal(&Variable, nullptr, Module,
                                 abi::StateSymbol) != CUDA_SUCCESS)
    return;
  driver().cuMemcpyHtoDAsync(Variable, &State, sizeof(State), Stream);
  driver().cuStreamSynchronize(Stream);
  events::moduleBound(*this, Module);
}

void Context::publish(DeviceTable &Table) {
  if (!State || !HasWholeTable)
    return;
  std::optional<ContextScope> Scope;
  auto Write = [&](uint32_t First, uint32_t Count) {
    if (!Scope)
      Scope.emplace(*this);
    driver().cuMemcpyHtoDAsync(tableAddress() + size_t{4} * First,
                               Table.data() + First, size_t{4} * Count, Stream);
  };
  if (uint64_t Now = biasRecordsVersion();
      std::exchange(BiasVersion, Now) != Now) {
    Scope.emplace(*this);
    driver().cuMemcpyHtoDAsync(State + offsetof(abi::DeviceState, HostBias),
                               &biasRecords(), sizeof(biasRecords()), Stream);
  }
  Table.publish(TableChanges, Write);
  if (Scope)
    awaitUploads();
}

/// Waits for the uploads, but only briefly. A GPU has few hardware queues, so
/// this stream may be stuck behind one of the program's that waits for the
/// host.
void Context::awaitUploads() {
  constexpr std::chrono::milliseconds Timeout(20);
  const Driver &D = driver();
  if (!Uploaded)
    D.cuEventCreate(&Uploaded, CU_EVENT_DISABLE_TIMING);
  bool WasBehind = IsBehind && D.cuEventQuery(Uploaded) == CUDA_ERROR_NOT_READY;
  D.cuEventRecord(Uploaded, Stream);
  auto Deadline = std::chrono::steady_clock::now() + Timeout;
  do
    IsBehind = D.cuEventQuery(Uploaded) == CUDA_ERROR_NOT_READY;
  while (IsBehind && !WasBehind && std::chrono::steady_clock::now() < Deadline);
}

void Context::orderAfterUploads(CUstream On) {
  if (!IsBehind || isCapturing(On))
    return;
  RelaxedCapture Relaxed;
  IsBehind = driver().cuEventQuery(Uploaded) == CUDA_ERROR_NOT_READY;
  if (IsBehind)
    driver().cuStreamWaitEvent(On, Uploaded, 0);
}

void Context::publishInOrder(uint32_t Index, uint64_t LengthAndFlags,
                             CUstream On) {
  if (!State || !HasWholeTable)
    return;
  orderAfterUploads(On);
  CUdeviceptr Field = tableAddress() + size_t{4} * Index +
                      offsetof(abi::TableRecord, LengthAndFlags);
  // Unlike a copy from pageable memory, a memset never waits for its stream.
  driver().cuMemsetD32Async(Field, static_cast<uint32_t>(LengthAndFlags), 1,
                            On);
  driver().cuMemsetD32Async(Field + 4, LengthAndFlags >> 32, 1, On);
}

bool Context::read(void *To, CUdeviceptr From, size_t Size) const {
  ContextScope Scope(*this);
  return Stream &&
         driver().cuMemcpyDtoHAsync(To, From, Size, Stream) == CUDA_SUCCESS &&
         driver().cuStreamSynchronize(Stream) == CUDA_SUCCESS;
}

void Context::provideHeap() {
  // No block takes up less of the heap than this, with its header.
  constexpr size_t SmallestBlock = 32;
  constexpr size_t MaxSlots = 1 << 22;
  if (!State || std::exchange(HasHeap, true))
    return;
  const Driver &D = driver();
  RelaxedCapture Relaxed;
  size_t Limit = 0;
  D.cuCtxGetLimit(&Limit, CU_LIMIT_MALLOC_HEAP_SIZE);
  size_t Slots = abi::DeviceHeap::RingSize;
  while (Slots < std::min(Limit / SmallestBlock, MaxSlots))
    Slots *= 2;
  size_t Bytes = sizeof(abi::DeviceHeap) + Slots * sizeof(abi::HeapSlot);
  CUdeviceptr Heap = 0;
  if (D.cuMemAlloc(&Heap, Bytes) != CUDA_SUCCESS)
    return announce("the device has no room for a table of its heap; "
                    "memory from malloc in kernels is not checked");
  auto Initial = std::make_unique<abi::DeviceHeap>();
  Initial->QuarantineLimit =
      std::min<uint64_t>(Limit / 4, options().QuarantineSizeMb << 20);
  Initial->SlotMask = Slots - 1;
  D.cuMemsetD32Async(Heap, 0, Bytes / 4, Stream);
  D.cuMemcpyHtoDAsync(Heap, Initial.get(), sizeof(*Initial), Stream);
  D.cuMemcpyHtoDAsync(State + offsetof(abi::DeviceState, Heap), &Heap,
                      sizeof(Heap), Stream);
  D.cuStreamSynchronize(Stream);
}

int Context::takeTailFlag() {
  if (!State)
    return -1;
  if (NextTailFlag < static_cast<int>(abi::NumTailFlags))
    return NextTailFlag++;
  if (FreeTailFlags.empty())
    return -1;
  int Index = FreeTailFlags.front();
  FreeTailFlags.pop_front();
  Mailbox->TailWritten[Index] = 0;
  return Index;
}

} // namespace cucheck
