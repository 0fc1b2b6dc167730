#include "DeviceCode.h"
#include "Cache.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace cucheck::driver {

static Command bareAssembly(const Job &J, const std::string &Ptx,
                            StringRef Machine, const std::string &Cubin) {
  Command Cmd = {J.Cuda.tool("ptxas"), "-m64", "-arch=sm_" + Machine.str()};
  add(Cmd, {Ptx, "-o", Cubin});
  return Cmd;
}

/// Whether \p Ptx is worth several threads, which older toolkits do not offer.
static bool assemblesInParallel(const Job &J, const std::string &Ptx) {
  constexpr uint64_t MinBytes = 1 << 19;
  uint64_t Bytes = 0;
  return !sys::fs::file_size(Ptx, Bytes) && Bytes >= MinBytes &&
         StringRef(outputOf({J.Cuda.tool("ptxas"), "--help"}).value_or(""))
             .contains("--split-compile");
}

static Command assembly(const Job &J, const std::string &Ptx, StringRef Machine,
                        const std::string &Cubin) {
  Command Cmd = bareAssembly(J, Ptx, Machine, Cubin);
  DeviceLevel Level = deviceLevel(J.Args);
  if (Level.Info == DeviceLevel::Debug::Full)
    add(Cmd, {"-g", "--dont-merge-basicblocks", "--return-at-end"});
  else if (!Level.Optimized)
    add(Cmd, {"-O0"});
  if (Level.Info == DeviceLevel::Debug::Lines)
    add(Cmd, {"-lineinfo"});
  // The number is written into the cubin, so it must not depend on the machine.
  if (assemblesInParallel(J, Ptx))
    add(Cmd, {"--split-compile=4"});
  if (J.Args.RelocatableDeviceCode)
    add(Cmd, {"--compile-only"});
  // A kernel needs the registers of its hungriest callee.
  if (J.Args.RelocatableDeviceCode && !J.Steps.DryRun)
    if (std::optional<unsigned> Limit = registersOfFunctions(readFile(Ptx)))
      add(Cmd,
          {"--device-function-maxrregcount=" +
           utostr(std::min(*Limit, registerLimit(J.Args).value_or(*Limit)))});
  // Checks cost registers and stack, so they can cause ptxas' warnings.
  for (const std::string &Word : J.Args.Nvcc.Ptxas)
    if (Word != "-Werror" && Word != "--warning-as-error")
      Cmd.push_back(Word);
  return Cmd;
}

/// Clang's objects do not say which kernels the host launches.
static Command nvlinkFor(const Job &J, StringRef Machine) {
  return {J.Cuda.tool("nvlink"), "-m64", "--arch=sm_" + Machine.str(),
          "--ignore-host-info"};
}

/// In other builds, ptxas assembles each function once by itself.
static std::optional<SplitPtx> partsToAssemble(const Job &J,
                                               const std::string &Ptx) {
  DeviceLevel Level = deviceLevel(J.Args);
  if (J.Steps.DryRun || J.Args.RelocatableDeviceCode || !Level.Optimized ||
      Level.Info == DeviceLevel::Debug::Full ||
      !sys::fs::can_execute(J.Cuda.tool("nvlink")))
    return std::nullopt;
  return splitOffColdCode(readFile(Ptx), J.CachesColdCode);
}

/// Returns the cubin, or nothing if ptxas has failed.
static std::optional<std::string> assembleCold(Job &J, StringRef Text,
                                               StringRef Machine) {
  auto CommandFor = [&](const std::string &Ptx, const std::string &Cubin) {
    J.Steps.write(Ptx, Text);
    // A kernel needs the registers of its hungriest callee.
    Command Cmd = bareAssembly(J, Ptx, Machine, Cubin);
    add(Cmd, {"--compile-only", "--maxrregcount=32",
              "--disable-optimizer-constants"});
    return Cmd;
  };
  if (!J.CachesColdCode) {
    std::string Cubin = temporaryFile("cold", "cubin");
    return J.Steps.tryTool(CommandFor(temporaryFile("cold", "ptx"), Cubin))
               ? std::optional(Cubin)
               : std::nullopt;
  }
  CacheEntry Entry({withoutSerialNumbers(Text), Machine.str(),
                    stampOf(J.Cuda.tool("ptxas"))});
  std::string Cubin = Entry.file("cold.cubin");
  if (Entry.provide(
          [&] { J.Steps.runTool(CommandFor(Entry.file("cold.ptx"), Cubin)); }))
    return std::nullopt;
  return Cubin;
}

/// The kernels are assembled as a whole program that leaves some calls open, so
/// that their code is what it would be in one piece. False if the parts cannot
/// be assembled or linked.
static bool assembleInParts(Job &J, const SplitPtx &Parts, StringRef Machine,
                            const std::string &Cubin) {
  std::optional<std::string> Cold = assembleCold(J, Parts.Cold, Machine);
  if (!Cold)
    return false;
  std::string KernelsPtx = temporaryFile("kernels", "ptx");
  std::string Kernels = temporaryFile("kernels", "cubin");
  J.Steps.write(KernelsPtx, Parts.Kernels);
  Command Cmd = assembly(J, KernelsPtx, Machine, Kernels);
  add(Cmd, {"--extensible-whole-program"});
  // In this mode, ptxas 13.0 crashes on a few files that it can assemble whole.
  if (!J.Steps.runUnlessItCrashes(Cmd))
    return false;
  Cmd = nvlinkFor(J, Machine);
  add(Cmd, {Kernels, *Cold, "-o", Cubin});
  return J.Steps.tryTool(Cmd);
}

void assemble(Job &J, const std::string &Ptx, StringRef Machine,
              const std::string &Cubin) {
  std::optional<SplitPtx> Parts = partsToAssemble(J, Ptx);
  if (!Parts || !assembleInParts(J, *Parts, Machine, Cubin))
    J.Steps.runTool(assembly(J, Ptx, Machine, Cubin));
}

static std::string image(StringRef Kind, StringRef Name, StringRef File) {
  return ("--image3=kind=" + Kind + ",sm=" + Name + ",file=" + File).str();
}

void makeFatBinary(Job &J, StringRef Stem, ArrayRef<std::string> PtxFiles,
                   const std::string &Output) {
  Command Cmd = {J.Cuda.tool("fatbinary"), "-64", "--create=" + Output};
  if (deviceLevel(J.Args).Info == DeviceLevel::Debug::Full)
    add(Cmd, {"-g"});
  if (J.Args.RelocatableDeviceCode)
    add(Cmd, {"--cmdline=--compile-only"});
  for (auto [Target, Ptx] : zip(J.Targets, PtxFiles)) {
    for (const std::string &Machine : Target.Machines) {
      std::string Cubin =
          J.Steps.intermediate(Stem + ".sm_" + Machine, "cubin");
      assemble(J, Ptx, Machine, Cubin);
      Cmd.push_back(image("elf", Machine, Cubin));
    }
    if (Target.EmbedsPtx)
      Cmd.push_back(image("ptx", Target.Name, Ptx));
  }
  add(Cmd, J.Args.Nvcc.Fatbinary);
  J.Steps.runTool(Cmd);
}

void renameDeviceModule(const std::string &Object, StringRef Identifier) {
  std::string Bytes = readFile(Object);
  StringRef Digits =
      StringRef(Bytes).split("__fatbinwrap__nv_").second.take_while(isHexDigit);
  if (Digits.empty() || identify_magic(Bytes) != file_magic::elf_relocatable)
    return;
  // The name keeps its length, so nothing in the object moves.
  std::string Old = "__nv_" + Digits.str();
  std::string New = "__nv_" + Identifier.take_front(Digits.size()).str();
  for (size_t At = 0; (At = Bytes.find(Old, At)) != std::string::npos; ++At)
    Bytes.replace(At, New.size(), New);
  replaceFile(Object, Bytes);
}

/// The objects and archives to link, with each -l resolved as the linker would.
static std::vector<std::string> staticInputs(const Job &J) {
  std::vector<std::string> Files;
  for (const Argument &A : J.Args.List) {
    StringRef Path = A.Words.front();
    if (A.Role == Kind::LinkerInput && !Path.starts_with("-") &&
        (Path.ends_with(".o") || Path.ends_with(".obj") ||
         Path.ends_with(".a")))
      Files.push_back(Path.str());
  }
  std::vector<std::string> Folders = J.Args.LibraryFolders;
  Folders.push_back(J.Cuda.LibraryFolder);
  for (StringRef Name : J.Args.Libraries) {
    bool Exact = Name.consume_front(":");
    for (const std::string &Folder : Folders) {
      std::string Base = joinPath(Folder, (Exact ? "" : "lib") + Name);
      std::string Archive = Exact ? Base : Base + ".a";
      if (sys::fs::exists(Base + ".so"))
        break;
      if (StringRef(Archive).ends_with(".a") && sys::fs::exists(Archive)) {
        Files.push_back(Archive);
        break;
      }
    }
  }
  // It is linked anyway, and alone it needs no device link.
  erase_if(Files,
           [](StringRef Path) { return Path.ends_with("/libcudadevrt.a"); });
  return Files;
}

/// Relocatable device code is registered by a function that the device link
/// defines. For each such function in \p File, records whether it is defined.
static void findRegistrations(MemoryBufferRef File, StringMap<bool> &Defined) {
  StringRef Prefix = "__cudaRegisterLinkedBinary";
  if (!File.getBuffer().contains(Prefix))
    return;
  auto Binary = expectedToOptional(object::createBinary(File));
  if (!Binary)
    return;
  if (auto *Archive = dyn_cast<object::Archive>(Binary->get())) {
    Error Problem = Error::success();
    for (const object::Archive::Child &Member : Archive->children(Problem))
      if (auto Bytes = expectedToOptional(Member.getMemoryBufferRef()))
        findRegistrations(*Bytes, Defined);
    // The linker reports a damaged file.
    consumeError(std::move(Problem));
  } else if (auto *Object = dyn_cast<object::ObjectFile>(Binary->get())) {
    for (const object::SymbolRef &Symbol : Object->symbols()) {
      StringRef Name = expectedToOptional(Symbol.getName()).value_or("");
      if (Name.starts_with(Prefix))
        Defined[Name] |= !(expectedToOptional(Symbol.getFlags()).value_or(0) &
                           object::SymbolRef::SF_Undefined);
    }
  }
}

bool needsDeviceLink(const Job &J) {
  StringMap<bool> Defined;
  for (const std::string &Path : staticInputs(J))
    if (auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false))
      findRegistrations(**File, Defined);
  return any_of(Defined, [](const auto &Entry) { return !Entry.getValue(); });
}

static void runNvlink(Job &J, StringRef Machine, const std::string &Cubin,
                      const std::string &Registrations) {
  Command Cmd = nvlinkFor(J, Machine);
  add(Cmd, {"--register-link-binaries=" + Registrations, "-o", Cubin});
  if (deviceLevel(J.Args).Info == DeviceLevel::Debug::Full)
    add(Cmd, {"-g"});
  add(Cmd, staticInputs(J));
  if (J.Args.Nvcc.LinksDeviceRuntime && J.Cuda.hasDeviceRuntime())
    add(Cmd, {joinPath(J.Cuda.LibraryFolder, "libcudadevrt.a")});
  add(Cmd, J.Args.Nvcc.Nvlink);
  J.Steps.runTool(Cmd);
}

void linkDeviceCode(Job &J, const std::string &Object) {
  std::string Registrations = J.Steps.intermediate("dlink", "reg.c");
  std::string Embedded = J.Steps.intermediate("dlink", "fatbin.c");

  // nvlink leaves this file alone if it exists.
  std::ignore = sys::fs::remove(Registrations);

  SetVector<StringRef> Machines;
  for (const GpuTarget &Target : J.Targets) {
    Machines.insert_range(Target.Machines);
    if (Target.Machines.empty() &&
        none_of(J.Targets, [&](const GpuTarget &Other) {
          return Other.Name == Target.Name + "a";
        }))
      Machines.insert(Target.Name);
  }
  Goal Format = J.Args.Nvcc.LinkedAs;
  if (Format == Goal::Cubin) {
    if (Machines.size() != 1)
      fail("-cubin writes code for one architecture",
           "name one, such as -arch=sm_90, or use -fatbin");
    return runNvlink(J, Machines.front(), Object, Registrations);
  }
  Command Bundle = {J.Cuda.tool("fatbinary"), "-64", "-link",
                    Format == Goal::Fatbin ? "--create=" + Object
                                           : "--embedded-fatbin=" + Embedded};
  for (StringRef Machine : Machines) {
    std::string Cubin = J.Steps.intermediate("dlink.sm_" + Machine, "cubin");
    runNvlink(J, Machine, Cubin, Registrations);
    Bundle.push_back(image("elf", Machine, Cubin));
  }
  J.Steps.runTool(Bundle);
  if (Format == Goal::Fatbin)
    return;

  Command Stub = {J.Clang, "-w", "-fPIC", "-c", "-x", "c++"};
  add(Stub, {J.Cuda.tool("crt/link.stub"), "-o", Object, "-I."});
  add(Stub, {"-DFATBINFILE=\"" + Embedded + "\"",
             "-DREGISTERLINKBINARYFILE=\"" + Registrations + "\"",
             "-D__NV_EXTRA_INITIALIZATION=", "-D__NV_EXTRA_FINALIZATION=",
             "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__"});
  for (const std::string &Folder : J.Cuda.IncludeFolders)
    add(Stub, {"-isystem", Folder});
  J.Steps.runTool(Stub);
}

} // namespace cucheck::driver
