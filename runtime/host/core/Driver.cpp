#include "core/Driver.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

namespace cucheck {

template <typename... Parameters>
static void load(void *Library, const char *Name,
                 CUresult (*&Function)(Parameters...)) {
  Function =
      reinterpret_cast<CUresult (*)(Parameters...)>(dlsym(Library, Name));
  if (!Function)
    Function = [](Parameters...) { return CUDA_ERROR_NOT_SUPPORTED; };
}

static std::atomic<const char *> CpuSuccessName;

static void *openDriver() {
  if (Dl_info Info; CpuSuccessName && dladdr(CpuSuccessName, &Info))
    return dlopen(Info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  // The program may have brought a driver along. Failing that, a null handle
  // finds nothing either.
  return dlsym(RTLD_DEFAULT, "cuCtxGetCurrent")
             ? RTLD_DEFAULT
             : dlopen("libcuda.so.1", RTLD_LAZY);
}

Driver::Driver() {
  void *Library = openDriver();
#define CUCHECK_STRING(Name) #Name
#define CUCHECK_LOAD(Name) load(Library, CUCHECK_STRING(Name), Name);
  CUCHECK_DRIVER_FUNCTIONS(CUCHECK_LOAD)
#undef CUCHECK_LOAD
#undef CUCHECK_STRING
  // Drivers before 12.3 know nothing of edge data, and so their edges have
  // none.
  static CUresult (*GetCaptureInfo)(CUstream, CUstreamCaptureStatus *,
                                    cuuint64_t *, CUgraph *,
                                    const CUgraphNode **, size_t *);
  load(Library, "cuStreamGetCaptureInfo_v2", GetCaptureInfo);
  if (!dlsym(Library, "cuStreamGetCaptureInfo_v3"))
    cuStreamGetCaptureInfo_v3 =
        [](CUstream Stream, CUstreamCaptureStatus *Status, cuuint64_t *Id,
           CUgraph *Graph, const CUgraphNode **Nodes,
           const CUgraphEdgeData **Edges, size_t *Count) {
          if (Edges)
            *Edges = nullptr;
          return GetCaptureInfo(Stream, Status, Id, Graph, Nodes, Count);
        };
  dlerror();
}

const Driver &driver() { return singleton<Driver>(); }

[[noreturn]] static void refuseTwoDevices() {
  std::fputs("cucheck: error: this process has checked code for a GPU and for "
             "the CPU device; build all of it with --device=cpu, or none, "
             "and link it with cucheck++, which leaves NVIDIA's cudart out\n",
             stderr);
  std::_Exit(1);
}

void useCpuDevice(const char *SuccessName) {
  CpuSuccessName = SuccessName;
  if (reinterpret_cast<void *>(driver().cuCtxGetCurrent) !=
      dlsym(openDriver(), "cuCtxGetCurrent"))
    refuseTwoDevices();
}

void requireSameDevice(FunctionRef<const char *()> SuccessName) {
  if (CpuSuccessName && CpuSuccessName != SuccessName())
    refuseTwoDevices();
}

void requireSupportedDriver(CUcontext Current) {
  unsigned long long Id = 0;
  if (driver().cuCtxGetId(Current, &Id) != CUDA_ERROR_NOT_SUPPORTED)
    return;
  std::fputs("cucheck: error: the NVIDIA driver is too old for kernels to be "
             "checked; install one for CUDA 12.0 or later\n",
             stderr);
  std::_Exit(1);
}

bool isCapturing(CUstream Stream) {
  if (!Stream || Stream == CU_STREAM_LEGACY)
    return false;
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver().cuStreamIsCapturing(Stream, &Status) != CUDA_SUCCESS ||
         Status != CU_STREAM_CAPTURE_STATUS_NONE;
}

uint64_t contextId(CUcontext Handle) {
  unsigned long long Id = 0;
  return Handle && driver().cuCtxGetId(Handle, &Id) == CUDA_SUCCESS ? Id : 0;
}

uint64_t currentContextId() {
  CUcontext Handle = nullptr;
  return driver().cuCtxGetCurrent(&Handle) == CUDA_SUCCESS ? contextId(Handle)
                                                           : 0;
}

CUdeviceptr mapToDevice(void *Host, size_t Size) {
  CUdeviceptr OnDevice = 0;
  if (driver().cuMemHostRegister(Host, Size, CU_MEMHOSTREGISTER_DEVICEMAP) ==
      CUDA_SUCCESS)
    driver().cuMemHostGetDevicePointer(&OnDevice, Host, 0);
  return OnDevice;
}

int functionAttribute(CUfunction_attribute Which, CUfunction Function) {
  int Value = 0;
  if (Function)
    driver().cuFuncGetAttribute(&Value, Which, Function);
  return Value;
}

int deviceAttribute(CUdevice_attribute Which, CUdevice Device) {
  int Value = 0;
  driver().cuDeviceGetAttribute(&Value, Which, Device);
  return Value;
}

int residentBlocks(CUfunction Function, int Threads, size_t SharedBytes) {
  int Blocks = 0;
  if (Function)
    driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, Function,
                                                         Threads, SharedBytes);
  return Blocks;
}

} // namespace cucheck
