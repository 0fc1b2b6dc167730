// Translates nvcc's flags into clang's, and into requests that the driver
// carries out itself.

#ifndef CUCHECK_DRIVER_NVCCFLAGS_H
#define CUCHECK_DRIVER_NVCCFLAGS_H

#include "Process.h"

namespace cucheck::driver {

enum class Goal { Usual, Ptx, Cubin, Fatbin, DeviceLink, Archive, Run, List };
enum class Runtime { Usual, Static, None };

/// One -gencode, or -arch with its -code.
struct CodeRequest {
  std::string Architecture;
  std::vector<std::string> Code;
};

/// What nvcc's flags ask for that no flag of clang's can say.
struct NvccSettings {
  Goal Wanted = Goal::Usual;
  Runtime Cudart = Runtime::Usual;
  std::vector<CodeRequest> Requests;

  /// Options for one side of a compilation, or for one tool.
  Command Host, Device, Ptxas, Fatbinary, Nvlink, Archive, Run;

  std::string Archiver = "ar";
  std::string ListFlag;
  std::string OutputFolder;
  std::string KeepFolder = ".";
  bool Keep = false;
  bool DryRun = false;
  bool AllSourcesAreCuda = false;
  bool DeviceDebug = false;
  bool DeviceOptimize = false;
  bool LineInfo = false;
  bool PreciseSqrt = true;
  bool LinksDeviceCode = true;
  bool LinksDeviceRuntime = true;

  /// Whether the output is device code for a program to load.
  bool writesModule() const {
    return Wanted == Goal::Ptx || Wanted == Goal::Cubin ||
           Wanted == Goal::Fatbin;
  }
};

/// Returns \p Words with clang's flags in place of nvcc's. Others are kept.
Command translateNvccFlags(const Command &Words, NvccSettings &Settings);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_NVCCFLAGS_H
