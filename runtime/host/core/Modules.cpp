#include "core/Modules.h"

#include "report/ShortName.h"
#include "report/Symbolizer.h"
#include "support/Basics.h"

#include <atomic>
#include <map>
#include <set>

namespace cucheck {
namespace {

struct Modules {

  /// Several modules may share an inline variable or a template's stub.
  std::multimap<uintptr_t, const abi::Global *> Globals;
  std::set<const abi::Module *> WithKernels;
  /// Reports at exit name kernels whose modules have gone by then.
  std::map<const void *, std::string> FormerKernels;
  std::set<const abi::Module *> WithInitCheck;
  std::set<const abi::Module *> WithExposedKernels;
  /// The stub of each cudaKernel_t that the program has asked for.
  std::map<const void *, const void *> Handles;

  const void *stubOf(const void *Kernel) {
    auto Found = Handles.find(Kernel);
    return Found == Handles.end() ? Kernel : Found->second;
  }

  std::pair<const abi::Module *, const abi::Stub *> find(const void *Stub) {
    Stub = stubOf(Stub);
    for (const abi::Module *Module : WithKernels)
      for (uint64_t I = 0; I < Module->NumStubs; ++I)
        if (Module->Stubs[I].Address == Stub)
          return {Module, &Module->Stubs[I]};
    return {};
  }
};

} // namespace

static std::atomic<uint64_t> Generation{0};

void addModule(const abi::Module &Module) {
  addSourcePaths(Module);
  Locked<Modules> All;

  for (uint64_t I = 0; I < Module.NumGlobals; ++I)
    All->Globals.emplace(addressOf(Module.Globals[I].Address),
                         &Module.Globals[I]);
  if (Module.NumStubs) {
    All->WithKernels.insert(&Module);
    if (Module.ExposedStub)
      All->WithExposedKernels.insert(&Module);
    ++Generation;
  }
}

void removeModule(const abi::Module &Module) {
  Locked<Modules> All;
  for (uint64_t I = 0; I < Module.NumGlobals; ++I) {
    const abi::Global *Global = &Module.Globals[I];
    auto [It, End] = All->Globals.equal_range(addressOf(Global->Address));
    while (It != End)
      It = It->second == Global ? All->Globals.erase(It) : std::next(It);
  }
  for (uint64_t I = 0; I < Module.NumStubs; ++I)
    All->FormerKernels[Module.Stubs[I].Address] = Module.Stubs[I].MangledName;
  All->WithInitCheck.erase(&Module);
  All->WithExposedKernels.erase(&Module);
  if (All->WithKernels.erase(&Module))
    ++Generation;
}

void enableInitCheck(const abi::Module &Module) {
  Locked<Modules> All;
  if (!Module.NumStubs)
    return;
  All->WithInitCheck.insert(&Module);
  ++Generation;
  AnyInitCheck = true;
}

std::vector<const void *> kernelsWithInitCheck() {
  Locked<Modules> All;
  std::vector<const void *> Stubs;
  Stubs.reserve(All->WithInitCheck.size());
  for (const abi::Module *Module : All->WithInitCheck)
    Stubs.push_back(Module->Stubs[0].Address);
  return Stubs;
}

uint64_t kernelGeneration() { return Generation; }

std::optional<abi::Global> findGlobal(uintptr_t Address) {
  Locked<Modules> All;
  const auto *Found = findRange(All->Globals, Address, [](const auto &Each) {
    return Each.first + Each.second->Variable->Size;
  });
  return Found ? std::optional(*Found->second) : std::nullopt;
}

std::string kernelName(const void *Stub) {
  Locked<Modules> All;
  const abi::Stub *Found = All->find(Stub).second;
  auto Former = All->FormerKernels.find(All->stubOf(Stub));
  if (!Found && Former == All->FormerKernels.end())
    return "a kernel";
  std::string Name =
      demangle(Found ? Found->MangledName : Former->second.c_str());
  for (std::string_view Noise : {"__device_stub__", "(anonymous namespace)::"})
    if (size_t At = Name.find(Noise); At != Name.npos)
      Name.erase(At, Noise.size());
  if (Name.rfind("void ", 0) == 0)
    Name.erase(0, 5);
  return shortName(Name);
}

std::string mangledKernelName(const void *Stub) {
  Locked<Modules> All;
  const abi::Stub *Found = All->find(Stub).second;
  return Found ? Found->MangledName : "";
}

void addKernelHandle(const void *Handle, const void *Stub) {
  Locked<Modules> All;
  All->Handles[Handle] = Stub;
}

const void *stubOf(const void *Kernel) {
  Locked<Modules> All;
  return All->stubOf(Kernel);
}

const void *kernelImage(const void *Stub) {
  Locked<Modules> All;
  const abi::Module *Module = All->find(Stub).first;
  return Module ? Module->Image : nullptr;
}

std::vector<const void *> exposedKernels() {
  Locked<Modules> All;
  std::vector<const void *> Stubs;
  Stubs.reserve(All->WithExposedKernels.size());
  for (const abi::Module *Module : All->WithExposedKernels)
    Stubs.push_back(Module->ExposedStub);
  return Stubs;
}

} // namespace cucheck
