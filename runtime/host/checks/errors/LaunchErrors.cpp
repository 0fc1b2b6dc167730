#include "checks/errors/LaunchErrors.h"

#include "core/Modules.h"

namespace cucheck {

static std::string shape(const dim3 &Size) {
  return coordinates({Size.x, Size.y, Size.z});
}

static Explanation explainArchitecture(const Place &At, const void *Stub,
                                       cudaError_t Error,
                                       const std::string &Text,
                                       CUdevice Device) {
  std::array<char, 128> Name{};
  driver().cuDeviceGetName(Name.data(), Name.size(), Device);
  std::string Gpu = Name.data();
  int Own =
      10 * deviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                           Device) +
      deviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Device);
  // The kernel's code may have been unloaded by the time of the report.
  std::string Built;
  for (unsigned Architecture : builtArchitectures(Stub))
    Built += cat(Built.empty() ? "sm_" : ", sm_", Architecture);
  return [=](bool WasIgnored) {
    Report R(Kind::ArchMismatch, At,
             cat(kernelName(Stub), " did not run: it was built for ",
                 Built.empty() ? "another GPU" : Built, ", and this GPU is sm_",
                 Own));
    R.detail(cat("the GPU is ", Gpu));
    if (Error == cudaErrorUnsupportedPtxVersion)
      R.detail("the program has PTX to fall back on, but the driver is too old "
               "to compile it");
    R.detail(cat("the launch failed with ", Text, outcome(WasIgnored)));
    return R.hint(cat("compile with --offload-arch=sm_", Own));
  };
}

Explanation explainLaunchError(const ApiCall &C, const LaunchRequest &Request,
                               const Kernel *Code, cudaError_t Error) {
  if (killsContext(Error) || meansNoGpu(Error))
    return explainError(C, Error);
  CUdevice Device = 0;
  driver().cuCtxGetDevice(&Device);
  Place At = C.place();
  std::string Text = errorText(C, Error);
  if (Error == cudaErrorNoKernelImageForDevice ||
      Error == cudaErrorUnsupportedPtxVersion)
    return explainArchitecture(At, Request.Stub, Error, Text, Device);

  std::optional<Cause> Found =
      findExceededLimit(Request, Device, Code ? Code->Entry : nullptr, Error);
  if (!Found)
    return explainError(C, Error);
  return [=](bool WasIgnored) {
    return Report(Kind::LaunchConfig, At,
                  cat(kernelName(Request.Stub),
                      Request.IsNode ? " cannot run: " : " did not run: ",
                      Found->Problem))
        .detail(cat("the grid is ", shape(Request.Grid), " and the block is ",
                    shape(Request.Block)))
        .detail(cat(Request.IsNode ? At.callee() : "the launch",
                    " failed with ", Text, outcome(WasIgnored)))
        .hint(Found->Remedy);
  };
}

Explanation explainAttributeError(const ApiCall &C, cudaFuncAttribute Which,
                                  int Value, cudaError_t Error) {
  CUdevice Device = 0;
  if (Error != cudaErrorInvalidValue ||
      Which != cudaFuncAttributeMaxDynamicSharedMemorySize ||
      driver().cuCtxGetDevice(&Device) != CUDA_SUCCESS)
    return explainError(C, Error);
  int Limit = deviceAttribute(
      CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, Device);
  return explainError(
      C, Error,
      Cause{cat("it asks for ", Value,
                " bytes of dynamic shared memory; with "
                "the kernel's static shared memory, a block can have ",
                Limit),
            "use smaller tiles; cudaDevAttrMaxSharedMemoryPerBlockOptin gives "
            "each GPU's limit"});
}

} // namespace cucheck
