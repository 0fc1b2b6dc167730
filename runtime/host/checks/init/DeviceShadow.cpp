#include "checks/init/DeviceShadow.h"

#include "report/Sink.h"

using namespace cucheck::abi::shadow;

namespace cucheck {

static std::pair<uint64_t, uint64_t> pagesOf(const Allocation &A) {
  return {A.Base >> pages::Shift, ((A.end() - 1) >> pages::Shift) + 1};
}

CUdeviceptr DeviceShadow::allocate(size_t Zeroed, size_t Rest) {
  CUdeviceptr Address = 0;
  if (driver().cuMemAlloc(&Address, Zeroed + Rest) != CUDA_SUCCESS)
    return 0;
  driver().cuMemsetD32Async(Address, 0, Zeroed / 4, Owner.Stream);
  return Address;
}

/// All but the last fields, which are the kernels'.
void DeviceShadow::publish() {
  driver().cuMemcpyHtoDAsync(
      Owner.stateAddress() + offsetof(abi::DeviceState, Shadow), &State,
      offsetof(abi::ShadowState, Splits), Owner.Stream);
  driver().cuStreamSynchronize(Owner.Stream);
}

void DeviceShadow::providePools(CUmodule Module) {
  for (Pool Which : {InitPool, RacePool}) {
    CUdeviceptr Variable = 0;
    if (IsRetired || State.Pools[Which] ||
        driver().cuModuleGetGlobal(&Variable, nullptr, Module,
                                   poolSymbol(Which)) != CUDA_SUCCESS)
      continue;
    if (!State.Directory)
      State.Directory = allocate(DirectorySize * sizeof(DirectoryEntry));
    uint32_t Count = State.NumProcessors =
        deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, Owner.Device);
    if (State.Directory && Count)
      State.Pools[Which] = allocate(
          poolHeadBytes(Count), unitBytes(Which) * UnitsPerProcessor * Count);
    if (!State.Pools[Which])
      announce("the device has no room for the state of running blocks; shared "
               "memory and barriers have no init and race checks");
    publish();
  }
}

void DeviceShadow::writeEntries(uint64_t First,
                                const std::vector<uint64_t> &Entries) {
  for (size_t Done = 0; Done < Entries.size();) {
    size_t Index = (First + Done) % pages::Count;
    size_t Count = std::min(Entries.size() - Done, pages::Count - Index);
    driver().cuMemcpyHtoDAsync(State.Pages + Index * sizeof(uint64_t),
                               &Entries[Done], Count * sizeof(uint64_t),
                               Owner.Stream);
    Done += Count;
  }
  driver().cuStreamSynchronize(Owner.Stream);
}

bool DeviceShadow::addPages(uint64_t First, uint64_t Count, uint64_t Flags) {
  for (uint64_t I = 0; I < Count; ++I)
    if (Taken[(First + I) % pages::Count] || I >= pages::Count)
      return false;
  CUdeviceptr Chunk = allocate(Count * pages::ShadowBytes);
  if (!Chunk)
    return false;
  Chunks[Chunk] = Count;
  std::vector<uint64_t> Entries;
  for (uint64_t Number = First; Number < First + Count; ++Number) {
    Entries.push_back(pages::tagOf(Number << pages::Shift) << pages::TagShift |
                      (Chunk + (Number - First) * pages::ShadowBytes) | Flags);
    Pages[Number] = {Chunk, Entries.back()};
    Taken[Number % pages::Count] = true;
    Idle.insert(Number);
  }
  writeEntries(First, Entries);
  return true;
}

bool DeviceShadow::cover(const Allocation &A) {
  if (!State.Pages && !IsRetired) {
    State.Pages = allocate(pages::Count * sizeof(uint64_t));
    Taken.resize(pages::Count);
    if (!Answers)
      Answers = AnswerPool::create();
    publish();
  }
  if (!State.Pages)
    return false;
  uint64_t Flags = A.isDeviceOnly() ? 0 : pages::HostWrites;
  auto [First, End] = pagesOf(A);
  for (uint64_t Number = First; Number < End;) {
    auto Next = Pages.lower_bound(Number);
    uint64_t Stop = Next == Pages.end() ? End : std::min(Next->first, End);
    if (Stop > Number && !addPages(Number, Stop - Number, Flags))
      return false;
    if (Stop < End && (Next->second.Entry & pages::HostWrites) != Flags)
      writeEntries(Stop, {Next->second.Entry ^= pages::HostWrites});
    Number = Stop + 1;
  }
  for (uint64_t Number = First; Number < End; ++Number) {
    ++Pages[Number].NumAllocations;
    Idle.erase(Number);
  }
  return true;
}

void DeviceShadow::uncover(const Allocation &A) {
  auto [First, End] = pagesOf(A);
  for (auto It = Pages.lower_bound(First); It != Pages.end() && It->first < End;
       ++It)
    if (!--It->second.NumAllocations)
      Idle.insert(It->first);
}

size_t DeviceShadow::bytes() const {
  size_t Sum = Pages.size() * pages::ShadowBytes;
  for (Pool Which : {InitPool, RacePool})
    if (State.Pools[Which])
      Sum += unitBytes(Which) * UnitsPerProcessor * State.NumProcessors;
  return Sum;
}

std::vector<CUdeviceptr> DeviceShadow::retireIdlePages(size_t Kept) {
  std::vector<CUdeviceptr> Unused;
  if (Idle.size() <= Kept)
    return Unused;
  uint64_t First = *Idle.begin();
  std::vector<uint64_t> Zeros;
  for (uint64_t Number : std::exchange(Idle, {})) {
    if (Number != First + Zeros.size())
      writeEntries(std::exchange(First, Number), std::exchange(Zeros, {}));
    Zeros.push_back(0);
    Taken[Number % pages::Count] = false;
    CUdeviceptr Chunk = Pages.extract(Number).mapped().Chunk;
    if (!--Chunks[Chunk])
      Unused.push_back(Chunks.extract(Chunk).key());
  }
  writeEntries(First, Zeros);
  return Unused;
}

std::vector<CUdeviceptr> DeviceShadow::retireAll() {
  std::vector<CUdeviceptr> Unused;
  for (CUdeviceptr Part : {State.Pages, State.Pools[0], State.Pools[1]})
    if (Part)
      Unused.push_back(Part);
  for (const auto &[Chunk, Count] : std::exchange(Chunks, {}))
    Unused.push_back(Chunk);
  if (Unused.empty())
    return Unused;
  IsRetired = true;
  // A block that has just found its pool still needs the rest.
  State.Pages = State.Pools[InitPool] = State.Pools[RacePool] = 0;
  Pages.clear();
  Idle.clear();
  publish();
  return Unused;
}

} // namespace cucheck
