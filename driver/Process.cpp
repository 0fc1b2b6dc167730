#include "Process.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"
#include <csignal>
#include <unistd.h>

using namespace llvm;

namespace cucheck::driver {

void add(Command &Cmd, ArrayRef<std::string> Words) {
  append_range(Cmd, Words);
}

SmallVector<const char *> pointersTo(const Command &Words) {
  return to_vector(
      map_range(Words, [](const std::string &Word) { return Word.c_str(); }));
}

/// Only this folder's name is random: ptxas -g writes the names of its files
/// into its output.
static SmallString<128> TemporaryFolder;

static void removeTemporaryFiles() {
  sys::RunInterruptHandlers();
  rmdir(TemporaryFolder.c_str());
}

static std::error_code createTemporaryFolder() {
  // LLVM's handler deletes only files, and then calls the one that it replaced.
  for (int Signal : {SIGHUP, SIGINT, SIGTERM})
    if (std::signal(Signal, SIG_IGN) != SIG_IGN)
      std::signal(Signal, [](int Caught) {
        rmdir(TemporaryFolder.c_str());
        std::signal(Caught, SIG_DFL);
        std::raise(Caught);
      });
  std::atexit(removeTemporaryFiles);
  return sys::fs::createUniqueDirectory("cucheck", TemporaryFolder);
}

std::string temporaryFile(StringRef Stem, StringRef Extension) {
  static std::error_code EC = createTemporaryFolder();
  static unsigned Count = 0;
  // fatbinary gives quotes and commas in a path meanings of their own.
  std::string Plain = Stem.str();
  std::ranges::replace_if(
      Plain, [](char C) { return !isAlnum(C) && C != '.' && C != '-'; }, '_');
  std::string Path =
      joinPath(TemporaryFolder, Plain + "-" + Twine(Count++) + "." + Extension);
  if (EC || (EC = sys::writeFileWithEncoding(Path, "")))
    fail("cannot create a temporary file: " + EC.message(),
         "set TMPDIR to a folder that you can write to");
  sys::RemoveFileOnSignal(Path);
  return Path;
}

static std::string commandLine(ArrayRef<std::string> Words, bool Quote) {
  std::string Line;
  raw_string_ostream OS(Line);
  for (const std::string &Word : Words)
    sys::printArg(OS << ' ', Word, Quote);
  return Line + "\n";
}

/// Ends this process if \p Cmd fails. Returns false if it has crashed instead,
/// and \p MayCrash.
static bool execute(const Command &Cmd, StringRef Note = "",
                    bool MayCrash = false) {
  ErrorOr<std::string> Program = sys::findProgramByName(Cmd.front());
  if (!Program || !sys::fs::can_execute(*Program))
    fail("cannot run '" + Cmd.front() + "'", "install it");
  std::string Reason;
  int Status = sys::ExecuteAndWait(*Program, to_vector_of<StringRef>(Cmd),
                                   std::nullopt, {}, 0, 0, &Reason);
  if (Status < 0 && !MayCrash)
    fail("'" + *Program + "' did not finish: " + Reason);
  if (Status <= 0)
    return Status == 0;
  if (!Note.empty())
    WithColor::note(errs(), "cucheck++") << Note << '\n';
  std::exit(Status);
}

void Runner::show(const Command &Cmd) const {
  if (Verbose || DryRun)
    errs() << commandLine(Cmd, /*Quote=*/false);
}

void Runner::runClang(const Command &Cmd, StringRef Note) const {
  show(Cmd);
  if (DryRun && !ShowsJobs)
    return;
  if (sys::commandLineFitsWithinSystemLimits(Cmd.front(),
                                             to_vector_of<StringRef>(Cmd))) {
    execute(Cmd, Note);
    return;
  }
  std::string Path = temporaryFile("cucheck", "rsp");
  std::string Text = commandLine(ArrayRef(Cmd).drop_front(), /*Quote=*/true);
  checkFile(Path, sys::writeFileWithEncoding(Path, Text));
  execute({Cmd.front(), "@" + Path}, Note);
}

void Runner::runTool(const Command &Cmd) const {
  show(Cmd);
  if (!DryRun)
    execute(Cmd);
}

bool Runner::runUnlessItCrashes(const Command &Cmd) const {
  show(Cmd);
  return DryRun || execute(Cmd, "", /*MayCrash=*/true);
}

bool Runner::tryTool(const Command &Cmd) const {
  show(Cmd);
  return DryRun || outputOf(Cmd);
}

std::string Runner::intermediate(const Twine &Stem, StringRef Extension) {
  // The toolkit's programs split file names at commas.
  std::string Name = Stem.str();
  replace(Name, ',', '_');
  std::string Kept = joinPath(KeepFolder, Name + "." + Extension);
  // Sources in different folders can have one name.
  if (KeepFolder.empty() || !Written.insert(Kept).second)
    return temporaryFile(Name, Extension);
  return Kept;
}

void Runner::write(StringRef Path, StringRef Text) {
  std::error_code EC;
  raw_fd_ostream OS(Path, EC,
                    Written.insert(Path).second ? sys::fs::OF_None
                                                : sys::fs::OF_Append);
  checkFile(Path, EC);
  (OS << Text).flush();
  checkFile(Path, OS.error());
}

std::optional<std::string> outputOf(const Command &Cmd) {
  SmallString<128> Path;
  if (sys::fs::createTemporaryFile("cucheck", "txt", Path))
    return std::nullopt;
  FileRemover Remover(Path);
  const std::optional<StringRef> Redirects[] = {"", Path, ""};
  if (sys::ExecuteAndWait(Cmd.front(), to_vector_of<StringRef>(Cmd),
                          std::nullopt, Redirects) != 0)
    return std::nullopt;
  return StringRef(readFile(Path)).trim().str();
}

} // namespace cucheck::driver
