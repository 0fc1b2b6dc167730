#include "core/memory/Untracked.h"

#include "core/Modules.h"
#include "core/memory/Registry.h"
#include "support/heap/HostHeap.h"

namespace cucheck {

static AllocationRef fromHeap(const HeapBlock &Block) {
  /// Keeps the stack that Freed points to.
  struct WithStack : Allocation {
    CallStack FreedBy;
  };
  auto Found = makeAllocation<WithStack>(Memory::Heap, Block.Base, Block.Size);
  Found->State = Block.Freed ? Life::Quarantined : Life::Live;
  Found->Allocated.Site = static_cast<const abi::Site *>(Block.Tag);
  if (Block.FreedAt) {
    Found->FreedBy = {{Block.FreedAt - 1}, 1};
    Found->Freed.Stack = &Found->FreedBy;
  }
  return Found;
}

static AllocationRef fromVariable(const abi::Global &Variable, Memory Kind) {
  auto Found = makeAllocation(Kind, addressOf(Variable.Address),
                              Variable.Variable->Size);
  Found->Name = Variable.Variable->Name;
  Found->Variable = Variable.Variable;
  return Found;
}

AllocationRef findHostObject(uintptr_t Address) {
  if (auto Variable = findStackVariable(Address))
    return fromVariable(*Variable, Memory::Stack);
  if (auto Block = findHeapBlock(Address))
    return fromHeap(*Block);
  if (auto Variable = findGlobal(Address))
    return fromVariable(*Variable, Memory::Global);
  return nullptr;
}

AllocationRef askDriver(uintptr_t Address) {
  unsigned Type = 0;
  unsigned IsManaged = 0;
  CUdeviceptr Base = 0;
  size_t Size = 0;
  unsigned long long Id = 0;
  CUmemoryPool Pool = nullptr;
  CUpointer_attribute Questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                     CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                     CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                     CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                     CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                     CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  void *Answers[] = {&Type, &IsManaged, &Base, &Size, &Id, &Pool};
  if (driver().cuPointerGetAttributes(std::size(Questions), Questions, Answers,
                                      Address) != CUDA_SUCCESS ||
      !Type)
    return nullptr;

  // For a pool on the host, CUDA 13.0 gives an offset in place of the start.
  if (Pool && !holds(Base, Size, Address, 1))
    driver().cuMemGetAddressRange(&Base, &Size, Address);

  auto Found = makeAllocation(IsManaged                    ? Memory::Managed
                              : Type == CU_MEMORYTYPE_HOST ? Memory::Pinned
                                                           : Memory::Device,
                              Base, Size);
  Found->Foreign = true;
  Found->BufferId = Id;
  Found->IsPooled = Pool != nullptr;
  bool IsSound = holds(Base, Size, Address, 1);
  if (IsSound && !Pool)
    describeReservation(*Found, Address);
  // What was registered may be a part of a larger buffer.
  Found->Open = !IsSound || (Found->Kind == Memory::Pinned && !Pool &&
                             !Found->IsReservation);
  return Found;
}

std::optional<uint64_t> bufferIdAt(uintptr_t Address) {
  unsigned long long Id = 0;
  CUpointer_attribute Question = CU_POINTER_ATTRIBUTE_BUFFER_ID;
  void *Answer = &Id;
  if (driver().cuPointerGetAttributes(1, &Question, &Answer, Address) !=
      CUDA_SUCCESS)
    return std::nullopt;
  return Id;
}

void addManagedVariable(const abi::Global &Variable) {
  /// The record may outlive the library that describes the variable.
  struct WithDescription : Allocation {
    abi::HostVariable Description{};
  };
  const abi::HostVariable &Given = *Variable.Variable;
  if (!Variable.Address || !Given.Size)
    return;
  auto New = makeAllocation<WithDescription>(
      Memory::Managed, addressOf(Variable.Address), Given.Size);
  New->Description = {intern(Given.Name), intern(Given.File), Given.Line,
                      Given.Column, Given.Size};
  New->BufferId = bufferIdAt(New->Base).value_or(0);
  New->Name = New->Description.Name;
  New->Variable = &New->Description;

  StateLock Lock;
  if (AllocationRef Known = registry().findConfirmed(New->Base);
      Known && Known->Variable && (Known->Variable->Line || !Given.Line))
    return;
  if (Context *Current = registry().currentContext())
    New->ContextId = Current->Id;
  registry().track(New);
}

} // namespace cucheck
