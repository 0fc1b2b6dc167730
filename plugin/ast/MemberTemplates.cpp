// nvcc lets a template call a member template without the word `template`.
// This puts the word into the stream of tokens, so no column moves.
//
//   Cast<T>::to<4>(x)      Cast<T>::template to<4>(x)
//   tile.load<1>(p)        tile.template load<1>(p)

#include "ast/Tokens.h"

#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Scope.h"

using namespace clang;

namespace cucheck {

/// Whether `<...>(` comes next. In `f(p.x < a, b > (c))` it only seems to, so
/// commas count only if \p IsKnownTemplate.
static bool readsAsTemplateCall(Lookahead &Ahead, bool IsKnownTemplate) {
  if (Ahead.next().isNot(tok::less))
    return false;
  for (int Angles = 1, Brackets = 0; Angles;) {
    Token Next = Ahead.next();
    Brackets += Next.isOneOf(tok::l_paren, tok::l_square) -
                Next.isOneOf(tok::r_paren, tok::r_square);
    if (Brackets < 0 ||
        Next.isOneOf(tok::eof, tok::semi, tok::l_brace, tok::r_brace))
      return false;
    if (Brackets)
      continue;
    if (Next.isOneOf(tok::ampamp, tok::pipepipe, tok::question, tok::colon,
                     tok::equal, tok::equalequal, tok::exclaimequal, tok::amp,
                     tok::pipe, tok::caret) ||
        (Next.is(tok::comma) && !IsKnownTemplate))
      return false;
    Angles += Next.is(tok::less) - Next.is(tok::greater) -
              2 * Next.is(tok::greatergreater);
    if (Angles < 0)
      return false;
  }
  return Ahead.next().is(tok::l_paren);
}

void supplyTemplateKeyword(const Token &Read, Sema &S,
                           const llvm::StringSet<> &Names) {
  if (!Read.isOneOf(tok::period, tok::arrow, tok::coloncolon) ||
      S.CurContext->isFileContext() || !S.getCurScope() ||
      !S.getCurScope()->getTemplateParamParent() ||
      S.getSourceManager().isInSystemHeader(
          S.getSourceManager().getSpellingLoc(Read.getLocation())))
    return;
  Lookahead Ahead(Read.getLocation(), S);
  Token Name = Ahead.next();
  // After :: it could also be a type, or a namespace's function.
  if (Name.isNot(tok::raw_identifier) ||
      (Read.is(tok::coloncolon) && !Names.contains(Name.getRawIdentifier())))
    return;
  Preprocessor &Reader = S.getPreprocessor();
  if (const IdentifierInfo *Word =
          Reader.getIdentifierInfo(Name.getRawIdentifier());
      Word->isKeyword(S.getLangOpts()) || Word->hasMacroDefinition() ||
      !readsAsTemplateCall(Ahead, Names.contains(Word->getName())))
    return;
  auto Keyword = std::make_unique<Token[]>(1);
  Keyword[0].startToken();
  Keyword[0].setKind(tok::kw_template);
  Keyword[0].setIdentifierInfo(Reader.getIdentifierInfo("template"));
  Keyword[0].setLocation(Read.getLocation());
  Reader.EnterTokenStream(std::move(Keyword), 1, /*DisableMacroExpansion=*/true,
                          /*IsReinject=*/false);
}

} // namespace cucheck
