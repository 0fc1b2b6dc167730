#include "support/Options.h"

#include "support/Text.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>

namespace cucheck {

static constexpr std::string_view Separators = " ,:\n\t\r";

/// Each of these returns what the value should have been, or null.
static const char *assign(bool &Member, std::string_view Value) {
  Member = Value == "1" || Value == "true" || Value == "yes";
  bool IsFalse = Value == "0" || Value == "false" || Value == "no";
  return Member || IsFalse ? nullptr : "0 or 1";
}

static const char *assign(uint64_t &Member, std::string_view Value) {
  uint32_t Number = 0;
  auto [Stop, Error] =
      std::from_chars(Value.data(), Value.data() + Value.size(), Number);
  bool IsWhole = Stop == Value.data() + Value.size();
  Member = Number;
  return IsWhole && Error == std::errc() ? nullptr
                                         : "a whole number below 2^32";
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

/// Takes one NAME=VALUE off the front of \p Text.
static std::string parseOne(Options &Target, std::string_view &Text) {
  size_t Equals = Text.find('=');
  std::string_view Word = Text.substr(0, Text.find_first_of(Separators));
  if (Equals >= Word.size())
    return cat("expected NAME=VALUE, not ", inQuotes(Word),
               "; a value with a space, colon or comma needs quotes");
  std::string_view Name = Text.substr(0, Equals);
  Text.remove_prefix(Equals + 1);

  std::string_view Value = Word.substr(Equals + 1);
  size_t Length = Value.size();
  if (!Text.empty() && (Text[0] == '"' || Text[0] == '\'')) {
    size_t Close = Text.find(Text[0], 1);
    if (Close == Text.npos)
      return cat("the quotes around the value of ", Name, " are not closed");
    Value = Text.substr(1, Close - 1);
    Length = Close + 1;
  }
  Text.remove_prefix(Length);
  std::string Problem = set(Target, Name, Value);
  return Problem.empty() ? findBadValue(Target) : Problem;
}

std::string Options::parse(std::string_view Text) {
  size_t Length = Text.size();
  for (size_t Start = 0;
       (Start = Text.find_first_not_of(Separators)) != Text.npos;) {
    Text.remove_prefix(Start);
    size_t Position = Length - Text.size() + 1;
    if (std::string Problem = parseOne(*this, Text); !Problem.empty())
      return cat("at character ", Position, ": ", Problem);
  }
  return "";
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
