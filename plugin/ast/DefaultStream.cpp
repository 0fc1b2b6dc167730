// Gives CUDA_API_PER_THREAD_DEFAULT_STREAM the effect that it has with nvcc.
//
// nvcc reads the runtime's header before a source, and cuda.h only where the
// source includes it. Launches therefore follow the macro if the command line
// defines it, and the driver API also if the source does. Clang has a flag of
// its own for launches, and reads both headers first.

#include "ast/Consumers.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace cucheck {
namespace {

/// Renames the driver's functions if the source defines the macro, and then
/// includes cuda.h for the first time.
class DriverApiChooser : public PPCallbacks {
public:
  explicit DriverApiChooser(CompilerInstance &Compiler) : Compiler(Compiler) {}

private:
  void FileSkipped(const FileEntryRef &File, const Token &Name,
                   SrcMgr::CharacteristicKind) override {
    Preprocessor &Reader = Compiler.getPreprocessor();
    SourceManager &Sources = Reader.getSourceManager();
    const MacroInfo *Guard =
        Reader.getMacroInfo(Reader.getIdentifierInfo("__cuda_cuda_h__"));
    if (IsIncluded || !Guard || !isFromMainFile(Name.getLocation()))
      return;
    FileID Header = Sources.getFileID(Guard->getDefinitionLoc());
    IsIncluded = Sources.getFileEntryRefForID(Header) == File;
    if (IsIncluded &&
        Reader.isMacroDefined("CUDA_API_PER_THREAD_DEFAULT_STREAM") &&
        !Reader.isMacroDefined("__CUDA_API_PER_THREAD_DEFAULT_STREAM")) {
      rename(Sources.getBufferData(Header), "__CUDA_API_PTDS(", "_ptds");
      rename(Sources.getBufferData(Header), "__CUDA_API_PTSZ(", "_ptsz");
    }
  }

  bool isFromMainFile(SourceLocation At) const {
    const SourceManager &Sources = Compiler.getSourceManager();
    FileID File = Sources.getFileID(Sources.getExpansionLoc(At));
    while (Sources.getIncludeLoc(File).isValid())
      File = Sources.getFileID(Sources.getIncludeLoc(File));
    return File == Sources.getMainFileID();
  }

  /// Adds \p Suffix to each function that \p Header passes to \p Macro.
  void rename(StringRef Header, StringRef Macro, StringRef Suffix) {
    ASTContext &Context = Compiler.getASTContext();
    for (StringRef Rest : drop_begin(split(Header, Macro))) {
      StringRef Name = Rest.split(')').first;
      for (NamedDecl *Found :
           Context.getTranslationUnitDecl()->lookup(&Context.Idents.get(Name)))
        if (isa<FunctionDecl>(Found) && !Found->hasAttr<AsmLabelAttr>())
          Found->addAttr(
              AsmLabelAttr::CreateImplicit(Context, (Name + Suffix).str()));
    }
  }

  CompilerInstance &Compiler;
  bool IsIncluded = false;
};

class LaunchStreamChooser : public ASTConsumer {
public:
  explicit LaunchStreamChooser(CompilerInstance &Compiler)
      : Compiler(Compiler) {}

private:
  bool HandleTopLevelDecl(DeclGroupRef) override {
    if (Compiler.getPreprocessor().isMacroDefined(
            "__CUDART_API_PER_THREAD_DEFAULT_STREAM"))
      Compiler.getLangOpts().GPUDefaultStream =
          LangOptions::GPUDefaultStreamKind::PerThread;
    return true;
  }

  CompilerInstance &Compiler;
};

} // namespace

Consumer createStreamChooser(CompilerInstance &Compiler) {
  Compiler.getPreprocessor().addPPCallbacks(
      std::make_unique<DriverApiChooser>(Compiler));
  return std::make_unique<LaunchStreamChooser>(Compiler);
}

} // namespace cucheck
