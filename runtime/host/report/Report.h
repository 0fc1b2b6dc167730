// What a check has found. Checks build a Report and hand it to the sink; they
// never print.

#ifndef CUCHECK_HOST_REPORT_REPORT_H
#define CUCHECK_HOST_REPORT_REPORT_H

#include "report/Place.h"
#include "support/Text.h"

#include <algorithm>
#include <deque>
#include <optional>

namespace cucheck {

enum class Severity { Warning, Error };

enum class Kind {
#define CUCHECK_KIND(Enumerator, Tag, Level) Enumerator,
#include "cucheck/abi/Kinds.def"
};

constexpr Kind AllKinds[] = {
#define CUCHECK_KIND(Enumerator, Tag, Level) Kind::Enumerator,
#include "cucheck/abi/Kinds.def"
};

const char *nameOf(Severity Level);
const char *tagOf(Kind What);
std::optional<Kind> kindWithTag(std::string_view Tag);
Severity severityOf(Kind What);

struct Note {
  Location Where;
  std::string Text;
  /// Its line of source is printed under it.
  bool ShowsSource = false;
};

struct Report {
  Kind What;
  /// That of the kind, unless it is changed.
  Severity Level;
  Location Where;
  std::string Message;
  /// Lines under the source excerpt.
  std::vector<std::string> Details;
  std::vector<Note> Notes;
  std::vector<std::string> Hints;
  /// The code that was running, for suppressions to match.
  std::vector<Location> Stack;
  /// The program cannot go on, so no suppression applies.
  bool IsFatal = false;

  /// The headline goes on the first of \p Lines; the others are its callers.
  Report(Kind What, const std::vector<Location> &Lines, std::string Message);
  Report(Kind What, const Place &At, std::string Message)
      : Report(What, At.resolve(), std::move(Message)) {}

  Report &detail(std::string Text);
  /// Does nothing if \p At is empty.
  Report &note(const Place &At, std::string Text);
  Report &note(Location At, std::string Text);
  /// Does nothing if \p Text is empty.
  Report &hint(std::string Text);

private:
  void noteCallers(const std::vector<Location> &Lines, size_t Limit);
};

/// The first report of one kind at one site.
struct Finding {
  Report First;
  uint64_t Count = 0;
};

/// All that a process has reported so far.
struct Summary {
  /// In the order of their reports.
  std::deque<Finding> Findings;
  /// How many sites were left out by a suppression.
  uint64_t Suppressed = 0;
  /// What cucheck has said about itself.
  std::vector<std::string> Notices;
  /// It was read from logs, and so does not describe this process.
  bool IsMerged = false;

  uint64_t count(Severity Level) const {
    return std::ranges::count_if(Findings, [&](const Finding &Each) {
      return Each.First.Level == Level;
    });
  }
};

} // namespace cucheck

#endif
