// The steps that Leniency.cpp runs for each token that the parser is given.

#ifndef CUCHECK_AST_TOKENS_H
#define CUCHECK_AST_TOKENS_H

#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "clang/Sema/Sema.h"

namespace cucheck {

void relaxExecutionSpaces(const clang::Token &Read, clang::Sema &S);

/// \p Names are those of the member function templates so far.
void supplyTemplateKeyword(const clang::Token &Read, clang::Sema &S,
                           const llvm::StringSet<> &Names);

class ArrayZeroer {
public:
  void afterToken(const clang::Token &Read, clang::Sema &S);

private:
  clang::VarDecl *Array = nullptr;
  clang::QualType OwnType;
};

/// Reads the text that follows a token, without disturbing the preprocessor.
/// Macros are not expanded, and names come as raw identifiers.
class Lookahead {
public:
  Lookahead(clang::SourceLocation After, const clang::Sema &S)
      : S(S), At(S.getSourceManager().getSpellingLoc(After)) {}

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
