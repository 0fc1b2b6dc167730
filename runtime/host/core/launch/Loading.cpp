// Reads what the device pass has published about a kernel, and finds its
// clones.

#include "core/Modules.h"
#include "core/launch/Kernels.h"
#include "core/memory/Registry.h"
#include "cucheck/abi/Order.h"

namespace cucheck {

template <typename T>
static std::vector<T> readArray(const char *Bytes, size_t Count) {
  std::vector<T> Items(Count);
  std::copy_n(Bytes, Count * sizeof(T), reinterpret_cast<char *>(Items.data()));
  return Items;
}

static bool parseInfo(const std::string &Bytes, Kernel &K) {
  if (Bytes.size() < sizeof(K.Info))
    return false;
  std::memcpy(&K.Info, Bytes.data(), sizeof(K.Info));
  size_t Nodes = sizeof(K.Info) + K.Info.NumSlots * sizeof(abi::KernelSlot);
  size_t Obligations = Nodes + K.Info.NumNodes * sizeof(abi::proof::Node);
  size_t Strings =
      Obligations + K.Info.NumObligations * sizeof(abi::proof::Obligation);
  if (Strings > Bytes.size())
    return false;
  K.Proof = {readArray<abi::proof::Node>(&Bytes[Nodes], K.Info.NumNodes),
             readArray<abi::proof::Obligation>(&Bytes[Obligations],
                                               K.Info.NumObligations),
             K.Info.NumSlots};
  auto NextString = [&] {
    const char *Text = intern(Bytes.c_str() + std::min(Strings, Bytes.size()));
    Strings += std::strlen(Text) + 1;
    return Text;
  };
  for (const abi::KernelSlot &Slot :
       readArray<abi::KernelSlot>(&Bytes[sizeof(K.Info)], K.Info.NumSlots)) {
    const char *Name = NextString();
    K.Slots.push_back({Slot.Parameter,
                       Slot.Offset,
                       Slot.Flags,
                       Name,
                       {NextString(), Slot.TypeSize, Slot.Class}});
  }
  if (Strings + sizeof(K.Accesses) <= Bytes.size())
    std::memcpy(&K.Accesses, &Bytes[Strings], sizeof(K.Accesses));
  return true;
}

std::vector<CUfunction> Kernel::clones() const {
  std::vector<CUfunction> Found;
  for (const Clone &T : {General, Fast, Resident, Tracing})
    if (T.Function)
      Found.push_back(T.Function);
  return Found;
}

std::optional<KernelRecord> Kernel::readRecord(const char *Suffix,
                                               const Context &Current) const {
  KernelRecord Found;
  size_t Size = 0;
  if (driver().cuModuleGetGlobal(&Found.Address, &Size, Module,
                                 cat(Name, Suffix).c_str()) != CUDA_SUCCESS)
    return Found;
  Found.Bytes.resize(Size);
  if (!Current.read(Found.Bytes.data(), Found.Address, Size))
    return std::nullopt;
  return Found;
}

std::optional<std::vector<ParameterPlace>> Kernel::parameterPlaces() const {
  std::vector<ParameterPlace> Places(Info.NumParameters);
  for (size_t I = 0; I < Places.size(); ++I)
    if (driver().cuFuncGetParamInfo(Entry, I, &Places[I].Offset,
                                    &Places[I].Size) != CUDA_SUCCESS)
      return std::nullopt;
  return Places;
}

static bool readAssumptions(Kernel &K, const Context &Current) {
  using abi::assumptions::Step;
  auto Found = K.readRecord(abi::assumptions::Suffix, Current);
  if (Found)
    K.Assumptions = LaunchAssumptions(readArray<Step>(
        Found->Bytes.data(), Found->Bytes.size() / sizeof(Step)));
  return Found.has_value();
}

static int staticShared(CUfunction Function) {
  return functionAttribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, Function);
}

std::shared_ptr<Kernel> loadKernel(const void *Stub, CUfunction Entry,
                                   Context &Current) {
  const Driver &D = driver();
  auto K = std::make_shared<Kernel>();
  K->Entry = Entry;
  CUmodule &Module = K->Module;
  if (D.cuFuncGetModule(&Module, Entry) != CUDA_SUCCESS)
    return K;
  {
    StateLock Lock;
    Current.bind(Module);
  }

  K->Name = mangledKernelName(Stub);
  auto Info = K->readRecord(abi::InfoSuffix, Current);
  if (Info && !Info->Address)
    return K;
  K->IsChecked =
      Info && parseInfo(Info->Bytes, *K) && readAssumptions(*K, Current);
  auto LoadClone = [&](Clone &T, bool Exists, const char *Suffix) {
    if (K->IsChecked && Exists &&
        D.cuModuleGetFunction(&T.Function, Module,
                              cat(K->Name, Suffix).c_str()) == CUDA_SUCCESS)
      T.MaxThreads = functionAttribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                       T.Function);
    else
      T = {};
    T.HasMoreShared =
        T.Function && staticShared(T.Function) > staticShared(Entry);
  };
  LoadClone(K->General, K->has(abi::KernelInfo::HasClone), abi::CloneSuffix);
  LoadClone(K->Fast, K->has(abi::KernelInfo::HasFastClone), abi::FastSuffix);
  LoadClone(K->Resident, K->has(abi::KernelInfo::HasResidentClone),
            abi::ResidentSuffix);
  LoadClone(K->Tracing, hasRaceCheck(), abi::order::CloneSuffix);

  StateLock Lock;
  Current.HasOpenStack |= K->has(abi::KernelInfo::HasOpenStack);
  std::vector<CUfunction> Versions = K->clones();
  Versions.push_back(Entry);
  for (CUfunction Version : Versions)
    Current.LargestFrame = std::max<size_t>(
        Current.LargestFrame,
        functionAttribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, Version));
  return K;
}

} // namespace cucheck
