// nvcc lets a template call a member template without the word `template`.
// This puts the word into the stream of tokens, so no column moves.
//
//   Cast<T>::to<4>(x)      Cast<T>::template to<4>(x)
//   tile.load<1>(p)        tile.template load<1>(p)

#ifndef CUCHECK_AST_MEMBERTEMPLATES_H
#define CUCHECK_AST_MEMBERTEMPLATES_H

#include "clang/Sema/Sema.h"

namespace cucheck {

class TemplateKeywordSupplier {
public:
  void noteMembers(const clang::TagDecl &Class);
  /// \p Read is the token that the parser is being given.
  void afterToken(const clang::Token &Read, clang::Sema &S) const;

private:
  /// The names of the member function templates so far.
  llvm::StringSet<> Names;
};

} // namespace cucheck

#endif
