// The buffers on this thread's stack that checked code has announced.

#include "core/memory/Untracked.h"

#include <algorithm>
#include <array>

namespace cucheck {
namespace {

struct Entry {
  abi::Global Variable;
  const void *Owner;
  uintptr_t OwnerReturnsTo;
};

/// Plain data, so that it works in destructors and signal handlers.
struct Entries {
  std::array<Entry, 128> Items;
  unsigned Count;
};

thread_local Entries *Announced;

struct Cleanup {
  ~Cleanup() { delete std::exchange(Announced, nullptr); }
};

} // namespace

void enterVariable(const abi::Global &Variable, const void *Owner) {
  if (!Owner)
    return;
  if (!Announced) {
    thread_local Cleanup AtThreadExit;
    Announced = new Entries();
  }
  // An exception or a longjmp leaves the entries of deeper frames behind.
  auto &[Items, Count] = *Announced;
  while (Count && (Items[Count - 1].Owner < Owner ||
                   (Items[Count - 1].Owner == Owner &&
                    Items[Count - 1].OwnerReturnsTo != returnAddress(Owner))))
    --Count;
  if (Count < Items.size())
    Items[Count++] = {Variable, Owner, returnAddress(Owner)};
}

void leaveVariable(const void *Address) {
  if (!Announced)
    return;
  auto &[Items, Count] = *Announced;
  Entry *End =
      std::remove_if(Items.data(), Items.data() + Count, [&](const Entry &E) {
        return E.Variable.Address == Address;
      });
  Count = static_cast<unsigned>(End - Items.data());
}

static bool isOwnerRunning(const Entry &E) {
  const void *Frame = __builtin_frame_address(0);
  while (Frame && Frame < E.Owner)
    Frame = callerFrame(Frame);
  return Frame == E.Owner && returnAddress(Frame) == E.OwnerReturnsTo;
}

std::optional<abi::Global> findStackVariable(uintptr_t Address) {
  for (unsigned I = Announced ? Announced->Count : 0; I-- > 0;) {
    const Entry &E = Announced->Items[I];
    if (holds(addressOf(E.Variable.Address), E.Variable.Variable->Size, Address,
              1) &&
        isOwnerRunning(E))
      return E.Variable;
  }
  return std::nullopt;
}

} // namespace cucheck
