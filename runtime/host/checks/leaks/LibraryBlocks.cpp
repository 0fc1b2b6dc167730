// A replaced malloc or operator new also serves the C and C++ libraries, which
// keep some blocks, such as the buffers of the standard streams, for good.

#include "checks/leaks/Leaks.h"

#include "support/heap/System.h"

#include <algorithm>
#include <dlfcn.h>
#include <map>
#include <string_view>

namespace cucheck {

static Dl_info symbolAt(const void *Address) {
  Dl_info Info{};
  dladdr(Address, &Info);
  return Info;
}

/// A replacement is exported, or no library would reach it.
static bool isAllocator(const Dl_info &Frame) {
  for (std::string_view Name :
       {"malloc", "calloc", "realloc", "_Znwm", "_Znam"})
    if (Frame.dli_sname && Frame.dli_sname == Name)
      return true;
  return false;
}

static bool isInStandardLibrary(const Dl_info &Frame) {
  // The second is std::terminate. The runtime has a C++ library too.
  for (const char *Member :
       {"gnu_get_libc_version", "_ZSt9terminatev", "__cucheck_observe"})
    if (Frame.dli_fbase &&
        Frame.dli_fbase == symbolAt(dlsym(RTLD_DEFAULT, Member)).dli_fbase)
      return true;
  return false;
}

static bool allocatesForStandardLibrary(const CallStack &Stack) {
  for (unsigned I = 0; I + 1 < Stack.Depth; ++I)
    if (isAllocator(symbolAt(heap::toPointer(Stack.Addresses[I]))))
      return isInStandardLibrary(
          symbolAt(heap::toPointer(Stack.Addresses[I + 1])));
  return false;
}

void removeLibraryBlocks(std::vector<AllocationRef> &Blocks) {
  std::map<const CallStack *, bool> Verdicts;
  auto IsLibraryBlock = [&](const AllocationRef &A) {
    if (A->isFreed() || !A->Allocated.Stack)
      return false;
    auto [Verdict, IsNew] = Verdicts.try_emplace(A->Allocated.Stack);
    if (IsNew)
      Verdict->second = allocatesForStandardLibrary(*A->Allocated.Stack);
    return Verdict->second;
  };
  Blocks.erase(std::remove_if(Blocks.begin(), Blocks.end(), IsLibraryBlock),
               Blocks.end());
}

} // namespace cucheck
