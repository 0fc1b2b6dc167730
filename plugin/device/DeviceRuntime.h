// The device runtime, which is embedded in the plugin as bitcode.

#ifndef CUCHECK_DEVICE_DEVICERUNTIME_H
#define CUCHECK_DEVICE_DEVICERUNTIME_H

#include "llvm/IR/IRBuilder.h"

namespace cucheck {

/// NVPTX's address spaces.
enum AddressSpace : unsigned {
  GenericSpace = 0,
  GlobalSpace = 1,
  SharedSpace = 3,
  ConstantSpace = 4,
  LocalSpace = 5,
  ParameterSpace = 101,
};

inline bool isKernel(const llvm::Function &F) {
  return F.getCallingConv() == llvm::CallingConv::PTX_Kernel;
}

/// Whether \p F is one of the functions that the driver provides.
inline bool isSystemCall(const llvm::Function &F) {
  return llvm::is_contained({"vprintf", "__assertfail", "malloc", "free"},
                            F.getName());
}

/// What the runtime is told of the code that calls it.
struct Caller {
  /// The number of the launch that it runs in, or 0; an i32.
  llvm::Value *Launch;
  /// The frames that it can see, as Abi.h describes them; an i64.
  llvm::Value *Scope;
};

class DeviceRuntime {
public:
  /// runtime/device/Entry.cu, or runtime/device/shadow/Entry.cu.
  enum Part { Memory, Shadow };
  explicit DeviceRuntime(llvm::Module &M, Part Which = Memory);

  /// Calls the part's function that is named __cucheck_<Name>.
  llvm::CallInst *call(llvm::IRBuilder<> &B, llvm::StringRef Name,
                       llvm::ArrayRef<llvm::Value *> Arguments);

  /// Has the module hold one of the part's kernels.
  void offer(llvm::StringRef Kernel);

  /// Brings in the functions that were called.
  void link(bool Optimize, bool IsRelocatable);

private:
  llvm::Module &M;
  Part Which;
  std::unique_ptr<llvm::Module> Library;
};

/// The name that \p V calls the runtime by, or "".
llvm::StringRef runtimeCallName(const llvm::Value &V);

} // namespace cucheck

#endif
