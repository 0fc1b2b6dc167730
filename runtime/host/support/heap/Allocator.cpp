#include "support/heap/Allocator.h"
#include "support/Basics.h"

#include <atomic>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <pthread.h>

namespace cucheck::heap {
namespace {

/// Serves dlsym while it looks for the real allocator. Before glibc 2.34 dlsym
/// asks for an error buffer, and uses a static one when that is refused.
constexpr Allocator Bootstrap;

constinit Allocator Next;
std::atomic<bool> Resolved;
std::mutex PublishMutex;
/// The thread that began to resolve first. That is before main, or in dlopen
/// before any other thread can get here.
std::atomic<pthread_t> Resolver;

template <typename Function> void resolve(Function *&Slot, const char *Name) {
  void *Symbol = dlsym(RTLD_NEXT, Name);
  // glibc comes first if only a library of the program's needs this one.
  if (!Symbol)
    Symbol = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), Name);
  if (Symbol)
    Slot = reinterpret_cast<Function *>(Symbol);
}

/// Holds no lock around dlsym, whose own lock another caller of malloc may own.
[[gnu::noinline]] const Allocator &resolveAll() {
  pthread_t First = 0;
  if (!Resolver.compare_exchange_strong(First, pthread_self()) &&
      pthread_equal(First, pthread_self()))
    return Bootstrap;
  ErrnoGuard Guard;
  Allocator Found = Bootstrap;
  resolve(Found.Malloc, "malloc");
  resolve(Found.Calloc, "calloc");
  resolve(Found.Realloc, "realloc");
  resolve(Found.ReallocArray, "reallocarray");
  resolve(Found.Free, "free");
  resolve(Found.Memalign, "memalign");
  resolve(Found.AlignedAlloc, "aligned_alloc");
  resolve(Found.PosixMemalign, "posix_memalign");
  resolve(Found.Valloc, "valloc");
  resolve(Found.Pvalloc, "pvalloc");
  resolve(Found.UsableSize, "malloc_usable_size");

  std::scoped_lock Lock(PublishMutex);
  if (!Resolved.load(std::memory_order_relaxed)) {
    Next = Found;
    Resolved.store(true, std::memory_order_release);
  }
  return Next;
}

} // namespace

const Allocator &nextAllocator() {
  return Resolved.load(std::memory_order_acquire) ? Next : resolveAll();
}

} // namespace cucheck::heap
