#include "report/Outputs.h"

#include "report/Json.h"
#include "support/Options.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <unistd.h>

namespace cucheck {

/// The program's std::cout and std::clog, and its std::ostream::flush.
static std::atomic<void *> ProgramCout, ProgramClog, ProgramFlush;

void findProgramStreams() {
  if (ProgramFlush)
    return;
  ProgramCout = dlsym(RTLD_DEFAULT, "_ZSt4cout");
  ProgramClog = dlsym(RTLD_DEFAULT, "_ZSt4clog");
  ProgramFlush = dlsym(RTLD_DEFAULT, "_ZNSo5flushEv");
  dlerror();
}

void flushProgramOutput() {
  auto *Flush = reinterpret_cast<void (*)(void *)>(ProgramFlush.load());
  for (void *Stream : {ProgramCout.load(), ProgramClog.load()})
    // Until a stream is constructed, it is all zeros.
    if (Flush && Stream && *static_cast<void **>(Stream))
      Flush(Stream);
  std::fflush(stdout);
}

static std::string logPath() {
  const std::string &Path = options().LogPath;
  return Path == "stderr" || Path == "stdout" ? "" : Path;
}

static std::FILE *standardStream() {
  return options().LogPath == "stdout" ? stdout : stderr;
}

static std::string_view environment(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value ? Value : "";
}

Outputs::Outputs()
    : Log("log_path", logPath(), ""),
      JsonLines("json_path", options().JsonPath, ".jsonl"),
      Sarif("sarif_path", options().SarifPath, ".sarif") {}

Style Outputs::style() const {
  bool IsColored = options().Color == "always";
  if (options().Color == "auto")
    IsColored = !Log.isWanted() && isatty(fileno(standardStream())) &&
                environment("NO_COLOR").empty() &&
                environment("TERM") != "dumb";
  return IsColored ? Style::Colored : Style::Plain;
}

void Outputs::print(const std::string &Text) {
  flushProgramOutput();
  if (Log.isWanted() && Log.append(Text))
    return;
  std::fwrite(Text.data(), 1, Text.size(), standardStream());
  std::fflush(standardStream());
}

void Outputs::addNewest(const Summary &All) {
  const Report &R = All.Findings.back().First;
  print(render(R, style()));
  if (JsonLines.isWanted())
    JsonLines.append(toJsonLine(R));
  // The program may crash before it ends. A long log is rewritten less often.
  if (Sarif.isWanted() && All.Findings.size() > InSarif + InSarif / 32) {
    Sarif.replace(toSarif(All));
    InSarif = All.Findings.size();
  }
}

void Outputs::finish(const Summary &All) {
  if (JsonLines.isWanted())
    JsonLines.append(toJsonLine(All));
  if (Sarif.isWanted())
    Sarif.replace(toSarif(All));
}

} // namespace cucheck
