#include "core/memory/BiasedPointers.h"

#include "core/fault/Faults.h"
#include "core/memory/Registry.h"

#include <atomic>

namespace bias = cucheck::abi::bias;

extern "C" {
// NOLINTNEXTLINE(misc-use-internal-linkage): checked code reads it.
__attribute__((visibility("default"))) std::atomic<uint8_t>
    __cucheck_gpu_regions[bias::NumRegions];
}

namespace cucheck {
namespace {

/// The Bloom filter cannot name the allocation that a biased pointer belongs
/// to. This hash table does, until it is full.
struct OwnerEntry {
  std::atomic<uintptr_t> Pointer;
  std::atomic<uintptr_t> Owner;
};

} // namespace

static constexpr size_t NumOwnerEntries = 1 << 14;
static constexpr size_t MaxOwnerProbes = 8;

static OwnerEntry OwnerEntries[NumOwnerEntries];
static bias::HostRecords BiasRecords;
static std::atomic<uint64_t> BiasVersion;
static bias::Filter SliceStarts;

void watchPointersInto(uintptr_t Base, size_t Size) {
  uint64_t First = Base >> bias::RegionShift;
  uint64_t Last = (Base + Size) >> bias::RegionShift;
  for (uint64_t I = First; I <= Last && I - First < bias::NumRegions; ++I)
    __cucheck_gpu_regions[I % bias::NumRegions].store(
        1, std::memory_order_relaxed);
}

bool isWatched(uintptr_t Address) {
  return __cucheck_gpu_regions[(Address >> bias::RegionShift) %
                               bias::NumRegions]
      .load(std::memory_order_relaxed);
}

static bool isIn(const bias::Filter &Set, uint32_t Hash) {
  return !(bias::Filter::bitsOf(Hash) &
           ~__atomic_load_n(&Set.Words[bias::Filter::wordOf(Hash)],
                            __ATOMIC_RELAXED));
}

static void addTo(bias::Filter &Set, uint32_t Hash) {
  __atomic_fetch_or(&Set.Words[bias::Filter::wordOf(Hash)],
                    bias::Filter::bitsOf(Hash), __ATOMIC_RELAXED);
}

static bool isInFilter(uintptr_t Pointer, uintptr_t Owner) {
  return isIn(BiasRecords.Made, bias::hash(Pointer, Owner));
}

static void addToFilter(uintptr_t Pointer, uintptr_t Owner) {
  if (isInFilter(Pointer, Owner))
    return;
  addTo(BiasRecords.Made, bias::hash(Pointer, Owner));
  ++BiasVersion;
}

void watchSliceStart(uintptr_t Start) {
  addTo(SliceStarts, bias::hash(Start, bias::SomeOwner));
}

static bool mayBeSliceStart(uintptr_t Pointer) {
  return isIn(SliceStarts, bias::hash(Pointer, bias::SomeOwner));
}

static uint8_t &makerIn(abi::Mailbox &Mailbox, uintptr_t Pointer) {
  return Mailbox.BiasMakers.ByPointer[bias::Makers::indexOf(Pointer)];
}

static bool mayBeBiasedByKernel(uintptr_t Pointer) {
  bool Found = false;
  forEachMailbox([&](abi::Mailbox &Mailbox) {
    Found |= __atomic_load_n(&makerIn(Mailbox, Pointer), __ATOMIC_RELAXED) ==
             bias::Makers::Kernel;
  });
  return Found;
}

/// The entry of \p Pointer, or else the free one that it would get, or null.
static OwnerEntry *findOwnerEntry(uintptr_t Pointer) {
  uint32_t Hash = bias::hash(Pointer, bias::SomeOwner);
  for (size_t I = 0; I < MaxOwnerProbes; ++I) {
    OwnerEntry &Entry = OwnerEntries[(Hash + I) % NumOwnerEntries];
    if (uintptr_t Held = Entry.Pointer; !Held || Held == Pointer)
      return &Entry;
  }
  return nullptr;
}

static bool isLiveAt(uintptr_t Start) {
  abi::TableRecord Found = registry().table().find(Start);
  return Found.Lo == Start && !(Found.LengthAndFlags & abi::TableRecord::Freed);
}

static void rememberOwner(uintptr_t Pointer, uintptr_t Owner) {
  while (OwnerEntry *Entry = findOwnerEntry(Pointer)) {
    if (uintptr_t Held = Entry->Pointer; Held != Pointer) {
      if (!Held)
        Entry->Pointer.compare_exchange_strong(Held, Pointer);
      continue;
    }
    uintptr_t Old = Entry->Owner;
    if (Old == Owner || Old == bias::AnyOwner ||
        Entry->Owner.compare_exchange_strong(
            Old, Old && isLiveAt(Old) ? bias::AnyOwner : Owner))
      return;
  }
}

void recordBias(uintptr_t Pointer, uintptr_t Owner) {
  watchPointersInto(Pointer, 0);
  rememberOwner(Pointer, Owner);
  addToFilter(Pointer, Owner);
  addToFilter(Pointer, bias::SomeOwner);
  forEachMailbox([&](abi::Mailbox &Mailbox) {
    uint8_t Expected = bias::Makers::Nobody;
    __atomic_compare_exchange_n(&makerIn(Mailbox, Pointer), &Expected,
                                bias::Makers::Host, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
  });
}

uintptr_t recordedOwner(uintptr_t Pointer) {
  if (mayBeBiasedByKernel(Pointer))
    return bias::AnyOwner;
  if (!isInFilter(Pointer, bias::SomeOwner))
    return 0;
  const OwnerEntry *Entry = findOwnerEntry(Pointer);
  if (!Entry)
    return bias::AnyOwner;
  return Entry->Pointer == Pointer ? Entry->Owner.load() : 0;
}

void recordDerivedPointer(uintptr_t Base, uintptr_t Pointer) {
  // Checked code also passes integers that may be no pointers.
  constexpr uintptr_t LowestPointer = 1 << 16;
  if (Pointer == Base || Pointer < LowestPointer ||
      Pointer >> abi::table::AddressBits)
    return;
  const DeviceTable &Table = registry().table();
  auto LengthOf = [](const abi::TableRecord &Record) {
    return Record.LengthAndFlags & abi::TableRecord::LengthMask;
  };
  auto RecordIfOutside = [&](const abi::TableRecord &Owner) {
    if (Owner.Lo && Pointer - Owner.Lo > LengthOf(Owner))
      recordBias(Pointer, Owner.Lo);
  };
  uintptr_t Recorded = recordedOwner(Base);
  abi::TableRecord Around = Table.find(Base);
  // A biased pointer may rest in the padding of another allocation.
  if (!Recorded || Base - Around.Lo <= LengthOf(Around))
    RecordIfOutside(Around);
  // Within a pool, only a pointer to a slice's start is held to that slice.
  if (Pointer < Base && Around.Lo && Pointer > Around.Lo &&
      mayBeSliceStart(Base) && mayBeSliceStart(Pointer))
    recordBias(Pointer, Around.Lo);
  // The base may be the end of an allocation that has no padding.
  if (!Around.Lo || Around.Lo == Base)
    if (abi::TableRecord Before = Table.find(Base - 1);
        Before.Lo + LengthOf(Before) == Base && (Pointer < Base || !Around.Lo))
      RecordIfOutside(Around = Before);

  if (Recorded == bias::AnyOwner ||
      (!Recorded && !Around.Lo && Table.find(Pointer).Lo))
    recordBias(Pointer, bias::AnyOwner);
  else if (Recorded)
    RecordIfOutside(Table.find(Recorded));
}

bool mayBeBiasedFrom(uintptr_t Pointer, uintptr_t Owner) {
  return areBiasRecordsIncomplete() || mayBeBiasedByKernel(Pointer) ||
         isInFilter(Pointer, Owner) || isInFilter(Pointer, bias::AnyOwner);
}

bool areBiasRecordsIncomplete() {
  return __atomic_load_n(&BiasRecords.AreIncomplete, __ATOMIC_RELAXED);
}

void setBiasRecordsIncomplete(bool AreIncomplete) {
  if (__atomic_exchange_n(&BiasRecords.AreIncomplete, AreIncomplete,
                          __ATOMIC_RELAXED) != AreIncomplete)
    ++BiasVersion;
}

const bias::HostRecords &biasRecords() { return BiasRecords; }

uint64_t biasRecordsVersion() { return BiasVersion; }

} // namespace cucheck
