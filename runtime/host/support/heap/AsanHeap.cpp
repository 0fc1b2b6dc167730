// Asks AddressSanitizer about heap blocks.

#include "support/heap/ProcessHeap.h"

#include <array>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] const char *__asan_locate_address(void *Address, char *Name,
                                                size_t NameSize, void **Base,
                                                size_t *Size);
[[gnu::weak]] size_t __asan_get_alloc_stack(void *Address, void **Trace,
                                            size_t Depth, int *Thread);
[[gnu::weak]] size_t __asan_get_free_stack(void *Address, void **Trace,
                                           size_t Depth, int *Thread);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace cucheck::heap {

/// The stack queries set the thread if they find a block, even when
/// malloc_context_size leaves them no frames.
constexpr int NoThread = -1;

std::optional<HeapBlock> findAsanBlock(uintptr_t Address) {
  if (!__asan_locate_address || !__asan_get_alloc_stack ||
      !__asan_get_free_stack)
    return std::nullopt;

  // This looks at the heap alone, which spares other addresses a search of all
  // globals and stacks.
  int Allocator = NoThread;
  __asan_get_alloc_stack(toPointer(Address), nullptr, 0, &Allocator);
  if (Allocator == NoThread)
    return std::nullopt;

  void *Base = nullptr;
  size_t Size = 0;
  std::string_view Kind =
      __asan_locate_address(toPointer(Address), nullptr, 0, &Base, &Size);
  // An address in a red zone is given the nearest block.
  if (Kind != "heap" || Address - addressOf(Base) >= Size)
    return std::nullopt;

  HeapBlock Block{addressOf(Base), Size};
  int Freer = NoThread;
  std::array<void *, 2> Trace{};
  size_t Depth =
      __asan_get_free_stack(Base, Trace.data(), Trace.size(), &Freer);
  Block.Freed = Freer != NoThread;
  // The trace starts in free itself, and points before each return address.
  if (Depth == Trace.size())
    Block.FreedAt = addressOf(Trace.back()) + 1;
  return Block;
}

} // namespace cucheck::heap
