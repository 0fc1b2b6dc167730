// Has an object that uses a runtime tell it, at load, which version built it.

#ifndef CUCHECK_HOST_VERSIONSTAMP_H
#define CUCHECK_HOST_VERSIONSTAMP_H

namespace llvm {
class Module;
} // namespace llvm

namespace cucheck {

/// Whether \p M names anything of cucheck's runtimes.
bool usesRuntime(const llvm::Module &M);

/// A second call does nothing.
void stampVersion(llvm::Module &M);

} // namespace cucheck

#endif
