// What the loaded translation units have said about themselves.

#ifndef CUCHECK_HOST_CORE_MODULES_H
#define CUCHECK_HOST_CORE_MODULES_H

#include "cucheck/abi/Calls.h"
#include "report/Sources.h"

#include <atomic>
#include <optional>
#include <string>
#include <vector>

namespace cucheck {

void addModule(const abi::Module &Module);
void removeModule(const abi::Module &Module);

/// Records which functions a checked translation unit defines and calls. That
/// shows whether the program has host code of its own that cucheck did not
/// compile: `main`, or a function that checked code calls and that is declared
/// outside the system's and CUDA's headers.
void addLinkage(const abi::bias::Linkage &Unit);

void enableInitCheck(const abi::Module &Module);
inline std::atomic<bool> AnyInitCheck, AnyRaceCheck;
/// Whether a module that was compiled with that check has ever been loaded.
inline bool hasInitCheck() { return AnyInitCheck; }
inline bool hasRaceCheck() {
  return AnyRaceCheck.load(std::memory_order_relaxed);
}
/// One kernel from each module that has the init check.
std::vector<const void *> kernelsWithInitCheck();

/// Changes whenever a module with kernels comes or goes.
uint64_t kernelGeneration();

/// The global variable that holds \p Address.
std::optional<abi::Global> findGlobal(uintptr_t Address);

/// The kernel's name and parameter types, as the source has them.
std::string kernelName(const void *Stub);

/// The kernel's name in device code; empty if cucheck did not compile it.
std::string mangledKernelName(const void *Stub);

/// Records that the cudaKernel_t \p Handle may stand for \p Stub from now on.
void addKernelHandle(const void *Handle, const void *Stub);
/// \p Kernel is a stub or a cudaKernel_t.
const void *stubOf(const void *Kernel);

/// Records that \p Handle is that of a kernel in code which the program has
/// loaded itself. It then serves as a stub. \p Name is mangled, or empty.
void addLoadedKernel(const void *Handle, const std::string &Name);
bool isLoadedKernel(const void *Handle);
/// Whether the program has a kernel with that mangled name built in.
bool isLinkedKernel(std::string_view Name);
bool isLinkedStub(const void *Stub);

/// The fat binary with the kernel's code, or null.
const void *kernelImage(const void *Stub);

/// One kernel from each module that has exposed kernels: those whose address
/// the program takes, so that unchecked code might launch them.
std::vector<const void *> exposedKernels();

} // namespace cucheck

#endif
