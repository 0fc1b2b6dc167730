#include "core/fault/Mailboxes.h"

#include <atomic>
#include <cstring>
#include <sys/mman.h>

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

} // namespace cucheck
