// The streams and files that the options send reports to.

#ifndef CUCHECK_HOST_REPORT_OUTPUTS_H
#define CUCHECK_HOST_REPORT_OUTPUTS_H

#include "report/LogFile.h"
#include "report/Render.h"

namespace cucheck {

/// The runtime's C++ library is its own, so the program's has to be looked up.
/// That takes the loader's lock: call it while checked code is being loaded.
void findProgramStreams();

/// Lets the program's buffered output come before a report.
void flushProgramOutput();

class Outputs {
public:
  Outputs();

  Style style() const;
  /// Writes where log_path says, or else to stderr.
  void print(const std::string &Text);

  /// Writes the newest finding of \p All in each format.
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
