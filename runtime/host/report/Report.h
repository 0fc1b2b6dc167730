// What a check has found. Checks build a Report and hand it to the sink; they
// never print.

#ifndef CUCHECK_HOST_REPORT_REPORT_H
#define CUCHECK_HOST_REPORT_REPORT_H

#include "report/Place.h"
#include "support/Text.h"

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

} // namespace cucheck

#endif
