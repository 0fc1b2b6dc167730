// Turns findings into diagnostics, unless they are switched off.

#ifndef CUCHECK_AST_WARNINGS_REPORTER_H
#define CUCHECK_AST_WARNINGS_REPORTER_H

#include "Options.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"

#include <set>

namespace cucheck::warnings {

enum class Kind {
#define CUCHECK_KIND(Enumerator, ...) Enumerator,
#include "cucheck/abi/Kinds.def"
};

struct Finding {
  Kind What;
  /// The call or access that is wrong, and the part of it to point at.
  const clang::Stmt &Within;
  const clang::Expr &At;
  std::string Message;
  std::string Hint;

  Finding(Kind What, const clang::Stmt &Within, const clang::Expr &At,
          const llvm::Twine &Message, const llvm::Twine &Hint)
      : What(What), Within(Within), At(At), Message(Message.str()),
        Hint(Hint.str()) {}

  /// Adds a note, if \p Where is valid.
  Finding &note(clang::SourceLocation Where, const llvm::Twine &Text) {
    if (Where.isValid())
      Notes.emplace_back(Where, Text.str());
    return *this;
  }

  /// Offers \p Text in place of the tokens in \p Range.
  void fix(clang::SourceRange Range, const llvm::Twine &Text) {
    Replaced = Range;
    Replacement = Text.str();
  }

  llvm::SmallVector<std::pair<clang::SourceLocation, std::string>, 2> Notes;
  clang::SourceRange Replaced;
  std::string Replacement;
  /// If not, the fix-it goes on the hint, where `-Xclang -fixit` does not apply
  /// it.
  bool IsOnlyFix = true;
};

class Reporter {
public:
  Reporter(const clang::ASTContext &Context, const Options &Parsed)
      : Context(Context), Parsed(Parsed) {}

  void report(const Finding &Found);

  /// What the runtime is to say when it reaches \p Call, or "".
  std::string mistakeIn(const void *Call) const {
    return Mistakes.lookup(Call);
  }

private:
  bool isSwitchedOff(const Finding &Found) const;
  clang::FixItHint fixIt(const Finding &Found) const;
  void print(const Finding &Found) const;

  const clang::ASTContext &Context;
  const Options &Parsed;
  std::set<std::pair<clang::SourceLocation, Kind>> Shown;
  llvm::DenseMap<const void *, std::string> Mistakes;
};

} // namespace cucheck::warnings

#endif
