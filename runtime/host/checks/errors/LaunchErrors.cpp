// Explains in numbers why a launch failed.

#include "checks/errors/Errors.h"
#include "core/Modules.h"

namespace cucheck {

static std::string shape(const dim3 &Size) {
  return coordinates({Size.x, Size.y, Size.z});
}

static Explanation explainArchitecture(const ApiCall &C, const void *Stub,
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
  return [=, At = C.place(), Error = C.Result,
          Text = errorText(C)](bool WasIgnored) {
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

static Explanation explainLaunchError(const ApiCall &C,
                                      const op::LaunchKernel &Op) {
  const LaunchRequest &Request = Op.Request;
  if (killsContext(C.Result) || meansNoGpu(C.Result))
    return explainError(C);
  CUdevice Device = 0;
  driver().cuCtxGetDevice(&Device);
  if (C.Result == cudaErrorNoKernelImageForDevice ||
      C.Result == cudaErrorUnsupportedPtxVersion)
    return explainArchitecture(C, Request.Stub, Device);

  std::optional<Cause> Found = findExceededLimit(
      Request, Device, Op.Code ? Op.Code->Entry : nullptr, C.Result);
  if (!Found)
    return explainError(C);
  return [=, At = C.place(), Text = errorText(C)](bool WasIgnored) {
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

void ErrorCheck::conclude(const ApiCall &C, const op::LaunchKernel &Op) {
  recordFailure(C, [&] { return explainLaunchError(C, Op); });
}

static std::optional<Cause> findCause(const op::SetKernelAttribute &Op,
                                      cudaError_t Error) {
  CUdevice Device = 0;
  if (Error != cudaErrorInvalidValue ||
      Op.Which != cudaFuncAttributeMaxDynamicSharedMemorySize ||
      driver().cuCtxGetDevice(&Device) != CUDA_SUCCESS)
    return std::nullopt;
  int Limit = deviceAttribute(
      CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, Device);
  return Cause{
      cat("it asks for ", Op.Value,
          " bytes of dynamic shared memory; with "
          "the kernel's static shared memory, a block can have ",
          Limit),
      "use smaller tiles; cudaDevAttrMaxSharedMemoryPerBlockOptin gives "
      "each GPU's limit"};
}

void ErrorCheck::conclude(const ApiCall &C, const op::SetKernelAttribute &Op) {
  recordFailure(C, [&] { return explainError(C, findCause(Op, C.Result)); });
}

} // namespace cucheck
