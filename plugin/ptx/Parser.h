// The parser of inline PTX, for the checks and for the CPU device. It knows the
// grammar only, and leaves the meaning of an instruction to its users.

#ifndef CUCHECK_PTX_PARSER_H
#define CUCHECK_PTX_PARSER_H

#include "llvm/IR/InstrTypes.h"

#include <string>

namespace cucheck::ptx {

/// @Guard Opcode.Modifiers Operands;
struct Statement {
  enum Kind { Instruction, Directive, Label, OpenScope, CloseScope };

  Kind What = Instruction;
  /// A predicate, with its "!" if it is negated; or empty.
  llvm::StringRef Guard;
  /// For a directive or a label, its name without the dot or the colon.
  llvm::StringRef Opcode;
  llvm::SmallVector<llvm::StringRef> Modifiers;
  llvm::SmallVector<llvm::StringRef, 4> Operands;

  bool is(llvm::ArrayRef<llvm::StringRef> Opcodes) const {
    return What == Instruction && llvm::is_contained(Opcodes, Opcode);
  }
  /// Whether it has one of these modifiers. "shared" also matches the qualified
  /// "shared::cta".
  bool has(llvm::ArrayRef<llvm::StringRef> Choices) const;
};

/// The statements of an asm string as LLVM holds it, where operands are $0, $1
/// and so on. Any text parses. The statements point into this object.
class Program {
public:
  explicit Program(llvm::StringRef Text);
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;

  llvm::SmallVector<Statement, 2> Statements;

private:
  std::string Code;
};

/// Splits \p Text at the commas that are outside brackets.
llvm::SmallVector<llvm::StringRef, 4> splitList(llvm::StringRef Text);

/// The members of an operand that is a {list}, or else the operand itself.
llvm::SmallVector<llvm::StringRef, 4> elementsOf(llvm::StringRef Operand);

/// The value that $0, $1 and so on have when the asm statement \p Call starts.
/// It is null for an output, and for an operand that is passed in memory.
llvm::SmallVector<llvm::Value *> initialOperands(const llvm::CallBase &Call);

} // namespace cucheck::ptx

#endif
