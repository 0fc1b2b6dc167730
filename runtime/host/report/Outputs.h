// The streams and files that the options send reports to.

#ifndef CUCHECK_HOST_REPORT_OUTPUTS_H
#define CUCHECK_HOST_REPORT_OUTPUTS_H

#include "report/Render.h"

#include <sys/types.h>

namespace cucheck {

/// The runtime's C++ library is its own, so the program's has to be looked up.
/// That takes the loader's lock: call it while checked code is being loaded.
void findProgramStreams();

/// Lets the program's buffered output come before a report.
void flushProgramOutput();

/// The process's rank, as its MPI launcher or Slurm gives it.
std::optional<unsigned> processRank();

std::string hostName();

/// A file of reports that belongs to one process. It is created on first use,
/// as PATH.PID and an extension, and is not kept open: the program may close
/// any descriptor.
class LogFile {
public:
  /// In \p Path, which may be empty, %r stands for the rank and %h for the
  /// host. \p Option is for messages.
  LogFile(const char *Option, const std::string &Path, const char *Extension);

  bool isWanted() const { return !Stem.empty(); }

  /// If these fail, they return false, and say why on stderr the first time.
  bool append(const std::string &Text);
  /// A reader sees the old contents or the new, never a part.
  bool replace(const std::string &Text);

private:
  bool claim();
  bool fail();

  const char *Option;
  const char *Extension;
  std::string Stem;
  std::string Name;
  /// The process that has created Name.
  pid_t Owner = 0;
  bool HasComplained = false;
};

class Outputs {
public:
  Outputs();

  Style style() const;
  /// Writes where log_path says, or else to stderr.
  void print(const std::string &Text);

  /// Writes the newest finding of \p All to the files that programs read.
  void addNewest(const Summary &All);
  /// Completes the files that programs read.
  void finish(const Summary &All);

private:
  LogFile Log;
  LogFile JsonLines;
  LogFile Sarif;
  /// How many findings the SARIF file has.
  size_t InSarif = 0;
};

} // namespace cucheck

#endif
