#include "report/Render.h"

#include "report/Sources.h"

#include <map>

namespace cucheck {

static constexpr size_t MaxExcerptLength = 240;

/// Clang's colours, as a terminal's codes.
static constexpr const char *Bold = "1";
static constexpr const char *Red = "1;31";
static constexpr const char *Green = "1;32";
static constexpr const char *Magenta = "1;35";
static constexpr const char *Cyan = "1;36";

std::string printable(std::string_view Text) {
  constexpr std::string_view Digits = "0123456789abcdef";
  std::string Result;
  for (unsigned char Byte : Text) {
    if ((Byte < ' ' && Byte != '\t') || Byte == 0x7f)
      Result += {'\\', 'x', Digits[Byte / 16], Digits[Byte % 16]};
    else
      Result += static_cast<char>(Byte);
  }
  return Result;
}

static std::string paint(Style Look, const char *Color, std::string_view Text) {
  return Look == Style::Plain
             ? printable(Text)
             : cat("\033[", Color, "m", printable(Text), "\033[0m");
}

static std::string position(const Location &Where, Style Look) {
  return paint(Look, Bold,
               Where ? cat(shownPath(Where.File), ":", Where.Line, ":",
                           columnOf(Where), ":")
                     : "<unknown>:0:0:");
}

static std::string excerpt(const Location &Where, Style Look) {
  std::string Line = sourceLine(Where);
  if (Line.empty() || Line.size() > MaxExcerptLength)
    return "";
  std::string Number = std::to_string(Where.Line);
  Number.insert(0, std::max<size_t>(Number.size(), 5) - Number.size(), ' ');
  // Tabs stay tabs, and a character of several bytes takes one space.
  std::string Indent;
  for (char Byte : printable(Line.substr(0, columnOf(Where) - 1)))
    if (!isContinuation(Byte))
      Indent += Byte == '\t' ? '\t' : ' ';
  return cat(Number, " | ", printable(Line), "\n",
             std::string(Number.size(), ' '), " | ", Indent,
             paint(Look, Green, "^"), "\n");
}

std::string render(const Note &N, Style Look) {
  return cat(position(N.Where, Look), " ", paint(Look, Cyan, "note:"), " ",
             printable(N.Text), "\n",
             N.ShowsSource ? excerpt(N.Where, Look) : "");
}

std::string render(const Report &R, Style Look) {
  std::string Text = cat(position(R.Where, Look), " ",
                         paint(Look, R.Level == Severity::Error ? Red : Magenta,
                               cat(nameOf(R.Level), ":")),
                         " ", paint(Look, Bold, R.Message), " [cucheck-",
                         tagOf(R.What), "]\n", excerpt(R.Where, Look));
  for (const std::string &Detail : R.Details)
    Text += cat("  ", printable(Detail), "\n");
  for (const Note &N : R.Notes)
    Text += render(N, Look);
  for (const std::string &Hint : R.Hints)
    Text += cat("  ", paint(Look, Green, "hint:"), " ", printable(Hint), "\n");
  return Text;
}

/// "3 errors (2 out-of-bounds, 1 double-free)"
static std::string tally(const Summary &All, Severity Level) {
  std::map<Kind, uint64_t> ByKind;
  for (const Finding &Each : All.Findings)
    if (Each.First.Level == Level)
      ++ByKind[Each.First.What];
  std::string Kinds;
  for (const auto &[What, Count] : ByKind)
    Kinds += cat(Kinds.empty() ? "" : ", ",
                 ByKind.size() > 1 ? cat(Count, " ") : "", tagOf(What));
  return cat(countOf(All.count(Level), nameOf(Level)), " (", Kinds, ")");
}

std::string render(const Summary &All, Style Look) {
  std::string Text;
  for (Severity Level : {Severity::Error, Severity::Warning})
    if (All.count(Level))
      Text += cat(Text.empty() ? "" : ", ", tally(All, Level));
  if (All.Suppressed)
    Text += cat(Text.empty() ? "" : ", ", All.Suppressed, " suppressed");
  return cat(paint(Look, Bold, "SUMMARY:"), " cucheck: ", Text, "\n");
}

} // namespace cucheck
