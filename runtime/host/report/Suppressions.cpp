#include "report/Suppressions.h"

#include "report/Sources.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace cucheck {

static bool takePrefix(std::string_view &Text, std::string_view Prefix) {
  bool Has = Text.starts_with(Prefix);
  Text.remove_prefix(Has ? Prefix.size() : 0);
  return Has;
}

static bool takeSuffix(std::string_view &Text, std::string_view Suffix) {
  bool Has = Text.ends_with(Suffix);
  Text.remove_suffix(Has ? Suffix.size() : 0);
  return Has;
}

bool matchesPattern(std::string_view Pattern, std::string_view Text) {
  bool AtStart = takePrefix(Pattern, "^");
  bool AtEnd = takeSuffix(Pattern, "$");
  for (;; AtStart = false) {
    std::string_view Piece = Pattern.substr(0, Pattern.find('*'));
    bool IsLast = Piece.size() == Pattern.size();
    if (IsLast && AtEnd)
      return takeSuffix(Text, Piece) && (!AtStart || Text.empty());
    size_t At = Text.find(Piece);
    if (At == Text.npos || (AtStart && At))
      return false;
    if (IsLast)
      return true;
    Text.remove_prefix(At + Piece.size());
    Pattern.remove_prefix(Piece.size() + 1);
  }
}

bool Suppression::covers(Kind Other) const { return !What || *What == Other; }

/// "fill" for "void fill<int>(int*)".
static std::string_view bareName(std::string_view Function) {
  takePrefix(Function, "void ");
  takePrefix(Function, "(anonymous namespace)::");
  return Function.substr(0, Function.find_first_of("<("));
}

/// Takes ":12" from the end of \p Text.
static bool takeNumber(std::string_view &Text) {
  size_t Colon = Text.find_last_not_of("0123456789");
  bool Has =
      Colon != Text.npos && Text[Colon] == ':' && Colon + 1 < Text.size();
  Text = Text.substr(0, Has ? Colon : Text.npos);
  return Has;
}

bool Suppression::matches(const Report &R) const {
  auto Matches = [&](std::string_view Text) {
    return !Text.empty() && matchesPattern(Pattern, Text);
  };
  // A pattern that ends in a number must not match longer numbers.
  std::string_view ToLine = Pattern, WithoutLine = Pattern;
  bool EndsInLine = takeNumber(ToLine);
  bool HasColumn = EndsInLine && takeNumber(WithoutLine = ToLine);
  std::string Whole = EndsInLine ? Pattern + "$" : Pattern;
  auto MatchesPlace = [&](const std::string &File, const Location &Frame) {
    std::string Line = cat(File, ":", Frame.Line);
    if (!HasColumn)
      return Matches(File) || matchesPattern(Whole, Line);
    return Frame.Column ? matchesPattern(Whole, cat(Line, ":", Frame.Column))
                        : matchesPattern(cat(ToLine, "$"), Line);
  };
  auto MatchesFrame = [&](const Location &Frame) {
    return Matches(Frame.Function) || Matches(bareName(Frame.Function)) ||
           (Frame && (MatchesPlace(Frame.File, Frame) ||
                      MatchesPlace(shownPath(Frame.File), Frame) ||
                      MatchesPlace("./" + shownPath(Frame.File), Frame)));
  };
  return !R.IsFatal && covers(R.What) &&
         (Pattern == "*" || std::ranges::any_of(R.Stack, MatchesFrame));
}

std::string Suppression::text() const {
  return cat(What ? tagOf(*What) : "*", ":", Pattern);
}

static std::string_view trim(std::string_view Text) {
  // The last is a no-break space, as text pasted from a page has.
  for (size_t Before = 0; Before != Text.size();) {
    Before = Text.size();
    for (std::string_view Space : {" ", "\t", "\f", "\xc2\xa0"}) {
      takePrefix(Text, Space);
      takeSuffix(Text, Space);
    }
  }
  return Text;
}

/// A comment begins a line, or follows white space.
static std::string_view withoutComment(std::string_view Line) {
  Line = trim(Line);
  if (takePrefix(Line, "#"))
    return {};
  return trim(Line.substr(0, std::min(Line.find(" #"), Line.find("\t#"))));
}

static std::string excerptOf(std::string_view Text) {
  constexpr size_t MaxLength = 60;
  return cat("'", Text.substr(0, MaxLength),
             Text.size() > MaxLength ? "...'" : "'");
}

/// Returns "COLUMN: what is wrong", or "".
static std::string parseRule(std::string_view Line, std::string_view Written,
                             Suppression &Rule) {
  auto At = [&](std::string_view Part) {
    return cat(Part.data() - Line.data() + 1, ": ");
  };
  size_t Colon = Written.find(':');
  if (Colon == Written.npos)
    return cat(At(Written), "expected KIND:PATTERN, not ", excerptOf(Written));
  std::string_view Tag = trim(Written.substr(0, Colon));
  if (takePrefix(Tag, "["))
    takeSuffix(Tag, "]");
  takePrefix(Tag, "cucheck-");
  Rule.What = kindWithTag(Tag);
  if (!Rule.What && Tag != "*")
    return cat(At(Written), "unknown kind ", excerptOf(Tag),
               "; use the name at the end of a report, such as out-of-bounds, "
               "or * for all");
  if (Rule.What == Kind::DevicePointerOnHost)
    return cat(At(Written), Tag,
               " cannot be suppressed: the program cannot go on after it");

  std::string_view Pattern = trim(Written.substr(Colon + 1));
  if (Pattern.empty())
    return cat(At(Pattern), "the pattern is missing; * matches everything");
  if (Pattern.front() == '"' || Pattern.front() == '\'')
    return cat(At(Pattern), "write the pattern without quotes");
  // A place that is copied from a report may bring the rest of its line along.
  for (size_t End = 0; (End = Pattern.find(':', End + 1)) != Pattern.npos;)
    if (std::string_view Place = Pattern.substr(0, End);
        (End + 1 == Pattern.size() || Pattern[End + 1] == ' ') &&
        takeNumber(Place))
      Pattern = Pattern.substr(0, End);
  Rule.Pattern = Pattern;
  return "";
}

std::string Suppressions::parse(std::string_view Text) {
  for (unsigned Number = 1; !Text.empty(); ++Number) {
    // Files that were joined have a byte order mark in the middle.
    takePrefix(Text, "\xef\xbb\xbf");
    std::string_view Line = Text.substr(0, Text.find_first_of("\r\n"));
    Text.remove_prefix(Line.size());
    if (!takePrefix(Text, "\r\n") && !Text.empty())
      Text.remove_prefix(1);
    if (size_t Null = Line.find('\0'); Null != Line.npos)
      return cat(Number, ":", Null + 1,
                 ": this is not text; if it is UTF-16, save it as UTF-8");
    std::string_view Written = withoutComment(Line);
    if (Written.empty())
      continue;
    Suppression Rule;
    Rule.Line = Number;
    if (std::string Problem = parseRule(Line, Written, Rule); !Problem.empty())
      return cat(Number, ":", Problem);
    Rules.push_back(std::move(Rule));
  }
  return "";
}

std::string Suppressions::load(const std::string &Path) {
  std::FILE *File = std::fopen(Path.c_str(), "re");
  if (!File)
    return cat(Path, ": ", std::strerror(errno));
  std::string Text(MaxFileBytes + 1, '\0');
  Text.resize(std::fread(Text.data(), 1, Text.size(), File));
  int Error = std::ferror(File) ? errno : 0;
  std::fclose(File);
  if (Error)
    return cat(Path, ": ", std::strerror(Error));
  if (Text.size() > MaxFileBytes)
    return cat(Path, ": the file is larger than the limit of ",
               MaxFileBytes >> 20, " MiB");
  std::string Problem = parse(Text);
  return Problem.empty() ? "" : cat(Path, ":", Problem);
}

const Suppression *Suppressions::find(const Report &R) const {
  for (const Suppression &Rule : Rules)
    if (Rule.matches(R))
      return &Rule;
  return nullptr;
}

} // namespace cucheck
