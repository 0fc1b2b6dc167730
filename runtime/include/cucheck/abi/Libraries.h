// What the plugin and the host runtime agree on for calls of cuBLAS, cuFFT,
// cuRAND and NCCL.
//
// The runtime is built without these libraries and their headers. So the plugin
// passes each function's declaration along, as the program's own header has it,
// and the runtime finds the arguments by the names of their parameters.

#ifndef CUCHECK_ABI_LIBRARIES_H
#define CUCHECK_ABI_LIBRARIES_H

#include "cucheck/abi/Calls.h"

namespace cucheck::abi {

/// The functions by which the runtime asks a library about a handle.
#define CUCHECK_LIBRARY_GETTERS(X)                                             \
  X(cublasGetPointerMode_v2)                                                   \
  X(cublasGetStream_v2)                                                        \
  X(cublasLtMatmulDescGetAttribute)                                            \
  X(cublasLtMatrixLayoutGetAttribute)                                          \
  X(cublasLtMatrixTransformDescGetAttribute)                                   \
  X(ncclCommCount)                                                             \
  X(ncclCommUserRank)

// NOLINTBEGIN(readability-identifier-naming): these are the libraries' names.
enum class Getter : uint32_t {
#define CUCHECK_ENUMERATOR(Name) Name,
  CUCHECK_LIBRARY_GETTERS(CUCHECK_ENUMERATOR)
#undef CUCHECK_ENUMERATOR
};
// NOLINTEND(readability-identifier-naming)

/// A module has one, writable, for each such function that it calls.
struct LibraryFunction {
  /// Its Callee is the symbol, and its Arguments are the parameters. For an
  /// array of pointers, the flag ArrayTarget is set, and the type is the one
  /// that those point to.
  Site *Declaration;
  /// Calls the function. Each argument is a word, and integers are
  /// sign-extended.
  int (*Invoke)(const uint64_t *Arguments);
  /// Null for each one that the program has not declared, or not linked.
  void *const *Getters;
  /// The runtime's own. Starts as null.
  void *Known;
};

} // namespace cucheck::abi

#endif
