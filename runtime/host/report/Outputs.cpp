#include "report/Outputs.h"

#include "support/Options.h"

#include <atomic>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <unistd.h>
#include <utility>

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

std::optional<unsigned> processRank() {
  for (const char *Variable : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                               "RANK", "SLURM_PROCID"}) {
    const char *Text = std::getenv(Variable);
    unsigned Rank = 0;
    if (Text &&
        std::from_chars(Text, Text + std::strlen(Text), Rank).ec == std::errc())
      return Rank;
  }
  return std::nullopt;
}

std::string hostName() {
  char Name[HOST_NAME_MAX + 1] = {};
  gethostname(Name, HOST_NAME_MAX);
  return Name;
}

static std::string expand(const std::string &Path) {
  std::string Result;
  for (size_t I = 0; I < Path.size(); ++I) {
    char Letter = Path[I] == '%' ? Path[I + 1] : '\0';
    if (Letter != 'r' && Letter != 'h') {
      Result += Path[I];
      continue;
    }
    Result += Letter == 'r' ? cat(processRank().value_or(0)) : hostName();
    ++I;
  }
  return Result;
}

LogFile::LogFile(const char *Option, const std::string &Path,
                 const char *Extension)
    : Option(Option), Extension(Extension), Stem(expand(Path)) {
  // The program may change its working folder.
  std::error_code Error;
  if (auto Absolute = std::filesystem::absolute(Stem, Error); !Error)
    Stem = Absolute;
}

static bool writeFile(const std::string &Name, const char *Mode,
                      const std::string &Text) {
  std::FILE *File = std::fopen(Name.c_str(), Mode);
  if (!File)
    return false;
  bool IsWhole = std::fwrite(Text.data(), 1, Text.size(), File) == Text.size();
  return std::fclose(File) == 0 && IsWhole;
}

/// Process ids repeat, across hosts and containers and over time.
bool LogFile::claim() {
  for (unsigned Try = 1; Owner != getpid(); ++Try) {
    Name = cat(Stem, ".", getpid(), Try > 1 ? cat("-", Try) : "", Extension);
    if (writeFile(Name, "wxe", ""))
      Owner = getpid();
    else if (errno != EEXIST)
      return false;
  }
  return true;
}

bool LogFile::fail() {
  const char *Reason = std::strerror(errno);
  if (!std::exchange(HasComplained, true))
    std::fprintf(stderr, "cucheck: cannot write to %s %s: %s\n", Option,
                 printable(Name).c_str(), Reason);
  return false;
}

bool LogFile::append(const std::string &Text) {
  return (claim() && writeFile(Name, "ae", Text)) || fail();
}

bool LogFile::replace(const std::string &Text) {
  if (!claim())
    return fail();
  std::string Draft = Name + ".tmp";
  if (writeFile(Draft, "we", Text) &&
      std::rename(Draft.c_str(), Name.c_str()) == 0)
    return true;
  fail();
  std::remove(Draft.c_str());
  return false;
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
