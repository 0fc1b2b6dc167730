#include "Build.h"
#include "Compile.h"
#include "CpuDevice.h"
#include "DeviceCode.h"
#include "OpenMP.h"
#include "Support.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace cucheck::driver {

using Kind = Argument::Kind;
using Goal = NvccSettings::Goal;
using Stage = Arguments::Stage;

static Error findTargets(Job &J) {
  if (!J.Targets.empty())
    return Error::success();
  if (!J.Args.ForCpu)
    return chooseTargets(J.Args, J.Clang, J.Cuda).moveInto(J.Targets);
  J.Targets = {cpuTarget()};
  return Error::success();
}

/// The output's name, if the user or nvcc's rules give it one.
static std::string outputFor(const Arguments &Args, const Argument &Source) {
  if (!Args.Output.empty())
    return Args.Output;
  StringRef Extension;
  if (Args.Nvcc.writesModule())
    Extension = Args.Nvcc.Wanted == Goal::Ptx     ? ".ptx"
                : Args.Nvcc.Wanted == Goal::Cubin ? ".cubin"
                                                  : ".fatbin";
  else if (Args.Last == Stage::Compile && !Args.Nvcc.OutputFolder.empty())
    Extension = ".o";
  else
    return "";
  return joinPath(Args.Nvcc.OutputFolder,
                  sys::path::stem(Source.Words.front()) + Extension);
}

static Error compileEach(Job &J) {
  const Arguments &Args = J.Args;
  auto Sources = make_filter_range(Args.List, std::mem_fn(&Argument::isSource));
  if (range_size(Sources) > 1 && !Args.Output.empty() &&
      !Args.Dependencies.Alone)
    return problem("-o names one file, but several sources are compiled",
                   "drop -o, or compile one source at a time");
  for (const Argument &Source : Sources) {
    std::string Output = outputFor(Args, Source);
    if (Error E = compile(J, Source, Output, Output))
      return E;
  }
  return Error::success();
}

/// The runtime never learns of code that a program loads from a file.
static Error compileModules(Job &J) {
  if (J.Args.ForCpu)
    return problem("the CPU device cannot load -ptx, -cubin or -fatbin files",
                   "drop --device=cpu");
  if (!J.Args.has(Kind::CudaSource) || J.Args.has(Kind::HostSource))
    return problem("-ptx, -cubin and -fatbin take CUDA sources",
                   "name .cu files, or add -x cu");
  if (!J.Args.NamesChecks) {
    warn("code from -ptx, -cubin or -fatbin is not checked; --cucheck=none "
         "silences this");
    J.Args.List.push_back(
        {Kind::Option, {"-fplugin-arg-cucheck-checks=none"}, {}});
  }
  return compileEach(J);
}

/// Leaves each source's object in its place among the inputs.
static Error compileToObjects(Job &J) {
  std::vector<Argument> List = J.Args.List;
  for (Argument &A : List) {
    if (!A.isSource())
      continue;
    std::string Object;
    if (Error E = J.Steps.intermediate(sys::path::stem(A.Words.front()), "o")
                      .moveInto(Object))
      return E;
    if (Error E = compile(J, A, Object, J.Args.Output))
      return E;
    A = {Kind::LinkerInput, {Object}, {}};
  }
  J.Args.List = std::move(List);
  return Error::success();
}

static void nameOutput(Arguments &Args, StringRef Default) {
  if (Args.Output.empty())
    Args.Output = joinPath(Args.Nvcc.OutputFolder, Default);
}

static Error makeDeviceLinkObject(Job &J) {
  nameOutput(J.Args, "a_dlink.o");
  // The host's linker links the CPU device's code.
  if (J.Args.ForCpu)
    return J.Steps.runTool(
        {J.Clang, "-c", "-x", "c++", "/dev/null", "-o", J.Args.Output});
  if (Error E = findTargets(J))
    return E;
  return linkDeviceCode(J, J.Args.Output);
}

static Error makeArchive(Job &J) {
  nameOutput(J.Args, "a.a");
  Command Cmd = {J.Args.Nvcc.Archiver, "crs"};
  add(Cmd, J.Args.Nvcc.Archive);
  Cmd.push_back(J.Args.Output);
  for (const Argument &A : J.Args.List)
    if (A.Role == Kind::LinkerInput && A.Words.front().front() != '-')
      add(Cmd, A.Words);
  if (!J.Steps.DryRun)
    std::ignore = sys::fs::remove(J.Args.Output);
  return J.Steps.runTool(Cmd);
}

static Error addDeviceLinkObject(Job &J) {
  const Arguments &Args = J.Args;
  if (Args.ForCpu || Args.PartialLink || !Args.Nvcc.LinksDeviceCode ||
      !(Args.RelocatableDeviceCode || hasRelocatableDeviceCode(J)))
    return Error::success();
  std::string Object;
  if (Error E = J.Steps.intermediate("dlink", "o").moveInto(Object))
    return E;
  if (Error E = findTargets(J))
    return E;
  if (Error E = linkDeviceCode(J, Object))
    return E;
  J.Args.List.insert(J.Args.List.begin(), {Kind::LinkerInput, {Object}, {}});
  return Error::success();
}

static Error linkProgram(Job &J) {
  nameOutput(J.Args, "a.out");
  if (J.Args.ForCpu)
    erase_if(J.Args.List, isGpuLibrary);
  if (Error E = addDeviceLinkObject(J))
    return E;
  Expected<Command> Link = linkCommand(J);
  if (!Link)
    return Link.takeError();
  if (Error E = J.Steps.runClang(*Link)) {
    if (J.Args.ForCpu)
      WithColor::note(errs(), "cucheck++")
          << "the CPU device cannot run a CUDA function that is undefined "
             "here, nor libraries such as cuBLAS\n";
    return E;
  }
  if (J.Args.Nvcc.Wanted != Goal::Run)
    return Error::success();
  Command Program = {sys::path::is_absolute(J.Args.Output)
                         ? J.Args.Output
                         : joinPath(".", J.Args.Output)};
  add(Program, J.Args.Nvcc.Run);
  return J.Steps.runTool(Program);
}

Error build(Job &J) {
  const Arguments &Args = J.Args;
  if (Args.Nvcc.Wanted == Goal::List)
    return J.Steps.runTool({J.Cuda.tool("nvcc"), Args.Nvcc.ListFlag});
  bool HasSources = Args.has(Kind::CudaSource) || Args.has(Kind::HostSource);
  if (!HasSources && (!Args.has(Kind::LinkerInput) || Args.Last != Stage::Link))
    if (Args.Nvcc.Wanted != Goal::DeviceLink)
      return J.Steps.runClang(queryCommand(J));
  if (Error E = provideOpenMP(J))
    return E;
  if (Args.has(Kind::CudaSource))
    if (Error E = findTargets(J))
      return E;

  if (Args.Nvcc.writesModule())
    return compileModules(J);
  if (Args.Last != Stage::Link && Args.Nvcc.Wanted != Goal::DeviceLink)
    return compileEach(J);
  if (Error E = compileToObjects(J))
    return E;
  if (Args.Nvcc.Wanted == Goal::DeviceLink)
    return makeDeviceLinkObject(J);
  if (Args.Nvcc.Wanted == Goal::Archive)
    return makeArchive(J);
  return linkProgram(J);
}

} // namespace cucheck::driver
