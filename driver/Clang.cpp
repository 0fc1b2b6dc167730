#include "Clang.h"
#include "Config.h"
#include "Process.h"
#include "Support.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cucheck::driver {

static Error clangProblem(const Twine &Cause) {
  return problem(Cause, Twine("install clang-") + config::ClangMajor +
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

static Expected<std::string> checkVersion(const std::string &Clang) {
  if (hasMatchingResourceFolder(Clang))
    return Clang;
  std::string Banner = outputOf({Clang, "--version"}).value_or("");
  StringRef Version =
      getToken(StringRef(Banner).split("clang version ").second).first;
  if (Version.empty())
    return clangProblem("'" + Clang + "' is not a working clang");
  if (Version.split('.').first != config::ClangMajor)
    return clangProblem("'" + Clang + "' is clang " + Version +
                        ", but the plugin loads only into clang " +
                        config::ClangMajor);
  return Clang;
}

Expected<std::string> findClang() {
  if (std::string Chosen = environment("CUCHECK_CLANG"); !Chosen.empty()) {
    if (std::optional<std::string> Path = findProgram(Chosen))
      return checkVersion(*Path);
    return clangProblem("CUCHECK_CLANG is '" + Chosen +
                        "', which is not a program");
  }
  const std::string Names[] = {config::ClangPath,
                               std::string("clang++-") + config::ClangMajor,
                               "clang++"};
  for (const std::string &Name : Names)
    if (std::optional<std::string> Path = findProgram(Name))
      return checkVersion(*Path);
  return clangProblem("cannot find clang");
}

std::vector<std::string> localArchitectures(StringRef Clang) {
  std::string Lines =
      outputOf({joinPath(realFolderOf(Clang), "nvptx-arch")}).value_or("");
  std::vector<std::string> Found;
  for (StringRef Line : split(Lines, '\n'))
    if (Line.starts_with("sm_") && !is_contained(Found, Line))
      Found.push_back(Line.str());
  return Found;
}

std::string gccOpenMPHeader() {
  std::string Newest;
  std::error_code EC;
  // The folders are TARGET/VERSION.
  for (sys::fs::recursive_directory_iterator Entry("/usr/lib/gcc", EC), End;
       !EC && Entry != End; Entry.increment(EC)) {
    if (Entry.level() == 0)
      continue;
    Entry.no_push();
    std::string Header = joinPath(Entry->path(), "include/omp.h");
    if (sys::fs::exists(Header) &&
        StringRef(Header).compare_numeric(Newest) > 0)
      Newest = Header;
  }
  return Newest;
}

} // namespace cucheck::driver
