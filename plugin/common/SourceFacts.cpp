#include "common/SourceFacts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cucheck {

bool SourceFacts::addLibraryFolder(StringRef Path, Library Which) {
  std::string Folder = normalizePath(Path) + "/";
  bool IsNew = !Path.empty() && !isLibraryFile(Folder);
  if (IsNew)
    LibraryFolders.push_back(Folder);
  if (Which != Library::Other)
    NamedLibraries.emplace_back(Folder, Which);
  return IsNew;
}

Library SourceFacts::libraryOf(StringRef Path) const {
  auto Holds = [&](StringRef Folder) { return Path.starts_with(Folder); };
  for (const auto &[Folder, Which] : NamedLibraries)
    if (Holds(Folder))
      return Which;
  return any_of(LibraryFolders, Holds) ? Library::Other : Library::None;
}

std::string normalizePath(StringRef Path, StringRef Folder) {
  SmallString<256> Result;
  if (sys::path::is_relative(Path))
    Result = Folder;
  sys::path::append(Result, Path);
  // Without a working directory the path stays relative, which still names it.
  [[maybe_unused]] std::error_code Ignored = sys::fs::make_absolute(Result);
  sys::path::remove_dots(Result, /*remove_dot_dot=*/true);
  return Result.str().str();
}

} // namespace cucheck
