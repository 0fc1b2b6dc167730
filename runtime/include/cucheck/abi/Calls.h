// What checked host code gives the host runtime. Not for users.

#ifndef CUCHECK_ABI_CALLS_H
#define CUCHECK_ABI_CALLS_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cucheck::abi {

/// How the bytes of an element are to be read.
enum class TypeClass : uint32_t { Other, Byte, Signed, Unsigned, Floating };

/// What the source says about one argument of a call.
struct Argument {
  enum : uint32_t {
    /// The first argument of cudaMalloc or the like is not the address of a
    /// pointer: it is an array, or it is not an address at all.
    ArrayTarget = 1 << 0,
    NonAddressTarget = 1 << 1,
    /// It is written as `&name`.
    AddressTaken = 1 << 2,
    /// A number that is written as a floating-point one.
    Floating = 1 << 3,
    /// A number that is evidently in bytes, as one with a sizeof in it is.
    InBytes = 1 << 4,
  };
  const char *Name;
  /// The type that it points to; for cudaMalloc's `T **`, that is T.
  const char *Type;
  uint32_t TypeSize;
  TypeClass Class;
  uint32_t Flags;
};

/// A call in the source. The plugin emits one, writable, for each.
struct Site {
  enum : uint32_t {
    ResultUsed = 1 << 0,
    /// The call is in a library's header, so a report takes the user's line
    /// from the call stack.
    InLibrary = 1 << 1,
    PerThreadStream = 1 << 2,
    ChecksRaces = 1 << 3,
    /// The runtime's own, for a caller that cucheck did not compile.
    IsUnchecked = 1 << 4,
  };
  const char *File;
  uint32_t Line;
  uint32_t Column;
  const char *Callee;
  uint32_t Flags;
  uint32_t NumArguments;
  const Argument *Arguments;
  /// A mistake that the compiler found in the call, for the runtime to report,
  /// or null. It has three lines: the tag of a kind, a message and a hint. The
  /// runtime clears it once reported.
  const char *Mistake;
  /// The runtime's own copy, which outlives an unloaded library.
  void *Interned;
};

/// The functions of a module's own cudart that the runtime calls.
#define CUCHECK_CUDART_FUNCTIONS(X)                                            \
  X(cudaGetErrorName)                                                          \
  X(cudaGetErrorString)                                                        \
  X(cudaGetFuncBySymbol)                                                       \
  X(cudaGetLastError)                                                          \
  X(cudaGetSymbolSize)                                                         \
  X(cudaPeekAtLastError)                                                       \
  X(cudaGetSymbolAddress)

enum class Cudart : uint32_t {
#define CUCHECK_ENUMERATOR(Name) Name,
  CUCHECK_CUDART_FUNCTIONS(CUCHECK_ENUMERATOR)
#undef CUCHECK_ENUMERATOR
      Count
};

/// A pointer argument, and the base pointer that it was computed from.
struct PointerOrigin {
  const void *Value;
  const void *Base;
};

/// Describes the call to a wrapper, whose last argument it is.
struct Call {
  Site *Where;
  void *Real;
  /// Null for a call of the driver API.
  void *const *CudartFunctions;
  uint64_t NumOrigins;
  const PointerOrigin *Origins;
};

/// A global or stack variable in host memory.
struct HostVariable {
  const char *Name;
  const char *File;
  uint32_t Line;
  uint32_t Column;
  uint64_t Size;
};

struct Global {
  const void *Address;
  const HostVariable *Variable;
};

/// A kernel's host stub, by whose address host code refers to the kernel.
struct Stub {
  const void *Address;
  /// The kernel's name in device code, or failing that the stub's own.
  const char *MangledName;
};

/// One translation unit.
struct Module {
  /// Folders whose files are not the user's, one a line.
  const char *LibraryFolders;
  /// Maps the relative paths in the debug line table to absolute ones. Each of
  /// the user's files has two lines: the relative path, then the absolute one.
  const char *RelativeFiles;
  /// The GPU code that the kernels were compiled to, or null.
  const void *Image;
  /// The stub of a kernel whose address the program takes, or null.
  const void *ExposedStub;
  uint64_t NumGlobals;
  const Global *Globals;
  uint64_t NumStubs;
  const Stub *Stubs;
};

} // namespace cucheck::abi

#endif
