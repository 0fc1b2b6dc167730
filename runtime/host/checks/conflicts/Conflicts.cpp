#include "checks/conflicts/Conflicts.h"

#include "core/Modules.h"
#include "core/fault/Faults.h"
#include "core/launch/LaunchLog.h"
#include "core/memory/Registry.h"
#include "cucheck/abi/Conflicts.h"
#include "report/Sink.h"

#include <bit>
#include <cstring>

using namespace cucheck::abi::conflicts;

namespace cucheck {
namespace {

/// What one context has on its device. It needs the state lock.
struct ConflictMemory {
  CUdeviceptr Tables = 0;
  CellPool Pool{};
  /// A kernel that was launched earlier may still use these.
  std::vector<CellPool> Outgrown;
  /// No more than this many pages were to be had.
  uint64_t Refused = UINT64_MAX;

  size_t poolBytes() const {
    size_t Sum = Pool.bytes();
    for (const CellPool &Each : Outgrown)
      Sum += Each.bytes();
    return Sum;
  }
};

/// What a launch may write.
struct Demand {
  uint64_t Bytes = 0, Cells = 0, NumObjects = 0;

  void add(uint64_t Size, uint64_t Shift) {
    Bytes += Size;
    Cells += Size >> Shift;
    ++NumObjects;
  }

  /// Cells for pieces smaller than a word take more than twice the memory that
  /// they stand for, and may do so only up to a limit.
  uint64_t pages() const {
    constexpr uint64_t Allowance = 256 << 20;
    return std::min(8 * Cells, std::max(2 * Bytes, Allowance)) /
           CellPool::PageBytes;
  }
};

} // namespace

static std::atomic<bool> HasTables;

static std::map<uint64_t, ConflictMemory> &memoryByContext() {
  return singleton<std::map<uint64_t, ConflictMemory>>();
}

static ConflictMemory *memoryOf(const Context *Owner) {
  auto Found =
      Owner ? memoryByContext().find(Owner->Id) : memoryByContext().end();
  return Found == memoryByContext().end() ? nullptr : &Found->second;
}

bool ConflictCheck::isOn() { return HasTables.load(std::memory_order_relaxed); }

/// Sets the word of the DeviceState at \p Offset when \p On gets there.
static void publishWord(const Context &Owner, size_t Offset, uint64_t Word,
                        CUstream On) {
  driver().cuMemcpyHtoDAsync(Owner.stateAddress() + Offset, &Word, sizeof(Word),
                             On);
  if (On == Owner.Stream)
    driver().cuStreamSynchronize(On);
}

static void publishPool(const Context &Owner, CellPool Pool, CUstream On) {
  publishWord(Owner, offsetof(abi::DeviceState, Cells),
              std::bit_cast<uint64_t>(Pool), On);
}

/// The objects of a launch do not fill the sets evenly, hence \p SpareWays.
static CellPool poolFor(uint64_t Pages, uint64_t SpareWays) {
  for (uint64_t SetBits = CellPool::MinSetBits;; ++SetBits)
    if (uint64_t Ways = ((Pages >> SetBits) + SpareWays) | 1;
        Ways <= CellPool::MaxWays)
      return {0, SetBits, std::max<uint64_t>(Ways, CellPool::MinWays)};
}

/// The new pool serves from the point that the stream \p On has reached.
static void growPool(Context &Owner, ConflictMemory &Own, const Demand &Needs,
                     CUstream On) {
  constexpr uint64_t MaxSpareWays = 8;
  uint64_t SpareWays = std::min(Needs.NumObjects + 1, MaxSpareWays);
  CellPool New = poolFor(Needs.pages(), SpareWays);
  if (New.numPages() <= Own.Pool.numPages() || New.numPages() >= Own.Refused)
    return;
  RelaxedCapture Relaxed;
  size_t Free = 0, Total = 0;
  driver().cuMemGetInfo(&Free, &Total);
  // CUDA itself needs room for stacks and modules, and cannot ask for it.
  if (New.bytes() > Free / 2) {
    Own.Refused = New.numPages();
    New = poolFor(Free / 2 / (CellPool::PageBytes + 8) * 15 / 16, 0);
  }
  CUdeviceptr Address = 0;
  if (New.numPages() <= Own.Pool.numPages() || New.bytes() > Free / 2 ||
      driver().cuMemAlloc(&Address, New.bytes()) != CUDA_SUCCESS)
    return;
  New.Address = Address;
  driver().cuMemsetD32Async(Address, 0, New.headBytes() / 4, On);
  publishPool(Owner, New, On);
  if (Own.Pool.Address)
    Own.Outgrown.push_back(Own.Pool);
  Own.Pool = New;
}

void ConflictCheck::moduleBound(Context &Current, CUmodule Module) {
  CUdeviceptr Variable = 0;
  if (memoryOf(&Current) ||
      driver().cuModuleGetGlobal(&Variable, nullptr, Module, TablesSymbol) !=
          CUDA_SUCCESS)
    return;
  ConflictMemory &Own = memoryByContext()[Current.Id];
  HasTables = true;
  if (driver().cuMemAlloc(&Own.Tables, sizeof(Tables)) != CUDA_SUCCESS) {
    Own.Tables = 0;
    return announce("the device has no room for the checks of global races, "
                    "warp masks and __restrict__");
  }
  driver().cuMemsetD32Async(Own.Tables, 0, sizeof(Tables) / 4, Current.Stream);
  publishWord(Current, offsetof(abi::DeviceState, Tables), Own.Tables,
              Current.Stream);
  // Unchecked code may launch a kernel unseen.
  if (hasRaceCheck())
    growPool(Current, Own, {}, Current.Stream);
}

void ConflictCheck::contextEnds(const Context &Ended) {
  memoryByContext().erase(Ended.Id);
}

/// A KernelWrites and the shifts of the slots; empty if it writes nothing.
static const std::string &writesOf(const Kernel &Code, const Context &Current) {
  if (Code.Writes)
    return *Code.Writes;
  RelaxedCapture Relaxed;
  auto Found = Code.readRecord(WritesSuffix, Current);
  bool IsWhole =
      Found && Found->Bytes.size() >= sizeof(KernelWrites) + Code.Slots.size();
  return Code.Writes.emplace(IsWhole ? Found->Bytes : "");
}

static Demand demandOf(const Launch &L, const std::string &Writes) {
  KernelWrites Head{};
  std::memcpy(&Head, Writes.data(), sizeof(Head));
  Demand Needs{Head.VariableBytes, Head.VariableCells, Head.VariableBytes != 0};
  if (Head.AnyShift != NoShift) {
    for (const AllocationRef &Each : registry().all())
      if (!Each->isFreed())
        Needs.add(Each->Size, Head.AnyShift);
    return Needs;
  }
  // As in the kernel, an argument has cells if its bounds meet a written one's.
  const std::vector<LaunchArgument> &All = L.Arguments;
  for (auto Each = All.begin(); Each != All.end(); ++Each) {
    uint32_t Shift = NoShift;
    for (size_t I = 0; I < All.size(); ++I)
      if (const abi::Bounds &A = Each->Bounds, &B = All[I].Bounds;
          A.Lo < B.Lo + B.Length && B.Lo < A.Lo + A.Length)
        Shift = std::min<uint32_t>(
            Shift, static_cast<uint8_t>(Writes[sizeof(Head) + I]));
    if (Shift != NoShift && Each->Object &&
        std::none_of(All.begin(), Each, [&](const LaunchArgument &Earlier) {
          return Earlier.Object == Each->Object &&
                 Earlier.Bounds.Lo == Each->Bounds.Lo;
        }))
      Needs.add(std::min<uint64_t>(Each->Object->Size, Each->Bounds.Length),
                Shift);
  }
  return Needs;
}

void ConflictCheck::launchResolved(const Launch &L) {
  Context *Current = isOn() ? registry().findContext(L.ContextId) : nullptr;
  ConflictMemory *Own = memoryOf(Current);
  if (!Own || !Own->Tables)
    return;
  if (const std::string &Writes = writesOf(*L.Code, *Current); !Writes.empty())
    growPool(*Current, *Own, demandOf(L, Writes),
             L.IsCaptured ? Current->Stream : L.Stream);
}

/// With \p All, the current pool goes too. Returns whether any was freed.
static bool freePools(bool All) {
  std::unique_lock Lock(stateMutex());
  Context *Current = registry().currentContext();
  ConflictMemory *Own = memoryOf(Current);
  if (Own && All && Own->Pool.Address)
    Own->Outgrown.push_back(std::exchange(Own->Pool, {}));
  if (!Own || Own->Outgrown.empty())
    return false;
  Own->Refused = UINT64_MAX;
  std::vector<CellPool> Unused = std::exchange(Own->Outgrown, {});
  RelaxedCapture Relaxed;
  // A stream may yet publish one of them, and kernels may be using any.
  if (All) {
    Lock.unlock();
    finishKernels(*Current);
    Lock.lock();
  }
  publishPool(*Current, Own->Pool, Current->Stream);
  Lock.unlock();
  for (const CellPool &Each : Unused)
    driver().cuMemFree(Each.Address);
  return true;
}

void ConflictCheck::after(const ApiCall &, const op::Synchronize &Op) {
  if (!Op.Stream && !mayBeBusy())
    freePools(/*All=*/false);
}

void ConflictCheck::allocationEnds(Allocation &, bool DeviceIsIdle) {
  if (isOn() && DeviceIsIdle)
    freePools(/*All=*/false);
}

size_t ConflictCheck::spareBytes() {
  if (!isOn())
    return 0;
  StateLock Lock;
  ConflictMemory *Own = memoryOf(registry().currentContext());
  return Own ? Own->poolBytes() : 0;
}

// The next launch gets a pool again, as far as there is room.
bool ConflictCheck::makeRoom(size_t Size) {
  size_t Free = 0, Total = 0, Spare = spareBytes();
  return Spare && driver().cuMemGetInfo(&Free, &Total) == CUDA_SUCCESS &&
         Size <= Total && freePools(/*All=*/true);
}

void ConflictCheck::announceShortage() {
  forEachMailbox([](abi::Mailbox &Mailbox) {
    if (__atomic_load_n(&Mailbox.LacksCells, __ATOMIC_RELAXED) &&
        __atomic_exchange_n(&Mailbox.LacksCells, 0, __ATOMIC_RELAXED))
      announce("a launch touched more global memory than the race check has "
               "room for, so only a part of that was checked for races");
  });
}

} // namespace cucheck
