#include "core/launch/Kernels.h"

#include "core/Modules.h"
#include "core/memory/Registry.h"
#include "report/RunCounts.h"

namespace cucheck {

/// What identifyKernel has found, by handle.
struct Identities
    : std::unordered_map<const void *, std::shared_ptr<const Kernel>> {};

/// Drops the loaded kernels if a module has come or gone, since the address of
/// a stub may then be another kernel's. Needs the state lock.
static void catchUpWithModules() {
  static uint64_t Generation = 0;
  if (uint64_t Now = kernelGeneration(); std::exchange(Generation, Now) == Now)
    return;
  singleton<Identities>().clear();
  for (const auto &Each : registry().contexts())
    Each->forgetModules();
}

/// Null if \p Handle is neither a CUfunction nor a CUkernel.
static CUfunction functionOf(const void *Handle) {
  auto *Function = static_cast<CUfunction>(const_cast<void *>(Handle));
  CUmodule Module = nullptr;
  return driver().cuFuncGetModule(&Module, Function) == CUDA_SUCCESS ||
                 driver().cuKernelGetFunction(
                     &Function, reinterpret_cast<CUkernel>(Function)) ==
                     CUDA_SUCCESS
             ? Function
             : nullptr;
}

static bool wantsShadowChecks() {
  const char *Given = std::getenv("CUCHECK_RUN_CHECKS");
  std::string_view List = Given ? Given : "";
  return hasInitCheck() || hasRaceCheck() ||
         std::ranges::any_of(std::array{"all", "init", "race"}, [&](auto Name) {
           return List.find(Name) != List.npos;
         });
}

void forgetLoadedKernels(CUmodule Module) {
  auto IsGone = [&](const auto &Entry) {
    const auto &K = Entry.second;
    return K && K->IsLoadedByProgram && (!Module || K->Module == Module);
  };
  std::erase_if(singleton<Identities>(), IsGone);
  for (const auto &Each : registry().contexts()) {
    for (const auto &Entry : Each->Kernels)
      if (IsGone(Entry))
        Each->unbind(Entry.second->Module);
    std::erase_if(Each->Kernels, IsGone);
  }
}

/// Whether code has been unloaded unseen, and the handle is now another's.
static bool isStale(const void *Handle, const Kernel &Known) {
  const char *Name = nullptr;
  return Handle == Known.Entry &&
         driver().cuFuncGetName(&Name, Known.Entry) == CUDA_SUCCESS &&
         Known.Name != Name;
}

std::shared_ptr<const Kernel> identifyKernel(const void *Handle) {
  {
    StateLock Lock;
    catchUpWithModules();
    if (auto Found = singleton<Identities>().find(Handle);
        Found != singleton<Identities>().end()) {
      if (!isStale(Handle, *Found->second))
        return Found->second;
      forgetLoadedKernels();
    }
  }
  RelaxedCapture Relaxed;
  auto K = std::make_shared<Kernel>();
  K->IsLoadedByProgram = true;
  CUmodule &Module = K->Module;
  if (!Handle || !(K->Entry = functionOf(Handle)) ||
      driver().cuFuncGetModule(&Module, K->Entry) != CUDA_SUCCESS)
    return nullptr;
  const char *Name = nullptr;
  driver().cuFuncGetName(&Name, K->Entry);
  K->Name = Name ? Name : "";
  CUdeviceptr Info = 0;
  K->IsChecked = driver().cuModuleGetGlobal(
                     &Info, nullptr, Module,
                     cat(K->Name, abi::InfoSuffix).c_str()) == CUDA_SUCCESS;
  addLoadedKernel(Handle, K->Name);
  if (K->IsChecked && wantsShadowChecks() && !isLinkedKernel(K->Name))
    announce("the init and race checks do not apply within kernels that are "
             "compiled or loaded at run time");
  StateLock Lock;
  return singleton<Identities>()[Handle] = K;
}

void countLaunch(const void *Stub, const Kernel &Code, bool IsChecked) {
  RunCounts *Counts = runCounts();
  if (!Counts)
    return;
  ++(IsChecked ? Counts->CheckedLaunches : Counts->UncheckedLaunches);
  // A kernel is loaded anew after some module has come or gone.
  struct Counted : std::set<std::pair<const void *, std::string>> {};
  if (std::exchange(Code.WasCounted, true) ||
      !singleton<Counted>().emplace(Stub, Code.Name).second)
    return;
  ++(IsChecked ? Counts->CheckedKernels : Counts->UncheckedKernels);
  Counts->CheckedAccesses += Code.Accesses.Checked;
  Counts->UncheckedAccesses += Code.Accesses.Unchecked;
  if (!IsChecked && !Code.Name.empty())
    noteUncheckedLaunch(Code.Name);
}

std::shared_ptr<const Kernel> findKernel(const ApiCall &C, const void *Stub) {
  Stub = stubOf(Stub);
  bool IsLoadedByProgram =
      isLoadedKernel(Stub) || (C.isOfDriver() && !isLinkedStub(Stub));
  if (IsLoadedByProgram)
    if (auto Known = identifyKernel(Stub); !Known || !Known->IsChecked)
      return Known;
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
  cudaError_t Result = cudaSuccess;
  if (IsLoadedByProgram)
    Entry = functionOf(Stub);
  else if ((Result = C.cudaGetFuncBySymbol(&Entry, Stub)) != cudaSuccess)
    Guard.restore();
  std::unique_lock Lock(stateMutex());
  Context *Current = registry().currentContext();
  // The stub's own cudart may yet know it.
  if (!Current || Result == cudaErrorMemoryAllocation ||
      (Result != cudaSuccess && C.isOfDriver()))
    return nullptr;
  Lock.unlock();
  std::shared_ptr<Kernel> K =
      Result == cudaSuccess ? loadKernel(Stub, Entry, *Current) : nullptr;
  if (K)
    K->IsLoadedByProgram = IsLoadedByProgram;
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
  if (C && !C->isOfDriver())
    for (const void *Stub : Exposed)
      findKernel(*C, Stub);
  Lock.lock();
  if (Context *Current = registry().currentContext())
    registry().publish(*Current);
}

} // namespace cucheck
