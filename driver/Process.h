// Runs other programs.

#ifndef CUCHECK_DRIVER_PROCESS_H
#define CUCHECK_DRIVER_PROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <string>
#include <vector>

namespace cucheck::driver {

/// A program's path, followed by its arguments.
using Command = std::vector<std::string>;

void add(Command &Cmd, llvm::ArrayRef<std::string> Words);

/// A program failed, and has said why.
struct ProgramFailure : llvm::ErrorInfo<ProgramFailure> {
  explicit ProgramFailure(int Status) : Status(Status) {}
  void log(llvm::raw_ostream &OS) const override;
  std::error_code convertToErrorCode() const override;

  int Status;
  static inline char ID;
};

/// Files that are deleted with this object, or when a signal ends the driver.
class TemporaryFiles {
public:
  TemporaryFiles() = default;
  TemporaryFiles(const TemporaryFiles &) = delete;
  TemporaryFiles &operator=(const TemporaryFiles &) = delete;
  ~TemporaryFiles();

  llvm::Expected<std::string> create(llvm::StringRef Stem,
                                     llvm::StringRef Extension);

private:
  llvm::SmallString<128> Folder;
  std::vector<std::string> Paths;
};

/// Runs the steps of a build, or only shows them, and owns the files between.
class Runner {
public:
  bool Verbose = false;
  bool DryRun = false;
  /// Whether clang runs even in a dry run, to show its own jobs.
  bool ShowsJobs = false;
  /// Where intermediate files stay; empty if they are deleted.
  std::string KeepFolder;

  /// Arguments that are too long for the system go through a response file.
  llvm::Error runClang(const Command &Cmd);
  llvm::Error runTool(const Command &Cmd);
  /// For a step that there is another way round. Its output is dropped.
  bool tryTool(const Command &Cmd);

  llvm::Expected<std::string> temporary(llvm::StringRef Stem,
                                        llvm::StringRef Extension);
  /// A temporary file, unless the user wants to keep such files.
  llvm::Expected<std::string> intermediate(const llvm::Twine &Stem,
                                           llvm::StringRef Extension);

  /// Replaces a file at first, and then appends to it. "-" is stdout.
  llvm::Error write(llvm::StringRef Path, llvm::StringRef Text);

private:
  void show(const Command &Cmd) const;

  TemporaryFiles Files;
  llvm::StringSet<> Written;
};

/// What a program prints on stdout, or nothing if it fails.
std::optional<std::string> outputOf(const Command &Cmd);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_PROCESS_H
