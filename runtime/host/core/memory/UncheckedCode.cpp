// Finds out whether the program has host code of its own that cucheck did not
// compile: `main`, or a function that checked code calls and that is declared
// outside the system's and CUDA's headers.

#include "core/memory/BiasedPointers.h"
#include "support/Basics.h"

#include <mutex>
#include <unordered_set>

namespace cucheck {
namespace {

struct CheckedFunctions {
  std::recursive_mutex Mutex;
  std::unordered_set<uint64_t> Defined;
  std::unordered_set<uint64_t> Missing{abi::bias::nameHash("main")};
};

} // namespace

void addLinkage(const abi::bias::Linkage &Unit) {
  CheckedFunctions &All = singleton<CheckedFunctions>();
  std::lock_guard Lock(All.Mutex);
  for (uint64_t I = 0; I < Unit.NumDefined; ++I) {
    All.Defined.insert(Unit.Defined[I]);
    All.Missing.erase(Unit.Defined[I]);
  }
  for (uint64_t I = 0; I < Unit.NumNeeded; ++I)
    if (!All.Defined.count(Unit.Needed[I]))
      All.Missing.insert(Unit.Needed[I]);
  setBiasRecordsIncomplete(!All.Missing.empty());
}

} // namespace cucheck
