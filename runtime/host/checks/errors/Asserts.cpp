#include "checks/errors/Asserts.h"

#include "core/memory/Registry.h"
#include "support/Text.h"

#include <filesystem>

namespace cucheck {

std::optional<FailedAssert> findFailedAssert() {
  StateLock Lock;
  for (const auto &Each : registry().contexts()) {
    if (!Each->Mail)
      continue;
    const abi::AssertRecord &Record = Each->Mail->Assert;
    if (unsigned Line = __atomic_load_n(&Record.Line, __ATOMIC_ACQUIRE))
      return FailedAssert{
          {std::filesystem::path(Record.File).lexically_normal(), Line},
          cat("block ", coordinates(Record.Block), ", thread ",
              coordinates(Record.Thread))};
  }
  return std::nullopt;
}

} // namespace cucheck
