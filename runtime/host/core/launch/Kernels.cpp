#include "core/launch/Kernels.h"

#include "core/Modules.h"
#include "core/memory/Registry.h"
#include "cucheck/abi/Order.h"

namespace cucheck {

/// Drops the loaded kernels if a module has come or gone, since the address of
/// a stub may then be another kernel's. Needs the state lock.
static void catchUpWithModules() {
  static uint64_t Generation = 0;
  if (uint64_t Now = kernelGeneration(); std::exchange(Generation, Now) != Now)
    for (const auto &Each : registry().contexts())
      Each->forgetModules();
}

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
  return true;
}

std::vector<CUfunction> Kernel::clones() const {
  std::vector<CUfunction> Found;
  for (const Clone &T : {General, Fast, Tracing})
    if (T.Function)
      Found.push_back(T.Function);
  return Found;
}

static std::shared_ptr<Kernel> load(const void *Stub, CUfunction Entry,
                                    Context &Current) {
  const Driver &D = driver();
  auto K = std::make_shared<Kernel>();
  K->Entry = Entry;
  CUmodule Module = nullptr;
  if (D.cuFuncGetModule(&Module, Entry) != CUDA_SUCCESS)
    return K;
  {
    StateLock Lock;
    Current.bind(Module);
  }

  K->Name = mangledKernelName(Stub);
  CUdeviceptr Info = 0;
  size_t Size = 0;
  if (D.cuModuleGetGlobal(&Info, &Size, Module,
                          cat(K->Name, abi::InfoSuffix).c_str()) !=
      CUDA_SUCCESS)
    return K;
  std::string Bytes(Size, '\0');
  K->IsChecked = Current.read(Bytes.data(), Info, Size) && parseInfo(Bytes, *K);
  auto LoadClone = [&](Clone &T, bool Exists, const char *Suffix) {
    if (K->IsChecked && Exists &&
        D.cuModuleGetFunction(&T.Function, Module,
                              cat(K->Name, Suffix).c_str()) == CUDA_SUCCESS)
      T.MaxThreads = functionAttribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                       T.Function);
    else
      T = {};
  };
  LoadClone(K->General, K->has(abi::KernelInfo::HasClone), abi::CloneSuffix);
  LoadClone(K->Fast, K->has(abi::KernelInfo::HasFastClone), abi::FastSuffix);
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

std::shared_ptr<const Kernel> findKernel(const ApiCall &C, const void *Stub) {
  Stub = stubOf(Stub);
  {
    StateLock Lock;
    if (Context *Current = registry().currentContext()) {
      catchUpWithModules();
      if (auto Found = Current->Kernels.find(Stub);
          Found != Current->Kernels.end())
        return Found->second;
    }
  }

  // Loading may wait for the device, so other threads are not held up.
  RelaxedCapture Relaxed;
  LastErrorGuard Guard(C);
  cudaFunction_t Entry = nullptr;
  cudaError_t Result = C.cudaGetFuncBySymbol(&Entry, Stub);
  if (Result != cudaSuccess)
    Guard.restore();
  std::unique_lock Lock(stateMutex());
  Context *Current = registry().currentContext();
  if (!Current || Result == cudaErrorMemoryAllocation)
    return nullptr;
  Lock.unlock();
  std::shared_ptr<Kernel> K =
      Result == cudaSuccess ? load(Stub, Entry, *Current) : nullptr;
  Lock.lock();
  catchUpWithModules();
  return Current->Kernels[Stub] = K;
}

void prepareExposedKernels(const ApiCall *C) {
  std::unique_lock Lock(stateMutex());
  catchUpWithModules();
  std::vector<const void *> Exposed = exposedKernels();
  if (Exposed.empty())
    return;
  Lock.unlock();
  if (C)
    for (const void *Stub : Exposed)
      findKernel(*C, Stub);
  Lock.lock();
  if (Context *Current = registry().currentContext())
    registry().publish(*Current);
}

} // namespace cucheck
