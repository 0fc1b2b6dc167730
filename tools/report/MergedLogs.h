// Reads the JSON Lines logs of many processes, and joins their reports.

#ifndef CUCHECK_TOOLS_REPORT_MERGEDLOGS_H
#define CUCHECK_TOOLS_REPORT_MERGEDLOGS_H

#include "report/Report.h"

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>

namespace cucheck {

class MergedLogs {
public:
  /// A line that cannot be read is skipped, and added to Problems.
  void read(const std::filesystem::path &File);

  /// One finding for each kind and place, as the first process reported it.
  Summary summarize() const;
  size_t numProcesses() const { return Processes.size(); }

  std::vector<std::string> Problems;

private:
  /// File, line, column, kind and severity.
  using Site = std::tuple<std::string, unsigned, unsigned, Kind, Severity>;

  struct Process {
    /// As in "process 4711 on node2".
    std::string Name;
    std::optional<unsigned> Rank;
    /// How often each of its reports happened.
    std::map<Site, uint64_t> Counts;
    uint64_t Suppressed = 0;
    bool HasFinished = false;
  };

  static Site siteOf(const nlohmann::json &Entry);
  void readLine(const nlohmann::json &Line, const std::string &File);
  void addReport(const nlohmann::json &Line, Process &From);
  void addSummary(const nlohmann::json &Line, Process &From);
  Finding merge(const Site &Where, const Report &First) const;

  /// By file and the process's description: process ids repeat.
  std::map<std::pair<std::string, std::string>, Process> Processes;
  /// In the order of their first reports, so a cause stays ahead of its effect.
  std::vector<std::pair<Site, Report>> Reports;
  std::set<Site> Reported;
  std::set<std::string> Notices;
};

} // namespace cucheck

#endif
