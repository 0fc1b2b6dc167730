#include "Installation.h"
#include "Config.h"
#include "Process.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cucheck::driver {

[[noreturn]] static void failOverClang(const Twine &Cause) {
  fail(Cause, Twine("install clang-") + config::ClangMajor +
                  ", or set CUCHECK_CLANG to its clang++");
}

static std::optional<std::string> findProgram(StringRef Name) {
  ErrorOr<std::string> Path = sys::findProgramByName(Name);
  if (!Path || !sys::fs::can_execute(*Path))
    return std::nullopt;
  return *Path;
}

/// Recognises the right clang by the folder of its built-in headers, which is
/// much faster than starting it. Several versions can share one prefix, so the
/// folder counts only if it stands alone.
static bool hasMatchingResourceFolder(StringRef Clang) {
  std::string Versions = joinPath(realFolderOf(Clang), "../lib/clang");
  std::string Wanted = joinPath(Versions, config::ClangMajor);
  std::error_code EC;
  for (sys::fs::directory_iterator Entry(Versions, EC), End;
       !EC && Entry != End; Entry.increment(EC))
    if (!StringRef(Entry->path()).starts_with(Wanted))
      return false;
  return sys::fs::is_directory(Wanted);
}

static std::string checkVersion(const std::string &Clang) {
  if (hasMatchingResourceFolder(Clang))
    return Clang;
  std::string Banner = outputOf({Clang, "--version"}).value_or("");
  StringRef Version =
      getToken(StringRef(Banner).split("clang version ").second).first;
  if (Version.empty())
    failOverClang("'" + Clang + "' is not a working clang");
  if (Version.split('.').first != config::ClangMajor)
    failOverClang("'" + Clang + "' is clang " + Version +
                  ", but the plugin loads only into clang " +
                  config::ClangMajor);
  return Clang;
}

StringRef installationPrefix() {
  static std::string Bin = realFolderOf(sys::fs::getMainExecutable(
      "cucheck++", reinterpret_cast<void *>(&installationPrefix)));
  return sys::path::parent_path(Bin);
}

std::string findClang() {
  if (std::string Chosen = environment("CUCHECK_CLANG"); !Chosen.empty()) {
    if (std::optional<std::string> Path = findProgram(Chosen))
      return checkVersion(*Path);
    failOverClang("CUCHECK_CLANG is '" + Chosen + "', which is not a program");
  }
  const std::string Names[] = {
      joinPath(installationPrefix(), "llvm/bin/clang++"), config::ClangPath,
      std::string("clang++-") + config::ClangMajor, "clang++"};
  for (const std::string &Name : Names)
    if (std::optional<std::string> Path = findProgram(Name))
      return checkVersion(*Path);
  failOverClang("cannot find clang");
}

Installation findInstallation() {
  StringRef Prefix = installationPrefix();
  Installation Found;
  Found.LibraryFolder = joinPath(Prefix, "lib");
  Found.Plugin = joinPath(Found.LibraryFolder, "cucheck.so");
  Found.IncludeFolder = joinPath(Prefix, "include");
  Found.FallbackFolder = joinPath(Prefix, "include/cucheck/fallback");
  Found.Prelude = joinPath(Prefix, "include/cucheck/prelude.h");
  for (const std::string &File :
       {Found.Plugin, joinPath(Found.LibraryFolder, "libcucheck_rt.so"),
        Found.Prelude})
    if (!sys::fs::exists(File))
      fail("'" + File + "' is missing",
           "keep cucheck's bin, lib and include folders side by side");
  return Found;
}

} // namespace cucheck::driver
