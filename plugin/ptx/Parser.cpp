#include "ptx/Parser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace cucheck::ptx {

bool Statement::has(ArrayRef<StringRef> Choices) const {
  return any_of(Modifiers, [&](StringRef Modifier) {
    return is_contained(Choices, Modifier) ||
           is_contained(Choices, Modifier.split("::").first);
  });
}

SmallVector<StringRef, 4> splitList(StringRef Text) {
  SmallVector<StringRef, 4> Items;
  int Depth = 0;
  size_t Start = 0;
  for (auto [Index, C] : enumerate(Text)) {
    Depth += (C == '{' || C == '[') - (C == '}' || C == ']');
    if (C == ',' && !Depth)
      Items.push_back(
          Text.slice(std::exchange(Start, Index + 1), Index).trim());
  }
  if (!Text.trim().empty())
    Items.push_back(Text.substr(Start).trim());
  return Items;
}

SmallVector<StringRef, 4> elementsOf(StringRef Operand) {
  if (Operand.consume_front("{") && Operand.consume_back("}") &&
      !Operand.trim().empty())
    return splitList(Operand);
  return {Operand};
}

/// Drops comments and string literals, and undoes LLVM's escapes.
static std::string removeComments(StringRef Text) {
  std::string Result;
  while (!Text.empty()) {
    if (Text.starts_with("//")) {
      Text = Text.substr(Text.find('\n'));
    } else if (bool IsComment = Text.consume_front("/*");
               IsComment || Text.consume_front("\"")) {
      Text = Text.split(IsComment ? "*/" : "\"").second;
      Result += ' ';
    } else if (Text.consume_front("${")) {
      // ${0} is the operand $0. With a modifier, as in ${0:n} or ${:uid}, it
      // becomes a name that is bound to nothing.
      auto [Reference, Rest] = Text.split('}');
      auto [Number, Modifier] = Reference.split(':');
      Result += ("$" + Number + Modifier).str();
      Text = Rest;
    } else if (size_t Escape = Text.size() > 1 && Text[0] == '$'
                                   ? StringRef("()|$").find(Text[1])
                                   : StringRef::npos;
               Escape != StringRef::npos) {
      Result += "{}|$"[Escape];
      Text = Text.drop_front(2);
    } else {
      Result += std::exchange(Text, Text.drop_front()).front();
    }
  }
  return Result;
}

static bool isInName(char C) {
  return isAlnum(C) || C == '_' || C == '$' || C == '%';
}

/// Takes the characters that \p Matches off \p Text, and the blanks after them.
static StringRef take(StringRef &Text, function_ref<bool(char)> Matches) {
  StringRef Word = Text.take_while(Matches);
  Text = Text.drop_front(Word.size()).ltrim();
  return Word;
}

static Statement takeStatement(StringRef &Text) {
  Statement S;
  if (bool Opens = Text.consume_front("{"); Opens || Text.consume_front("}")) {
    S.What = Opens ? Statement::OpenScope : Statement::CloseScope;
    return S;
  }
  if (StringRef Rest = Text, Name = take(Rest, isInName);
      !Name.empty() && Rest.consume_front(":")) {
    S.What = Statement::Label;
    S.Opcode = Name;
    Text = Rest;
    return S;
  }
  if (Text.consume_front("@")) {
    Text = Text.ltrim();
    S.Guard = take(Text, [](char C) { return C == '!' || isInName(C); });
  }
  if (Text.consume_front("."))
    S.What = Statement::Directive;
  auto IsInModifier = [](char C) { return isAlnum(C) || C == '_' || C == ':'; };
  S.Opcode = take(Text, IsInModifier);
  while (Text.consume_front("."))
    S.Modifiers.push_back(take(Text, IsInModifier));
  auto [Operands, Rest] = Text.split(S.Opcode == "loc" ? '\n' : ';');
  S.Operands = splitList(Operands);
  Text = Rest;
  return S;
}

Program::Program(StringRef Text) : Code(removeComments(Text)) {
  for (Text = Code; !(Text = Text.ltrim(" \t\n\v\f\r;")).empty();)
    Statements.push_back(takeStatement(Text));
}

SmallVector<Value *> initialOperands(const CallBase &Call) {
  SmallVector<Value *> Operands;
  unsigned Next = 0;
  for (const InlineAsm::ConstraintInfo &Info :
       cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
    if (Info.Type == InlineAsm::isClobber)
      continue;
    Value *Given = Info.hasArg() ? Call.getArgOperand(Next++) : nullptr;
    Operands.push_back(Info.isIndirect ? nullptr : Given);
    // A "+r" operand is an output, and an input that names that output.
    if (unsigned Output = 0;
        !Info.Codes.empty() &&
        !StringRef(Info.Codes.front()).getAsInteger(10, Output))
      Operands[Output] = Given;
  }
  return Operands;
}

} // namespace cucheck::ptx
