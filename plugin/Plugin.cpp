// The entry point. One -fplugin flag adds AST consumers, which warn and collect
// facts about the source, and the IR passes that use those.

#include "ast/Consumers.h"
#include "common/Pipeline.h"

#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace cucheck {

static bool generatesCode(const CompilerInstance &Compiler) {
  using namespace frontend;
  return llvm::is_contained(
      {EmitAssembly, EmitBC, EmitLLVM, EmitLLVMOnly, EmitCodeGenOnly, EmitObj},
      Compiler.getFrontendOpts().ProgramAction);
}

static void say(const CompilerInstance &Compiler,
                DiagnosticsEngine::Level Level, StringRef Message) {
  DiagnosticsEngine &Diags = Compiler.getDiagnostics();
  Diags.Report(Diags.getCustomDiagID(Level, "cucheck: %0")) << Message;
}

/// Reports need lines without -g. Only code for the host has a line table.
static void requestLocations(CompilerInstance &Compiler, bool ForCpu) {
  using namespace llvm::codegenoptions;
  CodeGenOptions &CodeGen = Compiler.getCodeGenOpts();
  DebugInfoKind Least = Compiler.getLangOpts().CUDAIsDevice && !ForCpu
                            ? LocTrackingOnly
                            : DebugLineTablesOnly;
  if (CodeGen.getDebugInfo() < Least)
    CodeGen.setDebugInfo(Least);
  CodeGen.DebugColumnInfo = true;
}

/// gcc goes from right to left only on x86.
static bool canReorderArguments(const CompilerInstance &Compiler) {
  return generatesCode(Compiler) && Compiler.getTarget().getTriple().isX86() &&
         !Compiler.getCodeGenOpts().DisableLLVMPasses;
}

namespace {

class Action : public PluginASTAction {
  std::shared_ptr<SourceFacts> Facts = std::make_shared<SourceFacts>();
  std::vector<Consumer> Consumers;

  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &Arguments) override {
    if (llvm::Error Problem = Facts->parse(Arguments)) {
      say(Compiler, DiagnosticsEngine::Error, toString(std::move(Problem)));
      return false;
    }
    if (!Compiler.getLangOpts().CUDAIsDevice)
      for (const std::string &Warning : Facts->Warnings)
        say(Compiler, DiagnosticsEngine::Warning, Warning);
    return true;
  }

  Consumer CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    Consumers.push_back(createDeclarationAdjuster());
    if (Compiler.getLangOpts().CUDA && Compiler.hasPreprocessor()) {
      respellSources(Compiler.getPreprocessor());
      Consumers.push_back(createStreamChooser(Compiler));
    }
    if (Facts->isChecked() && Compiler.hasPreprocessor()) {
      Preprocessor &Macros = Compiler.getPreprocessor();
      Macros.setPredefines("#define __CUCHECK__ 1\n" + Macros.getPredefines());
    }
    bool Reorders = Facts->HasGccArgumentOrder && canReorderArguments(Compiler);
    if (Reorders)
      Compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back(
          addArgumentOrderPasses);
    if (generatesCode(Compiler) &&
        (Facts->isChecked() || Facts->IsForCpu || Compiler.getLangOpts().CUDA))
      addPasses(Compiler);
    if (Facts->isChecked())
      Consumers.push_back(createWarningConsumer(Facts));
    if (Reorders)
      Consumers.push_back(createArgumentOrderer());
    return std::make_unique<MultiplexConsumer>(std::move(Consumers));
  }

  /// Also adds the consumers that they need.
  void addPasses(CompilerInstance &Compiler) {
    CodeGenOptions &CodeGen = Compiler.getCodeGenOpts();
    if (CodeGen.DisableLLVMPasses)
      return say(Compiler, DiagnosticsEngine::Error,
                 "cannot add checks when LLVM's passes are run apart; "
                 "remove -save-temps or -disable-llvm-passes");

    bool IsCuda = Compiler.getLangOpts().CUDA;
    bool IsDevice = Compiler.getLangOpts().CUDAIsDevice;
    // The comments would name files, and ptxas reads nothing but ASCII.
    if (IsDevice &&
        CodeGen.getDebugInfo() > llvm::codegenoptions::LocTrackingOnly)
      CodeGen.AsmVerbose = false;
    if (Facts->isChecked() || Facts->IsForCpu) {
      requestLocations(Compiler, Facts->IsForCpu);
      // This makes clang say where a scope ends even when it does not optimise.
      CodeGen.SanitizeAddressUseAfterScope |= IsDevice;
    }
    if (IsCuda && CodeGen.StrictFloatCastOverflow) {
      CodeGen.StrictFloatCastOverflow = false;
      CodeGen.PassBuilderCallbacks.emplace_back(addConversionPasses);
    }
    Facts->IsRelocatable = Compiler.getLangOpts().GPURelocatableDeviceCode;
    bool Optimized = CodeGen.OptimizationLevel > 0;
    CodeGen.PassBuilderCallbacks.emplace_back([=, Facts = Facts](
                                                  llvm::PassBuilder &Builder) {
      (IsDevice ? addDevicePasses : addHostPasses)(Builder, *Facts, Optimized);
    });

    Consumers.push_back(findLibraries(Compiler, Facts));
    if (IsCuda)
      Consumers.push_back(createSymbolMender(Compiler));
    if (Facts->isChecked())
      Consumers.push_back(createFactCollector(Compiler, Facts));
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace

static const FrontendPluginRegistry::Add<Action>
    Registration("cucheck", "the checked build for CUDA");

} // namespace cucheck
