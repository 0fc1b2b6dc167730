// Corrects, as clang reads a file, the spellings that nvcc lets pass and clang
// does not. Code that clang accepts stays as it is, and no line moves.
//
//   k<< <1, 1>> >()                       k<<< 1, 1>>> ()
//   asm("mov.u32 %0, %laneid;" : ...)     asm("mov.u32 %0, %%laneid;" : ...)
//   asm("..." :: "r"(a) "l"(b))           asm("..." :: "r"(a), "l"(b))
//   __device__ __shared__                 __shared__
//   extern __shared__ int a[8];           __shared__ int a[8];
//   #pragma unroll, before no loop        an unknown pragma

#include "ast/Consumers.h"

#include "clang/Basic/CharInfo.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Preprocessor.h"

#include <map>

using namespace clang;

namespace cucheck {
namespace {

/// Finds the corrections to one file, from its tokens before preprocessing.
class Respeller {
public:
  Respeller(StringRef Text, Preprocessor &Reader) : Text(Text), Reader(Reader) {
    Lexer Raw(SourceLocation(), Reader.getLangOpts(), Text.begin(),
              Text.begin(), Text.end());
    for (Token Next; Raw.LexFromRawLexer(Next), Next.isNot(tok::eof);)
      Words.push_back(
          {{Raw.getBufferLocation() - Next.getLength(), Next.getLength()},
           Next.getKind(),
           Next.isAtStartOfLine()});
  }

  /// Nothing if the file needs no correction.
  std::optional<std::string> run() {
    for (size_t At = 0; At < Words.size(); ++At) {
      StringRef Word = text(At);
      if (Word == "asm" || Word == "__asm__" || Word == "__asm")
        mendAssembly(At);
      else if (Word == "<<<" || (Word == "<<" && text(At + 1) == "<" &&
                                 text(At - 1) != "operator"))
        mendLaunch(At);
      else if (Word == "__shared__")
        mendShared(At);
      else if (isUnrollPragma(At))
        mendUnrollPragma(At);
    }
    if (Edits.empty())
      return std::nullopt;
    std::string Result;
    const char *Done = Text.begin();
    for (const auto &[Where, Change] : Edits) {
      Result.append(Done, Where).append(Change.Inserted);
      Done = Where + Change.Removed;
    }
    return Result.append(Done, Text.end());
  }

private:
  struct Word {
    StringRef Text;
    tok::TokenKind Kind;
    bool StartsLine;
  };
  struct Edit {
    size_t Removed;
    StringRef Inserted;
  };

  StringRef text(size_t At) const {
    return At < Words.size() ? Words[At].Text : "";
  }

  /// Moves the one character that follows the word at \p At next to it.
  void join(size_t At) {
    Edits[text(At).begin()] = {0, text(At + 1)};
    Edits[text(At + 1).begin()] = {1, ""};
  }

  void mendLaunch(size_t At) {
    if (text(At) == "<<")
      join(At);
    for (int Depth = 0; At < Words.size() && text(At) != ";"; ++At) {
      Depth += (text(At) == "(") - (text(At) == ")");
      if (!Depth && text(At) == ">>>")
        return;
      if (!Depth && text(At) == ">>" && text(At + 1) == ">" &&
          text(At + 2) == "(")
        return join(At);
    }
  }

  /// Doubles each % that begins the name of a register. One letter and then an
  /// operand, as in %r1, is the operand with a modifier.
  void escapeRegisters(StringRef Literal) {
    for (size_t At = 0; (At = Literal.find('%', At)) != StringRef::npos;
         At += 2) {
      StringRef Name = Literal.substr(At + 1);
      if (Name.size() > 2 && isAsciiIdentifierStart(Name[0]) &&
          !isDigit(Name[1]) && Name[1] != '[')
        Edits[Name.begin()] = {0, "%"};
    }
  }

  void mendAssembly(size_t At) {
    while (
        is_contained({"volatile", "__volatile__", "__volatile"}, text(At + 1)))
      ++At;
    if (text(++At) != "(")
      return;
    // Without operands, a % stands for itself.
    SmallVector<StringRef> Literals;
    bool HasOperands = false;
    for (int Depth = 1; Depth && ++At < Words.size();) {
      Depth += (text(At) == "(") - (text(At) == ")");
      if (Depth != 1)
        continue;
      HasOperands |= text(At).starts_with(":");
      if (Words[At].Kind != tok::string_literal)
        continue;
      if (!HasOperands)
        Literals.push_back(text(At));
      else if (endsOperand(At - 1))
        Edits[text(At - 1).end()] = {0, ","};
    }
    if (HasOperands)
      for (StringRef Literal : Literals)
        escapeRegisters(Literal);
  }

  /// Whether the word at \p At closes `"r"(value)`, and not a macro's call.
  bool endsOperand(size_t At) const {
    if (text(At) != ")")
      return false;
    for (int Depth = 1; Depth;) {
      --At;
      Depth += (text(At) == ")") - (text(At) == "(");
    }
    return Words[At - 1].Kind == tok::string_literal;
  }

  void blank(size_t At) {
    Edits[text(At).begin()] = {
        text(At).size(), StringRef("          ").take_front(text(At).size())};
  }

  /// Whether a declaration that goes on at \p At ends without an empty [].
  bool hasSize(size_t At) const {
    for (; At < Words.size() && text(At) != "#"; ++At) {
      if (text(At) == ";")
        return true;
      if (text(At) == "[" && text(At + 1) == "]")
        break;
    }
    return false;
  }

  /// In a directive, the neighbours may be a macro's name or another line's.
  bool isInDirective(size_t At) const {
    while (At && !Words[At].StartsLine)
      --At;
    return text(At) == "#";
  }

  void mendShared(size_t At) {
    for (size_t Near : {At - 1, At + 1})
      if (Near < Words.size() && !isInDirective(At) && !isInDirective(Near) &&
          (text(Near) == "__device__" ||
           (text(Near) == "extern" && hasSize(At) &&
            !Reader.getLangOpts().GPURelocatableDeviceCode)))
        blank(Near);
  }

  bool isUnrollPragma(size_t At) const {
    return text(At) == "#" && text(At + 1) == "pragma" &&
           text(At + 2) == "unroll";
  }

  void mendUnrollPragma(size_t At) {
    size_t Next = At + 1;
    while (Next < Words.size() && !Words[Next].StartsLine)
      ++Next;
    // Any other name may be a macro that begins a loop.
    StringRef First = text(Next);
    bool IsOtherKeyword =
        isValidAsciiIdentifier(First) &&
        Reader.getIdentifierInfo(First)->isKeyword(Reader.getLangOpts()) &&
        !is_contained({"for", "while", "do"}, First);
    if (IsOtherKeyword || First == "{" || First == "}" || isUnrollPragma(Next))
      Edits[text(At + 2).begin()] = {1, "_"};
  }

  StringRef Text;
  Preprocessor &Reader;
  std::vector<Word> Words;
  std::map<const char *, Edit> Edits;
};

class FileRespeller : public PPCallbacks {
public:
  explicit FileRespeller(Preprocessor &Reader) : Reader(Reader) {}

  /// Returns whether the file's contents have been replaced.
  bool respell(FileEntryRef File) {
    SourceManager &Sources = Reader.getSourceManager();
    if (!Seen.insert(&File.getFileEntry()).second)
      return false;
    std::optional<llvm::MemoryBufferRef> Old =
        Sources.getMemoryBufferForFileOrNone(File);
    auto Mentions = [&](StringRef Word) {
      return Old->getBuffer().contains(Word);
    };
    if (!Old || !(Mentions("asm") || Mentions("unroll") || Mentions("<<<") ||
                  Mentions("<< <") || Mentions("__shared__")))
      return false;
    std::optional<std::string> New = Respeller(Old->getBuffer(), Reader).run();
    if (New)
      Sources.overrideFileContents(File, llvm::MemoryBuffer::getMemBufferCopy(
                                             *New, Old->getBufferIdentifier()));
    return New.has_value();
  }

private:
  void InclusionDirective(SourceLocation, const Token &, StringRef, bool,
                          CharSourceRange, OptionalFileEntryRef File, StringRef,
                          StringRef, const Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    if (File)
      respell(*File);
  }

  Preprocessor &Reader;
  llvm::DenseSet<const FileEntry *> Seen;
};

} // namespace

void respellSources(Preprocessor &Reader) {
  auto Files = std::make_unique<FileRespeller>(Reader);
  SourceManager &Sources = Reader.getSourceManager();
  // The main file has its locations already, for its old size.
  if (OptionalFileEntryRef Main =
          Sources.getFileEntryRefForID(Sources.getMainFileID());
      Main && Files->respell(*Main))
    Sources.setMainFileID(
        Sources.createFileID(*Main, SourceLocation(), SrcMgr::C_User));
  Reader.addPPCallbacks(std::move(Files));
}

} // namespace cucheck
