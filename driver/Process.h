// Runs other programs.

#ifndef CUCHECK_DRIVER_PROCESS_H
#define CUCHECK_DRIVER_PROCESS_H

#include "Support.h"
#include "llvm/ADT/StringSet.h"

namespace cucheck::driver {

/// A program's path, followed by its arguments.
using Command = std::vector<std::string>;

void add(Command &Cmd, llvm::ArrayRef<std::string> Words);

/// For LLVM's parsers of options.
llvm::SmallVector<const char *> pointersTo(const Command &Words);

/// A new, empty file. It is deleted when the driver ends, even by a signal.
std::string temporaryFile(llvm::StringRef Stem, llvm::StringRef Extension);

/// Runs the steps of a build, or only shows them, and names the files between.
/// A step that fails ends the driver with its status.
class Runner {
public:
  bool Verbose = false;
  bool DryRun = false;
  /// Whether clang runs even in a dry run, to show its own jobs.
  bool ShowsJobs = false;
  /// Where intermediate files stay; empty if they are deleted.
  std::string KeepFolder;

  /// Arguments that are too long for the system go through a response file.
  /// \p Note is printed if clang fails.
  void runClang(const Command &Cmd, llvm::StringRef Note = "") const;
  void runTool(const Command &Cmd) const;
  /// Like runTool, but returns false if a signal ends the tool.
  bool runUnlessItCrashes(const Command &Cmd) const;
  /// For a step that there is another way round. Its output is dropped.
  bool tryTool(const Command &Cmd) const;

  /// A temporary file, unless the user wants to keep such files.
  std::string intermediate(const llvm::Twine &Stem, llvm::StringRef Extension);

  /// Replaces a file at first, and then appends to it. "-" is stdout.
  void write(llvm::StringRef Path, llvm::StringRef Text);

private:
  void show(const Command &Cmd) const;

  llvm::StringSet<> Written;
};

/// What a program prints on stdout, or nothing if it fails.
std::optional<std::string> outputOf(const Command &Cmd);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_PROCESS_H
