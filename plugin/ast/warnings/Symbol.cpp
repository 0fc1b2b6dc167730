// Something other than the variable itself in a symbol copy: api-error.
//
//   cudaMemcpyToSymbol(&table, host, bytes);
//   cudaMemcpyToSymbol("table", host, bytes);

#include "ast/warnings/Checks.h"

using namespace clang;

namespace cucheck::warnings {

void checkSymbol(const ApiCall &Call, const Scope &In) {
  if (!Call.Symbol)
    return;
  // The C function does take an address. Its C++ overload takes a reference,
  // and so passes on the address of a temporary.
  const Expr *Given = Call.Symbol->IgnoreParenImpCasts();
  const auto *Text = dyn_cast<StringLiteral>(Given);
  bool IsTemporary = isa<MaterializeTemporaryExpr>(Call.Symbol) &&
                     Given->getType()->isPointerType();
  if ((!Text && !IsTemporary) || mayBeHandled(*Call.Node, In))
    return;

  const Expr *Object = addressedBy(Given);
  const Expr *Meant = Object ? Object : stripPointerCasts(Given);
  bool IsVariable = variableOf(Meant) && variableOf(Meant)->hasGlobalStorage();
  Finding Found(Kind::ApiError, *Call.Node, *Given,
                Call.Name +
                    " will fail: it takes the device variable itself, not " +
                    (Text ? "its name as a string" : "an address"),
                IsVariable || Text ? "pass the variable as it is"
                                   : "pass the variable as it is, and any "
                                     "offset as the offset argument");
  if (Text && Text->isOrdinary() && isValidAsciiIdentifier(Text->getString()))
    Found.fix(Given->getSourceRange(), Text->getString());
  else if (std::string Name = spelling(*Meant, In.Context);
           IsVariable && !Name.empty())
    Found.fix(Given->getSourceRange(), Name);
  In.Out.report(Found);
}

} // namespace cucheck::warnings
