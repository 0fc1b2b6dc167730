#include "report/Report.h"

namespace cucheck {
namespace {

struct KindRow {
  const char *Tag;
  Severity Level;
};

constexpr KindRow KindRows[] = {
#define CUCHECK_KIND(Enumerator, Tag, Level) {Tag, Severity::Level},
#include "cucheck/abi/Kinds.def"
};

constexpr size_t MaxHeadlineCallers = 8;
constexpr size_t MaxNoteCallers = 3;

} // namespace

const char *nameOf(Severity Level) {
  return Level == Severity::Error ? "error" : "warning";
}

const char *tagOf(Kind What) { return KindRows[static_cast<int>(What)].Tag; }

std::optional<Kind> kindWithTag(std::string_view Tag) {
  for (Kind Each : AllKinds)
    if (Tag == tagOf(Each))
      return Each;
  return std::nullopt;
}

Severity severityOf(Kind What) {
  return KindRows[static_cast<int>(What)].Level;
}

Report::Report(Kind What, const std::vector<Location> &Lines,
               std::string Message)
    : What(What), Level(severityOf(What)), Message(std::move(Message)),
      Stack(Lines) {
  if (!Lines.empty())
    Where = Lines.front();
  noteCallers(Lines, MaxHeadlineCallers);
}

void Report::noteCallers(const std::vector<Location> &Lines, size_t Limit) {
  for (size_t I = 1; I < Lines.size() && I <= Limit; ++I)
    note(Lines[I], "called from here");
}

Report &Report::detail(std::string Text) {
  Details.push_back(std::move(Text));
  return *this;
}

Report &Report::note(const Place &At, std::string Text) {
  std::vector<Location> Lines = At.resolve();
  if (!Lines.empty())
    note(Lines.front(), std::move(Text));
  // A script's outer lines tend to be the same in every note.
  auto IsNoted = [&](const Location &Caller) {
    return std::ranges::any_of(Notes, [&](const Note &Each) {
      return Each.Where.Line == Caller.Line && Each.Where.File == Caller.File;
    });
  };
  for (size_t Left = At.Script ? At.Script->Lines.size() : 0;
       Left > 1 && IsNoted(Lines.back()); --Left)
    Lines.pop_back();
  noteCallers(Lines, MaxNoteCallers);
  return *this;
}

Report &Report::note(Location At, std::string Text) {
  if (At)
    Notes.push_back({std::move(At), std::move(Text)});
  return *this;
}

Report &Report::hint(std::string Text) {
  if (!Text.empty())
    Hints.push_back(std::move(Text));
  return *this;
}

} // namespace cucheck
