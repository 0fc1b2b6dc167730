#include "checks/leaks/Leaks.h"

#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/pool/Pools.h"
#include "report/Sink.h"
#include "support/Options.h"

#include <map>
#include <tuple>

namespace cucheck {
namespace {

struct Leak {
  const Allocation *Example = nullptr;
  uint64_t Blocks = 0;
  uint64_t Bytes = 0;

  void add(const Leak &More) {
    if (!Example)
      Example = More.Example;
    Blocks += More.Blocks;
    Bytes += More.Bytes;
  }
};

} // namespace

static void reportLeaks(const std::vector<AllocationRef> &Allocations) {
  // Finding a line is slow, so it is done once for each call stack.
  std::map<std::pair<const abi::Site *, const CallStack *>, Leak> ByStack;
  for (const AllocationRef &A : Allocations)
    if (!A->isFreed() && A->Kind != Memory::Registered &&
        A->Kind != Memory::Symbol && A->Kind != Memory::Imported &&
        !A->Variable && !A->IsInGraph && !isCached(*A))
      ByStack[{A->Allocated.Site, A->Allocated.Stack}].add(
          {A.get(), 1, A->Size});

  std::map<std::tuple<std::string, unsigned, unsigned>, Leak> ByLine;
  for (const auto &[Key, Found] : ByStack) {
    std::vector<Location> Lines = Found.Example->Allocated.resolve();
    Location Where = Lines.empty() ? Location() : Lines.front();
    ByLine[{Where.File, Where.Line, Where.Column}].add(Found);
  }

  for (const auto &[Key, Found] : ByLine) {
    const Allocation &A = *Found.Example;
    Report R(Kind::Leak, A.Allocated,
             cat(Found.Bytes ? cat(bytes(Found.Bytes), " of ") : "",
                 kindName(A.Kind),
                 *A.Name ? cat(" for ", inQuotes(A.Name)) : "", ", in ",
                 countOf(Found.Blocks, "block"), ", ",
                 Found.Bytes <= 1 ? "is" : "are", " never freed"));
    emit(
        R.hint(cat("call ", deallocatorOf(A),
                   " before the pointer is overwritten or goes out of scope")));
  }
}

void LeakCheck::processEnds() {
  // After an error, a leak may be only a free that cucheck refused.
  if (!options().DetectLeaks || hadErrors())
    return;
  StateLock Lock;
  std::vector<AllocationRef> Left = registry().all();
  for (const AllocationRef &A : liveArrays())
    Left.push_back(A);
  removeLibraryBlocks(Left);
  reportLeaks(Left);
}

} // namespace cucheck
