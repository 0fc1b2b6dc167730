// Every flag of nvcc, and what becomes of it.
// Only whole names match, so that -lineinfo is a flag and -linear a library.

include "llvm/Option/OptParser.td"

// The group says what becomes of a flag.
def TranslatedGroup : OptionGroup<"translated">; // By NvccFlags.cpp.
def IgnoredGroup : OptionGroup<"ignored">;
def RefusedGroup : OptionGroup<"refused">; // The text is the remedy.
def RenamedGroup : OptionGroup<"renamed">; // The text is clang's spelling.
def ListGroup : OptionGroup<"list">;       // The same, for each of its values.

class Fate<OptionGroup G = TranslatedGroup, string T = ""> {
  OptionGroup Group = G;
  string HelpText = T;
}
class Ignored : Fate<IgnoredGroup>;
class Refused<string Remedy> : Fate<RefusedGroup, Remedy>;
class Renamed<string Spelling> : Fate<RenamedGroup, Spelling>;
class List<string Spelling> : Fate<ListGroup, Spelling>;

// --Long and -Short.
multiclass Switch<string Long, string Short = Long, Fate F = Fate<>> {
  def NAME : Flag<["--"], Long>, Group<F.Group>, HelpText<F.HelpText>;
  def NAME#Short1 : Flag<["-"], Short>, Alias<!cast<Option>(NAME)>;
}

// The same, with a value after a space or an equals sign.
multiclass Value<string Long, string Short = Long, Fate F = Fate<>> {
  def NAME : Separate<["--"], Long>, Group<F.Group>, HelpText<F.HelpText>;
  def NAME#Long2 : Joined<["--"], Long#"=">, Alias<!cast<Option>(NAME)>;
  def NAME#Short1 : Separate<["-"], Short>, Alias<!cast<Option>(NAME)>;
  def NAME#Short2 : Joined<["-"], Short#"=">, Alias<!cast<Option>(NAME)>;
}

// Flags of one letter, whose value may also follow directly.
multiclass Letter<string Long, string Short, Fate F = Fate<>>
    : Value<Long, Short, F> {
  def NAME#Short3 : Joined<["-"], Short>, Alias<!cast<Option>(NAME)>;
}

// What to produce.
defm Compile : Switch<"compile", "c", Renamed<"-c">>;
defm Preprocess : Switch<"preprocess", "E", Renamed<"-E">>;
defm Link : Switch<"link", "link", Ignored<>>;
defm DeviceC : Switch<"device-c", "dc", Renamed<"-c -fgpu-rdc">>;
defm DeviceW : Switch<"device-w", "dw", Renamed<"-c -fno-gpu-rdc">>;
defm Shared : Switch<"shared", "shared", Renamed<"-shared">>;
defm PartialLink : Switch<"relocatable-link", "r", Renamed<"-r">>;
defm DeviceLink : Switch<"device-link", "dlink">;
defm NoDeviceLink : Switch<"no-device-link", "nodlink">;
defm Ptx : Switch<"ptx">;
defm Cubin : Switch<"cubin">;
defm Fatbin : Switch<"fatbin">;
defm Lib : Switch<"lib">;
defm Run : Switch<"run">;
defm RunArgs : Value<"run-args">;
defm Cuda : Switch<"cuda", "cuda", Refused<"compile the source with -c">>;
defm OptixIr : Switch<"optix-ir", "optix-ir", Refused<"build this file with nvcc">>;
defm LtoIr : Switch<"ltoir", "ltoir", Refused<"build this file with nvcc">>;

// Dependencies.
defm M : Switch<"generate-dependencies", "M", Renamed<"-M">>;
defm MM : Switch<"generate-nonsystem-dependencies", "MM", Renamed<"-MM">>;
defm MD : Switch<"generate-dependencies-with-compile", "MD", Renamed<"-MD">>;
defm MMD : Switch<"generate-nonsystem-dependencies-with-compile", "MMD", Renamed<"-MMD">>;
defm MP : Switch<"generate-dependency-targets", "MP", Renamed<"-MP">>;
defm MF : Value<"dependency-output", "MF", Renamed<"-MF">>;
defm MT : Value<"dependency-target-name", "MT", Renamed<"-MT">>;

// Files and paths.
defm Output : Value<"output-file", "o", Renamed<"-o">>;
defm OutputFolder : Value<"output-directory", "odir">;
defm OptionsFile : Value<"options-file", "optf">;
defm Include : Value<"pre-include", "include", List<"-include">>;
defm SystemInclude : Value<"system-include", "isystem", List<"-isystem">>;
defm IncludePath : Letter<"include-path", "I", List<"-I">>;
defm LibraryPath : Letter<"library-path", "L", List<"-L">>;
defm Library : Letter<"library", "l", List<"-l">>;
defm Undefine : Letter<"undefine-macro", "U", List<"-U">>;
defm Define : Letter<"define-macro", "D">;
defm Cudart : Value<"cudart">;
defm Cudadevrt : Value<"cudadevrt">;
defm Archiver : Value<"archiver-binary", "arbin">;
defm Keep : Switch<"keep">;
def SaveTemps : Flag<["--", "-"], "save-temps">, Alias<Keep>;
defm KeepFolder : Value<"keep-dir">;
defm HostCompiler : Value<"compiler-bindir", "ccbin", Ignored<>>;
defm AnyHostCompiler : Switch<"allow-unsupported-compiler", "allow-unsupported-compiler", Ignored<>>;
defm ObjectFolderAsTemporary : Switch<"objdir-as-tempdir", "objtemp", Ignored<>>;
defm Libdevice : Value<"libdevice-directory", "ldir", Refused<"name the toolkit with --cuda-path">>;
defm TargetFolder : Value<"target-directory", "target-dir", Refused<"name the toolkit with --cuda-path">>;
defm NoProfile : Switch<"dont-use-profile", "noprof", Refused<"name the toolkit with --cuda-path">>;
defm Clean : Switch<"clean-targets", "clean", Refused<"delete the files yourself">>;

// The language.
defm Language : Value<"x">;
defm Standard : Value<"std", "std", Renamed<"-std=">>;
defm Machine : Value<"machine", "m", Renamed<"-m">>;
defm M64 : Switch<"m64", "m64", Ignored<>>;
defm TemplateDepth : Value<"ftemplate-depth", "ftemplate-depth", Renamed<"-ftemplate-depth=">>;
defm TemplateBacktrace : Value<"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", Renamed<"-ftemplate-backtrace-limit=">>;
defm NoExceptions : Switch<"no-exceptions", "noeh", Renamed<"-fno-exceptions">>;
defm RelaxedConstexpr : Switch<"expt-relaxed-constexpr", "expt-relaxed-constexpr", Renamed<"-D__CUDACC_RELAXED_CONSTEXPR__">>;
defm ExtendedLambda : Switch<"extended-lambda", "extended-lambda", Renamed<"-DCUCHECK_EXTENDED_LAMBDA">>;
def ExptExtendedLambda : Flag<["--", "-"], "expt-extended-lambda">, Alias<ExtendedLambda>;
defm HostInitializerList : Switch<"no-host-device-initializer-list", "nohdinitlist", Ignored<>>;
defm HostMoveForward : Switch<"no-host-device-move-forward", "nohdmoveforward", Ignored<>>;
defm TemplateStub : Value<"static-global-template-stub", "static-global-template-stub", Ignored<>>;
defm HiddenEntities : Value<"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", Ignored<>>;
defm DefaultStream : Value<"default-stream">;
def ClangDefaultStream : Joined<["-"], "fgpu-default-stream=">, Alias<DefaultStream>;
defm NoAlignDouble : Switch<"no-align-double", "no-align-double", Refused<"it is for 32-bit code; drop it">>;

// Architectures.
defm Architecture : Value<"gpu-architecture", "arch">;
defm Code : Value<"gpu-code", "code">;
defm GenerateCode : Value<"generate-code", "gencode">;
defm ListCode : Switch<"list-gpu-code", "code-ls">;
defm ListArchitectures : Switch<"list-gpu-arch", "arch-ls">;

// Code generation.
defm Optimize : Value<"optimize", "O", Renamed<"-O">>;
defm Debug : Switch<"debug", "g", Renamed<"-g">>;
defm Profile : Switch<"profile", "pg", Renamed<"-pg">>;
defm DeviceDebug : Switch<"device-debug", "G">;
defm DeviceOptimize : Value<"dopt">;
defm LineInfo : Switch<"generate-line-info", "lineinfo">;
defm Relocatable : Value<"relocatable-device-code", "rdc">;
defm MaxRegisters : Value<"maxrregcount">;
defm FastMath : Switch<"use_fast_math">;
defm FlushDenormals : Value<"ftz">;
defm PreciseDivision : Value<"prec-div">;
defm PreciseSqrt : Value<"prec-sqrt">;
defm Fmad : Value<"fmad">;
defm RandomSeed : Value<"frandom-seed", "frandom-seed", Ignored<>>;
defm Restrict : Switch<"restrict", "restrict", Ignored<>>;
defm Vectorize : Switch<"extra-device-vectorization", "extra-device-vectorization", Ignored<>>;
defm FastCompile : Value<"Ofast-compile", "Ofc", Ignored<>>;
defm JumpTables : Value<"jump-table-density", "jtd", Ignored<>>;
defm DeviceLto : Switch<"dlink-time-opt", "dlto", Ignored<>>;
defm Lto : Switch<"lto", "lto", Ignored<>>;
defm OptimizedLto : Switch<"gen-opt-lto", "gen-opt-lto", Ignored<>>;
defm SourceInPtx : Switch<"source-in-ptx", "src-in-ptx", Ignored<>>;
defm NoCompress : Switch<"no-compress", "no-compress", Ignored<>>;
defm CompressMode : Value<"compress-mode", "compress-mode", Ignored<>>;
defm Entries : Value<"entries", "e", Refused<"drop it: every kernel is compiled">>;
defm KeepFunctions : Switch<"keep-device-functions", "keep-device-functions", Refused<"use -rdc=true">>;
defm WholeProgram : Switch<"extensible-whole-program", "ewp", Refused<"use -rdc=true">>;
defm RelocatablePtx : Switch<"relocatable-ptx", "reloc-ptx", Refused<"use -rdc=true">>;
defm ToolsPatch : Switch<"compile-as-tools-patch", "astoolspatch", Refused<"build this file with nvcc">>;
defm StackProtector : Value<"device-stack-protector">;
defm Sanitize : Value<"sanitize", "sanitize", Refused<"drop it: cucheck's checks take its place">>;
defm LinkerScript : Value<"host-linker-script", "hls", Refused<"link with nvcc">>;
defm AugmentScript : Switch<"augment-host-linker-script", "aug-hls", Refused<"link with nvcc">>;
defm Qnx : Value<"qpp-config", "qpp-config", Refused<"cucheck is for Linux; drop it">>;

// Options for other tools.
defm Xcompiler : Value<"compiler-options", "Xcompiler">;
defm Xlinker : Value<"linker-options", "Xlinker">;
defm Xarchive : Value<"archive-options", "Xarchive">;
defm Xptxas : Value<"ptxas-options", "Xptxas">;
defm Xnvlink : Value<"nvlink-options", "Xnvlink">;
defm Xfatbin : Value<"fatbin-options", "Xfatbin">;
defm Xcudafe : Value<"cudafe-options", "Xcudafe">;
defm Xcicc : Value<"cicc-options", "Xcicc", Refused<"clang takes the place of cicc; drop it">>;
defm ForwardToCompiler : Switch<"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Ignored<>>;
defm ForwardToLinker : Switch<"forward-unknown-to-host-linker", "forward-unknown-to-host-linker", Ignored<>>;
defm ForwardToBoth : Switch<"forward-unknown-opts", "forward-unknown-opts", Ignored<>>;

// Diagnostics.
defm Werror : Value<"Werror">;
defm NoWarnings : Switch<"disable-warnings", "w", Renamed<"-w">>;
defm Wreorder : Switch<"Wreorder", "Wreorder", Renamed<"-Wreorder">>;
defm WnoDeprecated : Switch<"Wno-deprecated-declarations", "Wno-deprecated-declarations", Renamed<"-Wno-deprecated-declarations">>;
defm WnoOldGpus : Switch<"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", Ignored<>>;
defm WdefaultStream : Switch<"Wdefault-stream-launch", "Wdefault-stream-launch", Ignored<>>;
defm WlaunchBounds : Switch<"Wmissing-launch-bounds", "Wmissing-launch-bounds", Ignored<>>;
defm WlambdaThis : Switch<"Wext-lambda-captures-this", "Wext-lambda-captures-this", Ignored<>>;
defm ErrorNumbers : Switch<"display-error-number", "err-no", Ignored<>>;
defm NoErrorNumbers : Switch<"no-display-error-number", "no-err-no", Ignored<>>;
defm DiagError : Value<"diag-error", "diag-error", Ignored<>>;
defm DiagSuppress : Value<"diag-suppress", "diag-suppress", Ignored<>>;
defm DiagWarn : Value<"diag-warn", "diag-warn", Ignored<>>;
defm Brief : Value<"brief-diagnostics", "brief-diag", Ignored<>>;
defm ResourceUsage : Switch<"resource-usage", "res-usage">;
defm OptimizationInfo : Value<"optimization-info", "opt-info", Refused<"use -Rpass=inline">>;
defm DeviceSyntaxOnly : Switch<"fdevice-syntax-only", "fdevice-syntax-only", Refused<"use -fsyntax-only">>;
defm DeviceTimeTrace : Value<"fdevice-time-trace", "fdevice-time-trace", Refused<"use -ftime-trace">>;
defm Time : Value<"time", "time", Refused<"use -ftime-report">>;

// The driver.
defm Help : Switch<"help", "h", Renamed<"--help">>;
defm Version : Switch<"version", "V", Renamed<"--version">>;
defm Verbose : Switch<"verbose", "v", Renamed<"-v">>;
defm DryRun : Switch<"dryrun">;
defm Threads : Value<"threads", "t", Ignored<>>;
foreach Digit = 0...9 in
  def Threads#Digit#Joined : Joined<["-"], "t"#Digit>, Alias<Threads>;
defm SplitCompile : Value<"split-compile", "split-compile", Ignored<>>;
defm SplitExtended : Value<"split-compile-extended", "split-compile-extended", Ignored<>>;
defm Jobserver : Switch<"jobserver", "jobserver", Ignored<>>;

// These concern only Windows.
defm LocalEnvironment : Switch<"use-local-env", "use-local-env", Ignored<>>;
defm ClEnvironment : Switch<"force-cl-env-setup", "force-cl-env-setup", Ignored<>>;
defm InputDrive : Value<"input-drive-prefix", "idp", Ignored<>>;
defm DependencyDrive : Value<"dependency-drive-prefix", "ddp", Ignored<>>;
defm Drive : Value<"drive-prefix", "dp", Ignored<>>;
