#include "device/Arena.h"

#include <cerrno>
#include <sys/mman.h>

namespace cucheck::cpu {

static constexpr uint64_t NumGranules = 2 * UsableBit / Arena::Granule;
static constexpr int ReadWrite = PROT_READ | PROT_WRITE;

static void *mapped(void *Result) {
  if (Result == MAP_FAILED)
    stop(cat("cucheck: error: the CPU device cannot reserve its 4 TB of "
             "address space (",
             std::strerror(errno),
             "); lift `ulimit -v`, and allow overcommit"));
  return Result;
}

static void *reserve(uint64_t Size, int Rights) {
  return mapped(mmap(nullptr, Size, Rights,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

Arena::Arena() {
  Base = alignUp(addressOf(reserve(4 * UsableBit, PROT_NONE)), 2 * UsableBit);
  Present = static_cast<uint8_t *>(reserve(NumGranules, ReadWrite));
  Users = static_cast<uint32_t *>(reserve(4 * NumGranules, ReadWrite));

  // Map the same pages at the program's device addresses too, without access.
  // Host code then faults on them, but a debugger can read them.
  mapped(mmap(usable(Base), DeviceBytes, ReadWrite,
              MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0));
  mapped(mremap(usable(Base), 0, DeviceBytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                pointerTo(Base)));
  mprotect(pointerTo(Base), DeviceBytes, PROT_NONE);
  madvise(pointerTo(Base), 2 * UsableBit, MADV_DONTDUMP);
  madvise(pointerTo(Base + WorkersStart), WorkersBytes, MADV_NOHUGEPAGE);
}

bool Arena::isPresent(uint64_t Address, uint64_t Size) const {
  uint64_t Offset = Address - Base;
  if (!contains(Address) || Size > 2 * UsableBit - Offset)
    return false;
  return std::all_of(Present + Offset / Granule,
                     Present + (Offset + Size - 1) / Granule + 1,
                     [](uint8_t Entry) { return Entry; });
}

bool Arena::retain(uint64_t Address, uint64_t Size) {
  uint64_t First = (Address - Base) / Granule;
  uint64_t End = alignUp(Address - Base + Size, Granule) / Granule;
  if (!isDevice(Address) && !isPresent(Address, Size) &&
      mprotect(pointerTo(Base + First * Granule), (End - First) * Granule,
               ReadWrite) != 0)
    return false;
  for (uint64_t I = First; I < End; ++I)
    if (!Users[I]++)
      Present[I] = 1;
  return true;
}

void Arena::release(uint64_t Address, uint64_t Size) {
  uint64_t First = (Address - Base) / Granule;
  uint64_t End = alignUp(Address - Base + Size, Granule) / Granule;
  for (uint64_t I = First; I < End; ++I)
    if (!--Users[I])
      Present[I] = 0;
  // Only the first and the last granule can be shared with other allocations.
  First += Present[First];
  End -= Present[End - 1];
  if (First >= End)
    return;
  char *Start = usable(Base + First * Granule);
  uint64_t Bytes = (End - First) * Granule;
  madvise(Start, Bytes, isDevice(Address) ? MADV_REMOVE : MADV_DONTNEED);
  if (!isDevice(Address))
    mprotect(Start, Bytes, PROT_NONE);
}

void Arena::zero(uint64_t Address, uint64_t Size) const {
  constexpr uint64_t Large = 16 << 20;
  constexpr uint64_t LargestPage = 64 << 10;
  char *Start = usable(Address);
  uint64_t Head = alignUp(Address, LargestPage) - Address;
  uint64_t Whole = (Size - Head) / LargestPage * LargestPage;
  if (Size < Large || !isDevice(Address) ||
      madvise(Start + Head, Whole, MADV_REMOVE) != 0) {
    std::memset(Start, 0, Size);
    return;
  }
  std::memset(Start, 0, Head);
  std::memset(Start + Head + Whole, 0, Size - Head - Whole);
}

} // namespace cucheck::cpu
