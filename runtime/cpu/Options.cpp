// The settings in CUCHECK_CPU_OPTIONS.

#include "Support.h"

#include "support/OptionParser.h"

#include <cstdio>
#include <sched.h>

namespace cucheck::cpu {

static constexpr struct {
  uint64_t Options::*Member;
  const char *Name;
  uint64_t Default, Least, Most;
  const char *Description;
} Rows[] = {
#define CUCHECK_CPU_OPTION(Member, ...) {&Options::Member, __VA_ARGS__},
#include "Options.def"
};

static std::string set(Options &Parsed, std::string_view Name,
                       std::string_view Text) {
  if (Name == "help" && Text == "1") {
    std::string Help = "CUCHECK_CPU_OPTIONS, as NAME=VALUE:NAME=VALUE:\n";
    for (const auto &R : Rows)
      Help +=
          cat("  ", R.Name, "=", R.Default, "\n      ", R.Description, "\n");
    std::fputs(Help.c_str(), stderr);
    return "";
  }
  for (const auto &R : Rows) {
    if (Name != R.Name)
      continue;
    std::optional<uint32_t> Value = parseNumber(Text);
    if (!Value || *Value < R.Least || *Value > R.Most)
      return cat("'", Name, "=", Text, "' needs a number from ", R.Least,
                 " to ", R.Most);
    Parsed.*R.Member = *Value;
    return "";
  }
  return cat("unknown option ", inQuotes(Name), "; help=1 lists the options");
}

static uint64_t countCores() {
  cpu_set_t Allowed;
  if (sched_getaffinity(0, sizeof(Allowed), &Allowed) != 0)
    return 1;
  return std::min(CPU_COUNT(&Allowed), 128);
}

Options::Options() {
  const char *Variable = std::getenv("CUCHECK_CPU_OPTIONS");
  std::string Problem =
      parseOptions(Variable ? Variable : "", [&](auto Name, auto Text) {
        return set(*this, Name, Text);
      });
  if (!Problem.empty())
    stop("cucheck: error: CUCHECK_CPU_OPTIONS: " + Problem);
  if (!Threads)
    Threads = countCores();
}

} // namespace cucheck::cpu
