#include "core/memory/Quarantine.h"

#include "core/memory/Registry.h"
#include "support/Options.h"

namespace cucheck {

static constexpr size_t MaxBlocks = 4096;

static size_t limit() { return options().QuarantineSizeMb << 20; }

bool Quarantine::takes(size_t Size) { return Size <= limit(); }

/// Releases the oldest block. Returns whether there was one.
bool Quarantine::evict() {
  std::unique_lock Lock(stateMutex());
  if (Blocks.empty())
    return false;
  AllocationRef Block = std::move(Blocks.front());
  Blocks.pop_front();
  Bytes -= Block->Size;
  Context *Owner = registry().findContext(Block->ContextId);
  if (!Owner || Owner->isGone())
    return true;

  ContextScope Scope(*Owner);
  if (Block->State == Life::Released || !registry().confirm(*Block))
    return true;
  registry().markReleased(Block);
  Lock.unlock();

  if (Block->Kind == Memory::Pinned)
    driver().cuMemFreeHost(reinterpret_cast<void *>(Block->Base));
  else
    driver().cuMemFree(Block->Base);
  return true;
}

void Quarantine::admit(const AllocationRef &A, const Place &FreedAt) {
  for (;; evict()) {
    StateLock Lock;
    if (Bytes + A->Size <= limit() && Blocks.size() < MaxBlocks) {
      registry().markFreed(*A, FreedAt);
      Blocks.push_back(A);
      Bytes += A->Size;
      return;
    }
  }
}

bool Quarantine::drain() {
  bool Any = false;
  while (evict())
    Any = true;
  return Any;
}

size_t Quarantine::heldDeviceBytes() const {
  // The driver counts in pages, and keeps one for as long as a part is in use.
  constexpr size_t Page = 2 << 20;
  StateLock Lock;
  Context *Current = registry().currentContext();
  std::set<uintptr_t> Pages;
  auto LastPage = [](const Allocation &A) {
    return (A.end() - !A.PaddingBytes) / Page;
  };
  for (const AllocationRef &A : Blocks)
    if (Current && A->ContextId == Current->Id && A->Kind == Memory::Device &&
        A->State == Life::Quarantined)
      for (uintptr_t Number = A->Base / Page; Number <= LastPage(*A); ++Number)
        Pages.insert(Number);
  if (Pages.empty())
    return 0;
  for (const AllocationRef &A : registry().all())
    if (!A->isFreed()) {
      Pages.erase(A->Base / Page);
      Pages.erase(LastPage(*A));
    }
  return Pages.size() * Page;
}

} // namespace cucheck
