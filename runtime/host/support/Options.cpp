#include "support/Options.h"

#include "support/OptionParser.h"
#include <cstdio>
#include <cstdlib>

namespace cucheck {

/// Each of these returns what the value should have been, or null.
static const char *assign(bool &Member, std::string_view Value) {
  Member = Value == "1" || Value == "true" || Value == "yes";
  bool IsFalse = Value == "0" || Value == "false" || Value == "no";
  return Member || IsFalse ? nullptr : "0 or 1";
}

static const char *assign(uint64_t &Member, std::string_view Value) {
  std::optional<uint32_t> Number = parseNumber(Value);
  Member = Number.value_or(0);
  return Number ? nullptr : "a whole number below 2^32";
}

static const char *assign(std::string &Member, std::string_view Value) {
  Member = Value;
  return nullptr;
}

static std::string set(Options &Target, std::string_view Option,
                       std::string_view Value) {
#define CUCHECK_OPTION(Type, Member, Name, Default, Description)               \
  if (Option == Name) {                                                        \
    const char *Expected = assign(Target.Member, Value);                       \
    return Expected                                                            \
               ? cat(Name " must be ", Expected, ", not ", inQuotes(Value))    \
               : "";                                                           \
  }
#include "support/Options.def"
  return cat("unknown option ", inQuotes(Option), "; help=1 lists the options");
}

/// For the options that take fewer values than their type has.
static std::string findBadValue(const Options &Parsed) {
  if (Parsed.ExitCode > 255)
    return "exitcode must be at most 255";
  const std::string &Color = Parsed.Color;
  if (Color != "auto" && Color != "always" && Color != "never")
    return cat("color must be auto, always or never, not '", Color, "'");
  return "";
}

std::string Options::parse(std::string_view Text) {
  return parseOptions(Text, [&](std::string_view Name, std::string_view Value) {
    std::string Problem = set(*this, Name, Value);
    return Problem.empty() ? findBadValue(*this) : Problem;
  });
}

std::string Options::describe() const {
  std::string Text = "Options in CUCHECK_OPTIONS, as NAME=VALUE:NAME=VALUE\n";
#define CUCHECK_OPTION(Type, Member, Name, Default, Description)               \
  Text += cat("  " Name "=", Member, "\n      " Description "\n");
#include "support/Options.def"
  return Text;
}

static Options *readEnvironment() {
  auto *Parsed = new Options;
  const char *Text = std::getenv("CUCHECK_OPTIONS");
  if (std::string Problem = Parsed->parse(Text ? Text : ""); !Problem.empty()) {
    std::fprintf(stderr, "cucheck: error: CUCHECK_OPTIONS: %s\n",
                 Problem.c_str());
    std::_Exit(1);
  }
  if (Parsed->Help)
    std::fputs(Parsed->describe().c_str(), stderr);
  return Parsed;
}

const Options &options() {
  static const Options *Current = readEnvironment();
  return *Current;
}

} // namespace cucheck
