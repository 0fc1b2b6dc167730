// Reports for programs to read.

#include "report/Outputs.h"
#include "report/Render.h"
#include "report/Sources.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <map>
#include <unistd.h>

namespace cucheck {

using Json = nlohmann::ordered_json;

/// A byte that is not UTF-8 becomes U+FFFD.
static std::string toText(const Json &Value, int Indent = -1) {
  return Value.dump(Indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

static Json describeProcess() {
  Json Process = {{"program", program_invocation_name},
                  {"pid", getpid()},
                  {"host", hostName()}};
  if (std::optional<unsigned> Rank = processRank())
    Process["rank"] = *Rank;
  return Process;
}

//===-- JSON Lines --------------------------------------------------------===//

static Json beginLine(const char *Type) {
  return {
      {"version", JsonVersion}, {"type", Type}, {"process", describeProcess()}};
}

static void addPosition(Json &To, const Location &Where) {
  To["file"] = Where ? Json(Where.File) : Json();
  To["line"] = Where.Line;
  To["column"] = Where ? columnOf(Where) : 0;
}

static void addSite(Json &To, const Report &R) {
  To["kind"] = tagOf(R.What);
  To["severity"] = nameOf(R.Level);
  addPosition(To, R.Where);
}

std::string toJsonLine(const Report &R) {
  Json Line = beginLine("report");
  addSite(Line, R);
  Line["message"] = R.Message;
  Line["details"] = R.Details;
  Json Notes = Json::array();
  for (const Note &N : R.Notes) {
    Json &Added = Notes.emplace_back();
    addPosition(Added, N.Where);
    Added["message"] = N.Text;
  }
  Line["notes"] = std::move(Notes);
  Line["hints"] = R.Hints;
  return toText(Line);
}

std::string toJsonLine(const Summary &All) {
  Json Line = beginLine("summary");
  Line["errors"] = All.count(Severity::Error);
  Line["warnings"] = All.count(Severity::Warning);
  Line["suppressed"] = All.Suppressed;
  Json Sites = Json::array();
  for (const Finding &Each : All.Findings) {
    Json &Added = Sites.emplace_back();
    addSite(Added, Each.First);
    Added["count"] = Each.Count;
  }
  Line["sites"] = std::move(Sites);
  Line["notices"] = All.Notices;
  return toText(Line);
}

//===-- SARIF -------------------------------------------------------------===//

static std::string encodePath(std::string_view Path) {
  constexpr std::string_view Digits = "0123456789ABCDEF";
  constexpr std::string_view Plain =
      "abcdefghijklmnopqrstuvwxyz"
      "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/-._~";
  std::string Uri;
  for (unsigned char Byte : Path) {
    if (Plain.find(Byte) == Plain.npos)
      Uri += {'%', Digits[Byte / 16], Digits[Byte % 16]};
    else
      Uri += static_cast<char>(Byte);
  }
  return Uri;
}

/// In a message, `{0}` is a placeholder and `[a](b)` is a link.
static Json sarifMessage(std::string_view Text) {
  bool HasLink = Text.find("](") != Text.npos;
  std::string Escaped;
  for (char Byte : Text) {
    if (Byte == '{' || Byte == '}')
      Escaped += Byte;
    else if (HasLink && (Byte == '[' || Byte == ']' || Byte == '\\'))
      Escaped += '\\';
    Escaped += Byte;
  }
  return {{"text", Escaped}};
}

static Json sarifLocation(const Location &Where) {
  std::string Path = shownPath(Where.File);
  bool IsAbsolute = Path.starts_with('/');
  Json File = {{"uri", cat(IsAbsolute ? "file://" : "", encodePath(Path))}};
  if (!IsAbsolute)
    File["uriBaseId"] = "WORKDIR";
  size_t Column = columnOf(Where);
  std::string Before = sourceLine(Where).substr(0, Column - 1);
  Column -= std::ranges::count_if(Before, isContinuation);
  Json Physical = {
      {"artifactLocation", File},
      {"region", {{"startLine", Where.Line}, {"startColumn", Column}}}};
  return {{"physicalLocation", Physical}};
}

static Json sarifResult(const Finding &Found, size_t RuleIndex) {
  const Report &R = Found.First;
  std::string Text = R.Message;
  for (const std::string &Detail : R.Details)
    Text += cat("\n", Detail);
  for (const std::string &Hint : R.Hints)
    Text += cat("\nhint: ", Hint);
  Json Related = Json::array();
  for (const Note &N : R.Notes) {
    Json Added = sarifLocation(N.Where);
    Added["id"] = Related.size();
    Added["message"] = sarifMessage(N.Text);
    Related.push_back(std::move(Added));
  }
  return {{"ruleId", cat("cucheck-", tagOf(R.What))},
          {"ruleIndex", RuleIndex},
          {"level", nameOf(R.Level)},
          {"message", sarifMessage(Text)},
          {"locations",
           R.Where ? Json::array({sarifLocation(R.Where)}) : Json::array()},
          {"relatedLocations", Related},
          {"occurrenceCount", Found.Count}};
}

std::string toSarif(const Summary &All) {
  Json Rules = Json::array();
  Json Results = Json::array();
  std::map<Kind, size_t> RuleIndex;
  for (const Finding &Each : All.Findings) {
    Kind What = Each.First.What;
    if (RuleIndex.try_emplace(What, Rules.size()).second)
      Rules.push_back(
          {{"id", cat("cucheck-", tagOf(What))},
           {"defaultConfiguration", {{"level", nameOf(severityOf(What))}}}});
    Results.push_back(sarifResult(Each, RuleIndex[What]));
  }
  Json Notices = Json::array();
  for (const std::string &Notice : All.Notices)
    Notices.push_back({{"level", "note"}, {"message", sarifMessage(Notice)}});
  Json Invocation = {{"executionSuccessful", true},
                     {"toolExecutionNotifications", Notices}};
  if (!All.IsMerged)
    Invocation["properties"] = describeProcess();

  Json Run;
  Run["tool"]["driver"] = {
      {"name", "cucheck"}, {"version", CUCHECK_VERSION}, {"rules", Rules}};
  Run["invocations"].push_back(Invocation);
  std::error_code Error;
  if (auto Folder = std::filesystem::current_path(Error); !Error)
    Run["originalUriBaseIds"]["WORKDIR"]["uri"] =
        "file://" + encodePath((Folder / "").string());
  Run["columnKind"] = "unicodeCodePoints";
  Run["results"] = std::move(Results);
  return toText({{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/"
                             "errata01/os/schemas/sarif-schema-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Json::array({Run})}},
                2);
}

} // namespace cucheck
