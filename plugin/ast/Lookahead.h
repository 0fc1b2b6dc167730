// Reads the text that follows a token, without disturbing the preprocessor.

#ifndef CUCHECK_AST_LOOKAHEAD_H
#define CUCHECK_AST_LOOKAHEAD_H

#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "clang/Sema/Sema.h"

namespace cucheck {

/// Macros are not expanded, and names come as raw identifiers.
class Lookahead {
public:
  Lookahead(const clang::Token &After, const clang::Sema &S)
      : S(S), At(S.getSourceManager().getSpellingLoc(After.getLocation())) {}

  clang::Token next() {
    clang::Token End;
    End.startToken();
    End.setKind(clang::tok::eof);
    if (At.isInvalid())
      return End;
    clang::Token Next =
        clang::Lexer::findNextToken(At, S.getSourceManager(), S.getLangOpts())
            .value_or(End);
    At = Next.getLocation();
    return Next;
  }

private:
  const clang::Sema &S;
  clang::SourceLocation At;
};

} // namespace cucheck

#endif
