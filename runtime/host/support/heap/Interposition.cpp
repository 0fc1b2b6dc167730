// Decides whether the interposers see the whole life of every block.

#include "support/heap/ProcessHeap.h"

#include "support/Rebinding.h"
#include "support/heap/Allocator.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <dlfcn.h>
#include <link.h>

namespace cucheck::heap {

static constexpr std::array AllocationFunctions = {
    "malloc", "calloc",   "realloc",           "reallocarray",
    "free",   "memalign", "aligned_alloc",     "posix_memalign",
    "valloc", "pvalloc",  "malloc_usable_size"};

static std::atomic<bool> FreeArrived;

void recordFreeArrived() {
  if (!FreeArrived.load(std::memory_order_relaxed))
    FreeArrived = true;
}

static bool inSameObject(const void *A, const void *B) {
  Dl_info InfoA;
  Dl_info InfoB;
  return dladdr(A, &InfoA) && dladdr(B, &InfoB) &&
         InfoA.dli_fbase == InfoB.dli_fbase;
}

/// An executable that is not position-independent and takes the address of a
/// function exports its own PLT entry under that function's name.
static bool isPltEntry(const void *Address) {
  Dl_info Info;
  void *Symbol = nullptr;
  return dladdr1(Address, &Info, &Symbol, RTLD_DL_SYMENT) && Symbol &&
         static_cast<const ElfW(Sym) *>(Symbol)->st_shndx == SHN_UNDEF;
}

static const void *inThisLibrary() {
  return reinterpret_cast<const void *>(&inThisLibrary);
}

static const void *inGlibc() { return findGlobally("gnu_get_libc_version"); }

/// Whether each function may resolve to the object that holds \p Address.
static bool allMayResolveTo(const void *Address) {
  return std::ranges::all_of(AllocationFunctions, [&](const char *Name) {
    const void *Found = findGlobally(Name);
    return isPltEntry(Found) || inSameObject(Found, Address);
  });
}

static bool forwardsToGlibc() {
  return inSameObject(reinterpret_cast<void *>(nextAllocator().Free),
                      inGlibc());
}

/// Only a call shows where a PLT entry leads.
static bool freeArrivesHere() {
  FreeArrived = false;
  reinterpret_cast<void (*)(void *)>(findGlobally("free"))(nullptr);
  return FreeArrived;
}

bool interposesOnGlibc() {
  return allMayResolveTo(inThisLibrary()) && forwardsToGlibc() &&
         freeArrivesHere();
}

bool interposeLate() {
  if (!allMayResolveTo(inGlibc()) || !forwardsToGlibc())
    return false;
  void *Glibc = libraryAt(inGlibc());
  void *Own = libraryAt(inThisLibrary());
  if (!Glibc || !Own)
    return false;
  std::vector<Rebinding> Functions;
  Functions.reserve(AllocationFunctions.size());
  for (const char *Name : AllocationFunctions)
    Functions.push_back({Name, dlsym(Glibc, Name), dlsym(Own, Name)});
  return rebind(Functions) && interposesOnGlibc();
}

} // namespace cucheck::heap
