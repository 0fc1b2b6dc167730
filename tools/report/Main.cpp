// usage: cucheck-report text|sarif PATH...
//
// `cucheck report` runs this, once it has read its own command line.

#include "MergedLogs.h"

#include "report/Render.h"
#include "support/Text.h"

#include <iostream>

using namespace cucheck;
namespace fs = std::filesystem;

/// The logs that \p Path names or holds, sorted by name.
static std::set<fs::path> findLogs(const fs::path &Path) {
  if (!fs::is_directory(Path))
    return {Path};
  std::set<fs::path> Found;
  for (const auto &Entry : fs::recursive_directory_iterator(Path))
    if (Entry.path().extension() == ".jsonl" && !Entry.is_directory())
      Found.insert(Entry.path());
  return Found;
}

static MergedLogs readLogs(const std::vector<fs::path> &Paths) {
  MergedLogs Logs;
  std::set<fs::path> Seen;
  for (const fs::path &Path : Paths)
    try {
      std::set<fs::path> Files = findLogs(Path);
      if (Files.empty())
        Logs.Problems.push_back(
            cat(Path.string(),
                ": no .jsonl file is there; run the program "
                "with CUCHECK_OPTIONS=json_path=",
                (Path / "log").string()));
      for (const fs::path &File : Files)
        if (Seen.insert(fs::weakly_canonical(File)).second)
          Logs.read(File);
    } catch (const fs::filesystem_error &Error) {
      Logs.Problems.push_back(cat(Path.string(), ": ", Error.code().message()));
    }
  return Logs;
}

static void printText(const Summary &All, const MergedLogs &Logs) {
  for (const Finding &Each : All.Findings)
    std::cout << render(Each.First);
  for (const std::string &Notice : All.Notices)
    std::cout << "cucheck: " << printable(Notice) << "\n";
  if (!All.Findings.empty())
    std::cout << render(All);
  else if (size_t Count = Logs.numProcesses())
    std::cout << "cucheck: no reports from " << Count
              << (Count == 1 ? " process\n" : " processes\n");
}

int main(int Argc, const char **Argv) {
  constexpr int ErrorStatus = 86;
  if (Argc < 3)
    return std::cerr << "usage: cucheck-report text|sarif PATH...\n", 2;
  MergedLogs Logs = readLogs({Argv + 2, Argv + Argc});
  Summary All = Logs.summarize();
  if (Argv[1] == std::string_view("sarif"))
    std::cout << toSarif(All);
  else
    printText(All, Logs);
  if (!std::cout.flush())
    Logs.Problems.emplace_back("the output could not be written");
  for (const std::string &Problem : Logs.Problems)
    std::cerr << "cucheck: error: " << printable(Problem) << "\n";
  return All.count(Severity::Error) ? ErrorStatus : !Logs.Problems.empty();
}
