#include "ast/warnings/Reporter.h"

#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace cucheck::warnings {

static StringRef tagOf(Kind What) {
  static constexpr llvm::StringLiteral Tags[] = {
#define CUCHECK_KIND(Enumerator, Tag, ...) Tag,
#include "cucheck/abi/Kinds.def"
  };
  return Tags[static_cast<int>(What)];
}

/// Whether \p Lines hold `cucheck-ignore`, bare or with \p Tag in its list.
static bool asksToIgnore(StringRef Lines, StringRef Tag) {
  constexpr llvm::StringLiteral Marker = "cucheck-ignore";
  while (Lines.contains(Marker)) {
    Lines = Lines.split(Marker).second;
    if (!Lines.consume_front("("))
      return true;
    for (StringRef Listed : llvm::split(Lines.split(')').first, ','))
      if (Listed.trim() == Tag)
        return true;
  }
  return false;
}

/// The whole lines of \p Range, after the one above if that is only a comment.
static StringRef linesAround(SourceRange Range, const SourceManager &Sources) {
  auto [File, Begin] = Sources.getDecomposedLoc(Range.getBegin());
  auto [EndFile, End] = Sources.getDecomposedLoc(Range.getEnd());
  StringRef Text = Sources.getBufferDataOrNone(File).value_or("");
  size_t Start = Text.rfind('\n', Begin) + 1;
  if (Start > 0) {
    size_t Above = Text.rfind('\n', Start - 1) + 1;
    StringRef Line = Text.slice(Above, Start).trim();
    if (Line.starts_with("//") ||
        (Line.starts_with("/*") && Line.ends_with("*/")))
      Start = Above;
  }
  return Text.slice(
      Start, Text.find('\n', File == EndFile ? std::max(Begin, End) : Begin));
}

bool Reporter::isSwitchedOff(const Finding &Found) const {
  const SourceManager &Sources = Context.getSourceManager();
  StringRef Tag = tagOf(Found.What);
  SourceRange Range = Found.Within.getSourceRange();
  if (Range.isInvalid() || Parsed.NoWarn.contains(Tag) ||
      Parsed.NoWarn.contains("all"))
    return true;
  // The comment may be where a macro is used or where it is defined.
  SourceRange Used = Sources.getExpansionRange(Range).getAsRange();
  SourceRange Spelled(Sources.getSpellingLoc(Range.getBegin()),
                      Sources.getSpellingLoc(Range.getEnd()));
  // CUDA's header renames some functions by macro, so look at the other end.
  return Sources.isInSystemHeader(Used.getBegin()) ||
         Sources.isInSystemHeader(Spelled.getEnd()) ||
         asksToIgnore(linesAround(Used, Sources), Tag) ||
         asksToIgnore(linesAround(Spelled, Sources), Tag);
}

FixItHint Reporter::fixIt(const Finding &Found) const {
  if (Found.Replaced.isInvalid())
    return {};
  // There is no range if the tokens are only part of a macro's expansion.
  CharSourceRange Range = Lexer::makeFileCharRange(
      CharSourceRange::getTokenRange(Found.Replaced),
      Context.getSourceManager(), Context.getLangOpts());
  return Range.isValid()
             ? FixItHint::CreateReplacement(Range, Found.Replacement)
             : FixItHint();
}

void Reporter::print(const Finding &Found) const {
  // Clang applies neither -w nor -Werror to a plugin's diagnostics.
  DiagnosticsEngine &Diags = Context.getDiagnostics();
  if (Diags.getIgnoreAllWarnings())
    return;
  auto Level = Diags.getWarningsAsErrors() && Parsed.FollowWerror
                   ? DiagnosticsEngine::Error
                   : DiagnosticsEngine::Warning;
  unsigned Note = Diags.getCustomDiagID(DiagnosticsEngine::Note, "%0");
  SourceLocation Where = Found.At.getBeginLoc().isValid()
                             ? Found.At.getBeginLoc()
                             : Found.Within.getBeginLoc();
  Diags.Report(Where, Diags.getCustomDiagID(Level, "%0 [cucheck-%1]"))
      << Found.Message << tagOf(Found.What) << Found.At.getSourceRange()
      << (Found.IsOnlyFix ? fixIt(Found) : FixItHint());
  Diags.Report(Where, Note)
      << Found.Hint << (Found.IsOnlyFix ? FixItHint() : fixIt(Found));
  for (const auto &[Place, Text] : Found.Notes)
    Diags.Report(Place, Note) << Text;
}

void Reporter::report(const Finding &Found) {
  if (isSwitchedOff(Found))
    return;
  // The runtime finds the other kinds by itself, from the actual values.
  if (Found.What == Kind::SizeMismatch || Found.What == Kind::TypeMismatch)
    Mistakes.try_emplace(
        &Found.Within,
        (tagOf(Found.What) + "\n" + Found.Message + "\n" + Found.Hint).str());
  // Warn once for all instantiations of a template.
  if (Shown.emplace(Found.At.getBeginLoc(), Found.What).second)
    print(Found);
}

} // namespace cucheck::warnings
