#include "report/Sources.h"
#include "support/Basics.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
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
  return std::ranges::any_of(
      All->LibraryFolders,
      [&](const std::string &Folder) { return Path.starts_with(Folder); });
}

std::string completePath(const std::string &Path) {
  Locked<SourcePaths> All;
  std::filesystem::path Normal = std::filesystem::path(Path).lexically_normal();
  auto Found = All->RelativeFiles.find(Normal);
  return Found == All->RelativeFiles.end() ? Normal.string() : Found->second;
}

std::string sourceLine(const Location &Where) {
  std::error_code Error;
  if (!std::filesystem::is_regular_file(Where.File, Error))
    return "";
  std::ifstream File(Where.File);
  std::string Line;
  for (unsigned Number = 0; Number < Where.Line; ++Number)
    if (!std::getline(File, Line))
      return "";
  if (!Line.empty() && Line.back() == '\r')
    Line.pop_back();
  return Line;
}

size_t columnOf(const Location &Where) {
  if (Where.Column)
    return Where.Column;
  size_t Indent = sourceLine(Where).find_first_not_of(" \t");
  return Indent == std::string::npos ? 1 : Indent + 1;
}

std::string shownPath(const std::string &File) {
  std::error_code Error;
  std::string Folder = std::filesystem::current_path(Error).string() + "/";
  bool IsBelow = !Error && File.starts_with(Folder);
  return File.substr(IsBelow ? Folder.size() : 0);
}

} // namespace cucheck
