// The typed memory at the ends of a call, and the sizes that go with it.

#ifndef CUCHECK_AST_WARNINGS_BUFFERS_H
#define CUCHECK_AST_WARNINGS_BUFFERS_H

#include "ast/warnings/Checks.h"

namespace cucheck::warnings {

/// A size or a count, as a product.
struct Product {
  /// The constant factors, those in Sizeofs included.
  uint64_t Constant = 1;
  /// The other factors: settled variables, or else the expressions themselves.
  llvm::SmallVector<const void *, 2> Unknowns;
  /// Each factor as it is written, Sizeofs aside.
  llvm::SmallVector<const clang::Expr *, 2> Factors;
  llvm::SmallVector<const clang::UnaryExprOrTypeTraitExpr *, 1> Sizeofs;
  /// Whether a factor divides or holds a sizeof, and so may be in any unit.
  bool IsRescaled = false;

  /// Whether this is \p Other times \p Scale.
  bool equals(const Product &Other, uint64_t Scale = 1) const {
    return Unknowns == Other.Unknowns &&
           Constant == llvm::SaturatingMultiply(Other.Constant, Scale);
  }
};

Product factorize(const clang::Expr &Size, Variables &Values);

/// Whether two products of one value are so by design: they have unknowns, or
/// their factors are spelled alike.
bool areEqualByDesign(const Product &One, const Product &Other,
                      const Scope &In);

/// The number of elements in the array \p Declared, from its bounds as written.
Product lengthOf(const clang::DeclaratorDecl &Declared, Variables &Values);

struct Buffer {
  /// Without casts, and without the `&` of an allocator's target.
  const clang::Expr *Pointer;
  /// Canonical, and without array dimensions.
  clang::QualType Element;
  /// 0 for void and incomplete types.
  uint64_t ElementSize = 0;
  Target Memory;
  /// The size of the whole object, if it is known.
  std::optional<Product> Bytes;
  /// Whether that size follows from a type, and so is no mistake itself.
  bool IsSizedByType = false;
};

/// What \p Call allocates, reads or writes.
llvm::SmallVector<Buffer, 2> buffersOf(const ApiCall &Call, const Scope &In);

/// Source text for the size of one element of \p B.
std::string elementSizeof(const Buffer &B, const Scope &In);

} // namespace cucheck::warnings

#endif
