// The entry point. One -fplugin flag adds AST consumers, which warn and collect
// facts about the source, and the IR passes that use those.

#include "ast/ArgumentOrder.h"
#include "ast/DefaultStream.h"
#include "ast/DeviceSymbols.h"
#include "ast/FactCollector.h"
#include "ast/Leniency.h"
#include "ast/Respelling.h"
#include "ast/warnings/Warnings.h"
#include "common/Pipeline.h"

#include "ast/Libraries.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace cucheck {

static bool generatesCode(const CompilerInstance &Compiler) {
  switch (Compiler.getFrontendOpts().ProgramAction) {
  case frontend::EmitAssembly:
  case frontend::EmitBC:
  case frontend::EmitLLVM:
  case frontend::EmitLLVMOnly:
  case frontend::EmitCodeGenOnly:
  case frontend::EmitObj:
    return true;
  default:
    return false;
  }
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
  Options Parsed;

  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &Arguments) override {
    llvm::Expected<Options> Result = Options::parse(Arguments);
    DiagnosticsEngine &Diags = Compiler.getDiagnostics();
    if (!Result) {
      Diags.Report(
          Diags.getCustomDiagID(DiagnosticsEngine::Error, "cucheck: %0"))
          << llvm::toString(Result.takeError());
      return false;
    }
    Parsed = std::move(*Result);
    if (!Compiler.getLangOpts().CUDAIsDevice)
      for (const std::string &Warning : Parsed.Warnings)
        Diags.Report(
            Diags.getCustomDiagID(DiagnosticsEngine::Warning, "cucheck: %0"))
            << Warning;
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    std::vector<std::unique_ptr<ASTConsumer>> Consumers;
    Consumers.push_back(createDeclarationAdjuster());
    if (Compiler.getLangOpts().CUDA && Compiler.hasPreprocessor()) {
      respellSources(Compiler.getPreprocessor());
      Consumers.push_back(createStreamChooser(Compiler));
    }
    bool Reorders = Parsed.HasGccArgumentOrder && canReorderArguments(Compiler);
    if (Reorders)
      Compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back(
          addArgumentOrderPasses);
    Consumers.push_back(createChecks(Compiler));
    if (Reorders)
      Consumers.push_back(createArgumentOrderer());
    return std::make_unique<MultiplexConsumer>(std::move(Consumers));
  }

  /// Also arranges for the IR passes.
  std::unique_ptr<ASTConsumer> createChecks(CompilerInstance &Compiler) {
    bool IsCuda = Compiler.getLangOpts().CUDA;
    if (!Parsed.isChecked() &&
        !((IsCuda || Parsed.ForCpu) && generatesCode(Compiler)))
      return std::make_unique<ASTConsumer>();
    if (Parsed.isChecked() && Compiler.hasPreprocessor()) {
      Preprocessor &Macros = Compiler.getPreprocessor();
      Macros.setPredefines("#define __CUCHECK__ 1\n" + Macros.getPredefines());
    }
    if (!generatesCode(Compiler))
      return createWarningConsumer(Parsed, nullptr);
    if (Compiler.getCodeGenOpts().DisableLLVMPasses) {
      DiagnosticsEngine &Diags = Compiler.getDiagnostics();
      Diags.Report(Diags.getCustomDiagID(
          DiagnosticsEngine::Error,
          "cucheck: cannot add checks when LLVM's passes are run apart; "
          "remove -save-temps or -disable-llvm-passes"));
      return std::make_unique<ASTConsumer>();
    }

    bool IsDevice = Compiler.getLangOpts().CUDAIsDevice;
    // The comments would name files, and ptxas reads nothing but ASCII.
    if (IsDevice && Compiler.getCodeGenOpts().getDebugInfo() >
                        llvm::codegenoptions::LocTrackingOnly)
      Compiler.getCodeGenOpts().AsmVerbose = false;
    if (Parsed.isChecked() || Parsed.ForCpu) {
      requestLocations(Compiler, Parsed.ForCpu);
      // This makes clang say where a scope ends even when it does not optimise.
      Compiler.getCodeGenOpts().SanitizeAddressUseAfterScope |= IsDevice;
    }
    if (CodeGenOptions &CodeGen = Compiler.getCodeGenOpts();
        IsCuda && CodeGen.StrictFloatCastOverflow) {
      CodeGen.StrictFloatCastOverflow = false;
      CodeGen.PassBuilderCallbacks.emplace_back(addConversionPasses);
    }
    auto Facts = std::make_shared<SourceFacts>();
    Facts->IsRelocatable = Compiler.getLangOpts().GPURelocatableDeviceCode;
    Facts->IgnoreList = Parsed.IgnoreList;
    Facts->Groups = Parsed.Groups;
    Facts->CheckInit = Parsed.Groups.contains("init");
    Facts->CheckRace = Parsed.Groups.contains("race");
    Facts->HasPlainChecks = Parsed.HasPlainChecks;
    Facts->MaxRegisters = Parsed.MaxRegisters;
    Facts->IsForCpu = Parsed.ForCpu;
    bool Optimized = Compiler.getCodeGenOpts().OptimizationLevel > 0;
    Compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back(
        [=](llvm::PassBuilder &Builder) {
          (IsDevice ? addDevicePasses : addHostPasses)(Builder, *Facts,
                                                       Optimized);
        });

    std::vector<std::unique_ptr<ASTConsumer>> Consumers;
    Consumers.push_back(findLibraries(Compiler, Facts));
    if (IsCuda)
      Consumers.push_back(createSymbolMender(Compiler));
    if (Parsed.isChecked()) {
      Consumers.push_back(createFactCollector(Compiler, Facts));
      Consumers.push_back(createWarningConsumer(Parsed, Facts));
    }
    return std::make_unique<MultiplexConsumer>(std::move(Consumers));
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace

static const FrontendPluginRegistry::Add<Action>
    Registration("cucheck", "the checked build for CUDA");

} // namespace cucheck
