#include "MergedLogs.h"

#include "report/Render.h"
#include "support/Text.h"

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

using Json = nlohmann::json;

namespace cucheck {

static Location locationOf(const Json &Entry) {
  const Json &File = Entry.at("file");
  if (File.is_null())
    return {};
  return {File, Entry.at("line"), Entry.at("column")};
}

MergedLogs::Site MergedLogs::siteOf(const Json &Entry) {
  std::string Tag = Entry.at("kind");
  std::optional<Kind> What = kindWithTag(Tag);
  if (!What)
    throw std::runtime_error(cat("the kind ", inQuotes(Tag),
                                 " is unknown; use the cucheck that wrote it"));
  Location Where = locationOf(Entry);
  return {Where.File, Where.Line, Where.Column, *What,
          Entry.at("severity") == nameOf(Severity::Warning) ? Severity::Warning
                                                            : Severity::Error};
}

void MergedLogs::addReport(const Json &Line, Process &From) {
  Site Where = siteOf(Line);
  Report R(std::get<Kind>(Where), {locationOf(Line)}, Line.at("message"));
  R.Level = std::get<Severity>(Where);
  R.Details = Line.at("details");
  R.Hints = Line.at("hints");
  for (const Json &Each : Line.at("notes"))
    R.note(locationOf(Each), Each.at("message"));
  From.Counts.emplace(Where, 1);
  if (Reported.insert(Where).second)
    Reports.emplace_back(Where, std::move(R));
}

void MergedLogs::addSummary(const Json &Line, Process &From) {
  From.HasFinished = true;
  From.Suppressed = Line.at("suppressed");
  for (const Json &Each : Line.at("notices"))
    Notices.insert(Each.get<std::string>());
  // A forked child's summary also lists what its parent had reported.
  for (const Json &Each : Line.at("sites"))
    if (auto Own = From.Counts.find(siteOf(Each)); Own != From.Counts.end())
      Own->second = Each.at("count");
}

void MergedLogs::readLine(const Json &Line, const std::string &File) {
  if (Line.at("version") != JsonVersion)
    throw std::runtime_error(cat("the format has version ",
                                 Line.at("version").dump(),
                                 "; use the cucheck that wrote it"));
  const Json &Who = Line.at("process");
  Process New;
  New.Name = cat("process ", Who.at("pid").get<int>(), " on ",
                 Who.at("host").get<std::string>());
  if (Who.contains("rank"))
    New.Rank = Who.at("rank");
  Process &From = Processes.try_emplace({File, Who.dump()}, New).first->second;
  if (Line.at("type") == "report")
    addReport(Line, From);
  else if (Line.at("type") == "summary")
    addSummary(Line, From);
}

void MergedLogs::read(const std::filesystem::path &File) {
  std::ifstream Lines(File);
  if (!Lines)
    return Problems.push_back(cat(File.string(), ": ", std::strerror(errno)));
  // One message is enough for a file that is not a log at all.
  std::string FirstProblem;
  uint64_t Number = 0, NumRead = 0, NumBad = 0;
  for (std::string Text; std::getline(Lines, Text);) {
    ++Number;
    if (Text.find_first_not_of(" \t\r") == Text.npos)
      continue;
    std::string Problem;
    try {
      readLine(Json::parse(Text), File);
      ++NumRead;
      continue;
    } catch (const Json::parse_error &) {
      Problem = "this line is cut short, or is not JSON in UTF-8";
    } catch (const Json::exception &) {
      Problem = "this line is not from a log of cucheck's";
    } catch (const std::runtime_error &Known) {
      Problem = Known.what();
    }
    if (!NumBad++)
      FirstProblem = cat(File.string(), ":", Number, ": ", Problem);
  }
  if (NumBad)
    Problems.push_back(
        cat(FirstProblem, " (", countOf(NumBad, "line"), " left out)"));
  else if (!NumRead)
    Problems.push_back(cat(File.string(), ": the log is empty"));
}

/// "0-2, 5"
static std::string listRuns(const std::set<unsigned> &Numbers) {
  std::string Text;
  for (unsigned Number : Numbers)
    if (!Numbers.contains(Number - 1))
      Text += cat(Text.empty() ? "" : ", ", Number);
    else if (!Numbers.contains(Number + 1))
      Text += cat("-", Number);
  return Text;
}

Finding MergedLogs::merge(const Site &Where, const Report &First) const {
  Finding Merged{First};
  size_t NumAffected = 0;
  std::set<unsigned> Ranks;
  for (const auto &[Key, Each] : Processes)
    if (auto Own = Each.Counts.find(Where); Own != Each.Counts.end()) {
      ++NumAffected;
      Merged.Count += Own->second;
      if (Each.Rank)
        Ranks.insert(*Each.Rank);
    }
  std::string Text = cat("happened ", countOf(Merged.Count, "time"));
  if (Processes.size() > 1)
    Text += cat(", in ", NumAffected, " of ", Processes.size(), " processes");
  if (!Ranks.empty())
    Text += cat(" (", nounFor(Ranks.size(), "rank"), " ", listRuns(Ranks), ")");
  Merged.First.detail(Text);
  return Merged;
}

Summary MergedLogs::summarize() const {
  Summary All;
  All.IsMerged = true;
  for (const auto &[Where, First] : Reports)
    All.Findings.push_back(merge(Where, First));
  All.Notices.assign(Notices.begin(), Notices.end());
  for (const auto &[Key, Each] : Processes) {
    // The logs do not say which places were suppressed, so repeats are unknown.
    All.Suppressed = std::max(All.Suppressed, Each.Suppressed);
    if (!Each.HasFinished)
      All.Notices.push_back(cat(Each.Name, " did not finish, so ", Key.first,
                                " may lack reports"));
  }
  return All;
}

} // namespace cucheck
