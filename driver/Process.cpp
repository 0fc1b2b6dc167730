#include "Process.h"
#include "Support.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace cucheck::driver {

void add(Command &Cmd, ArrayRef<std::string> Words) {
  append_range(Cmd, Words);
}

void ProgramFailure::log(raw_ostream &OS) const {
  OS << "exit status " << Status;
}

std::error_code ProgramFailure::convertToErrorCode() const {
  return inconvertibleErrorCode();
}

TemporaryFiles::~TemporaryFiles() {
  for (const std::string &Path : Paths) {
    std::ignore = sys::fs::remove(Path);
    sys::DontRemoveFileOnSignal(Path);
  }
  if (!Folder.empty())
    std::ignore = sys::fs::remove(Folder);
}

Expected<std::string> TemporaryFiles::create(StringRef Stem,
                                             StringRef Extension) {
  // fatbinary gives quotes and commas in a path meanings of their own.
  std::string Plain = Stem.str();
  std::replace_if(
      Plain.begin(), Plain.end(),
      [](char C) { return !isAlnum(C) && C != '.' && C != '-'; }, '_');
  // Only the folder's name is random: ptxas -g writes the names of its files
  // into its output.
  std::error_code EC;
  if (Folder.empty() &&
      (EC = sys::fs::createUniqueDirectory("cucheck", Folder)))
    Folder.clear();
  std::string Path =
      joinPath(Folder, Plain + "-" + Twine(Paths.size()) + "." + Extension);
  if (EC || (EC = sys::writeFileWithEncoding(Path, "")))
    return problem("cannot create a temporary file: " + EC.message(),
                   "set TMPDIR to a folder that you can write to");
  sys::RemoveFileOnSignal(Path);
  return Paths.emplace_back(Path);
}

static Expected<std::string> writeResponseFile(ArrayRef<StringRef> Words,
                                               TemporaryFiles &Files) {
  Expected<std::string> Path = Files.create("cucheck", "rsp");
  if (!Path)
    return Path;
  std::string Text;
  raw_string_ostream OS(Text);
  for (StringRef Word : Words) {
    sys::printArg(OS, Word, /*Quote=*/true);
    OS << '\n';
  }
  if (std::error_code EC = sys::writeFileWithEncoding(*Path, Text))
    return createFileError(*Path, EC);
  return Path;
}

static Error execute(ArrayRef<StringRef> Words) {
  ErrorOr<std::string> Program = sys::findProgramByName(Words.front());
  if (!Program || !sys::fs::can_execute(*Program))
    return problem("cannot run '" + Words.front() + "'", "install it");
  std::string Reason;
  int Status =
      sys::ExecuteAndWait(*Program, Words, std::nullopt, {}, 0, 0, &Reason);
  if (Status < 0)
    return createStringError("'" + *Program + "' did not finish: " + Reason);
  return Status == 0 ? Error::success() : make_error<ProgramFailure>(Status);
}

void Runner::show(const Command &Cmd) const {
  if (!Verbose && !DryRun)
    return;
  std::string Line;
  raw_string_ostream OS(Line);
  for (const std::string &Word : Cmd) {
    OS << ' ';
    sys::printArg(OS, Word, /*Quote=*/false);
  }
  errs() << Line << '\n';
}

Error Runner::runClang(const Command &Cmd) {
  show(Cmd);
  if (DryRun && !ShowsJobs)
    return Error::success();
  SmallVector<StringRef> Words(Cmd.begin(), Cmd.end());
  if (sys::commandLineFitsWithinSystemLimits(Cmd.front(), Words))
    return execute(Words);
  Expected<std::string> Path =
      writeResponseFile(ArrayRef(Words).drop_front(), Files);
  if (!Path)
    return Path.takeError();
  return execute({Cmd.front(), "@" + *Path});
}

Error Runner::runTool(const Command &Cmd) {
  show(Cmd);
  if (DryRun)
    return Error::success();
  return execute(SmallVector<StringRef>(Cmd.begin(), Cmd.end()));
}

bool Runner::tryTool(const Command &Cmd) {
  show(Cmd);
  return DryRun || outputOf(Cmd);
}

Expected<std::string> Runner::temporary(StringRef Stem, StringRef Extension) {
  return Files.create(Stem, Extension);
}

Expected<std::string> Runner::intermediate(const Twine &Stem,
                                           StringRef Extension) {
  // The toolkit's programs split file names at commas.
  std::string Name = Stem.str();
  replace(Name, ',', '_');
  std::string Kept = joinPath(KeepFolder, Name + "." + Extension);
  // Sources in different folders can have one name.
  if (KeepFolder.empty() || !Written.insert(Kept).second)
    return temporary(Name, Extension);
  return Kept;
}

Error Runner::write(StringRef Path, StringRef Text) {
  std::error_code EC;
  raw_fd_ostream OS(Path, EC,
                    Written.insert(Path).second ? sys::fs::OF_None
                                                : sys::fs::OF_Append);
  if (!EC) {
    OS << Text;
    OS.flush();
    EC = OS.error();
    OS.clear_error();
  }
  return EC ? createFileError(Path, EC) : Error::success();
}

std::optional<std::string> outputOf(const Command &Cmd) {
  TemporaryFiles Files;
  std::optional<std::string> Path =
      expectedToOptional(Files.create("cucheck", "txt"));
  if (!Path)
    return std::nullopt;

  SmallVector<StringRef> Words(Cmd.begin(), Cmd.end());
  const std::optional<StringRef> Redirects[] = {"", *Path, ""};
  if (sys::ExecuteAndWait(Cmd.front(), Words, std::nullopt, Redirects) != 0)
    return std::nullopt;
  auto Output = MemoryBuffer::getFile(*Path);
  if (!Output)
    return std::nullopt;
  return (*Output)->getBuffer().trim().str();
}

} // namespace cucheck::driver
