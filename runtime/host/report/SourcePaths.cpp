#include "report/SourcePaths.h"
#include "support/Basics.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

namespace cucheck {

namespace {

struct SourcePaths {
  std::set<std::string> FolderLists;
  std::set<std::string> LibraryFolders;
  std::map<std::filesystem::path, std::string> RelativeFiles;
};

} // namespace

void addSourcePaths(const abi::Module &Module) {
  Locked<SourcePaths> All;
  if (All->FolderLists.insert(Module.LibraryFolders).second) {
    std::istringstream Lines(Module.LibraryFolders);
    for (std::string Folder; std::getline(Lines, Folder);)
      All->LibraryFolders.insert(Folder);
  }
  std::istringstream Files(Module.RelativeFiles);
  for (std::string Short, Whole;
       std::getline(Files, Short) && std::getline(Files, Whole);)
    All->RelativeFiles.emplace(std::filesystem::path(Short).lexically_normal(),
                               Whole);
}

bool isLibraryFile(const std::string &Path) {
  Locked<SourcePaths> All;
  return std::any_of(
      All->LibraryFolders.begin(), All->LibraryFolders.end(),
      [&](const std::string &Folder) { return Path.rfind(Folder, 0) == 0; });
}

std::string completePath(const std::string &Path) {
  Locked<SourcePaths> All;
  std::filesystem::path Normal = std::filesystem::path(Path).lexically_normal();
  auto Found = All->RelativeFiles.find(Normal);
  return Found == All->RelativeFiles.end() ? Normal.string() : Found->second;
}

} // namespace cucheck
