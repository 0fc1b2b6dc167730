#include "Identity.h"
#include "Config.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cucheck::driver {

void showVersions(const Arguments &Args) {
  std::string Own = std::string("cucheck ") + config::Version + '\n';
  std::string Clang = outputOf({findClang(), "--version"}).value_or("") + '\n';
  // Meson takes the first number for the version of a C++ compiler, and all
  // after the last V for that of nvcc.
  if (Args.TakesNvccFlags)
    outs() << Own << Clang
           << "In place of nvcc: NVIDIA (R) Cuda compiler driver\n";
  else
    outs() << Clang << Own;
  if (auto Cuda = findCudaToolkit(Args.CudaPath, /*Needed=*/false)) {
    std::string Text =
        outputOf({Cuda->tool("ptxas"), "--version"}).value_or("");
    for (StringRef Line : split(Text, '\n'))
      if (Line.contains("release"))
        outs() << Line << '\n';
  }
}

static std::string quotedWords(const Command &Words) {
  std::string Text;
  raw_string_ostream OS(Text);
  for (const std::string &Word : Words)
    sys::printArg(OS << ' ', Word, /*Quote=*/true);
  return Text;
}

/// The CUDA runtime that CMake is to link where a project does not choose. As
/// with nvcc, that is the static one, which needs no run-time path.
static Command defaultCudart(const Job &J) {
  Runtime Wanted = J.Args.Nvcc.Cudart;
  if (J.Args.ForCpu || Wanted == Runtime::None)
    return {};
  bool HasStatic =
      sys::fs::exists(joinPath(J.Cuda.LibraryFolder, "libcudart_static.a"));
  return {HasStatic && Wanted != Runtime::Shared ? "-lcudart_static"
                                                 : "-lcudart"};
}

static void showNvccSettings(const Job &J) {
  Command Includes;
  for (const std::string &Folder : J.Cuda.IncludeFolders)
    Includes.push_back("-I" + Folder);
  Command Architectures;
  for (const GpuTarget &Target : J.Targets)
    Architectures.push_back("-arch compute_" + Target.Name);
  Command Libraries = {"-L" + joinPath(J.Cuda.LibraryFolder, "stubs"),
                       "-L" + J.Cuda.LibraryFolder};
  if (J.Args.ForCpu)
    Libraries.emplace_back("-lcucheck_cpu");
  add(Libraries, defaultCudart(J));

  errs() << "#$ TOP=" << sys::path::parent_path(J.Cuda.ToolFolder) << '\n'
         << "#$ NVVMIR_LIBRARY_DIR=" << J.Cuda.Root << "/nvvm/libdevice\n"
         << "#$ INCLUDES=" << quotedWords(Includes) << '\n'
         << "#$ ARCHITECTURES=" << join(Architectures, " ") << '\n'
         << "#$ LIBRARIES=" << quotedWords(Libraries) << '\n';
  // CMake links CUDA targets with the program that is given LIBRARIES.
  errs() << "#$"
         << quotedWords({joinPath(installationPrefix(), "bin/cucheck++")})
         << quotedWords(Libraries) << '\n';
}

/// CMake copies each -l of the linker's command to the targets that the C++
/// compiler links, and gives them a run-time path only if the name is a full
/// path. The linker takes no such -l, but it ignores a folder that is missing.
static void showLibraryPaths(Job &J) {
  Command Names = {"libcucheck_rt.so"};
  if (J.Args.ForCpu)
    Names.emplace_back("libcucheck_cpu.so");
  for (const std::string &Name : Names)
    J.Args.List.push_back({Kind::Option,
                           {"-Xlinker", "-rpath-link", "-Xlinker",
                            "-l" + joinPath(J.Cucheck.LibraryFolder, Name)}});
}

void describeLink(Job &J) {
  showNvccSettings(J);
  showLibraryPaths(J);
}

} // namespace cucheck::driver
