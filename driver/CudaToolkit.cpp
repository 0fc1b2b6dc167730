#include "CudaToolkit.h"
#include "Config.h"
#include "Installation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cucheck::driver {

bool CudaToolkit::hasDeviceRuntime() const {
  return sys::fs::exists(joinPath(LibraryFolder, "libcudadevrt.a"));
}

static std::vector<std::string> findCudart(const std::string &Folder) {
  if (sys::fs::exists(joinPath(Folder, "libcudart.so")))
    return {"-lcudart"};
  std::error_code EC;
  for (sys::fs::directory_iterator Entry(Folder, EC), End; !EC && Entry != End;
       Entry.increment(EC)) {
    StringRef Name = sys::path::filename(Entry->path());
    if (Name.starts_with("libcudart.so."))
      return {"-l:" + Name.str()};
  }
  if (sys::fs::exists(joinPath(Folder, "libcudart_static.a")))
    return {"-lcudart_static", "-ldl", "-lrt", "-lpthread"};
  return {};
}

/// The first of \p Folders that holds \p Name, or else the last.
static std::string firstWith(StringRef Name, ArrayRef<std::string> Folders) {
  for (const std::string &Folder : Folders)
    if (sys::fs::exists(joinPath(Folder, Name)))
      return Folder;
  return Folders.back();
}

/// conda keeps headers and libraries in PREFIX/targets/TARGET, but the tools in
/// PREFIX/bin. Either folder may be named.
static std::optional<CudaToolkit> inspect(StringRef Folder) {
  SmallString<128> Absolute(Folder);
  if (sys::fs::make_absolute(Absolute))
    return std::nullopt;
  sys::path::remove_dots(Absolute);

  StringRef Header = "include/cuda_runtime.h";
  std::string Target = firstWith(
      Header, {std::string(Absolute), joinPath(Absolute, config::CudaTarget)});
  if (!sys::fs::exists(joinPath(Target, Header)))
    return std::nullopt;
  StringRef Prefix = Target;
  Prefix.consume_back(std::string("/") + config::CudaTarget);

  CudaToolkit Toolkit;
  Toolkit.Root = firstWith("nvvm/libdevice", {Target, Prefix.str()});
  Toolkit.ToolFolder =
      firstWith("ptxas", {joinPath(Target, "bin"), joinPath(Prefix, "bin")});
  for (const char *Name : {"include", "include/cccl"})
    if (std::string Path = joinPath(Target, Name); sys::fs::is_directory(Path))
      Toolkit.IncludeFolders.push_back(Path);
  for (const char *Name : {"lib64", "lib"}) {
    Toolkit.LibraryFolder = joinPath(Target, Name);
    Toolkit.Cudart = findCudart(Toolkit.LibraryFolder);
    if (!Toolkit.Cudart.empty())
      break;
  }
  return Toolkit;
}

std::optional<CudaToolkit> findCudaToolkit(StringRef Requested, bool Needed) {
  const std::pair<StringRef, std::string> Named[] = {
      {"--cuda-path", Requested.str()},
      {"CUDA_PATH", environment("CUDA_PATH")},
      {"CUDA_HOME", environment("CUDA_HOME")}};
  for (const auto &[Source, Folder] : Named) {
    if (Folder.empty())
      continue;
    if (std::optional<CudaToolkit> Toolkit = inspect(Folder);
        Toolkit || !Needed)
      return Toolkit;
    fail(Source + " is '" + Folder + "', which holds no CUDA Toolkit",
         "name the folder that has include/cuda_runtime.h");
  }

  std::vector<std::string> Usual = {config::CudaRoot};
  if (ErrorOr<std::string> Nvcc = sys::findProgramByName("nvcc"))
    Usual.push_back(sys::path::parent_path(realFolderOf(*Nvcc)).str());
  Usual.emplace_back("/usr/local/cuda");
  // A wheel's prefix is site-packages/cucheck/prefix.
  StringRef Packages =
      sys::path::parent_path(sys::path::parent_path(installationPrefix()));
  Usual.push_back(joinPath(Packages, "nvidia/cu13"));
  for (const std::string &Folder : Usual)
    if (std::optional<CudaToolkit> Toolkit = inspect(Folder))
      return Toolkit;
  if (!Needed)
    return std::nullopt;
  fail("cannot find the CUDA Toolkit",
       "install it, or name its folder with --cuda-path or CUDA_PATH");
}

} // namespace cucheck::driver
