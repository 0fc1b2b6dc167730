// The functions of cudart that only compiler-generated code calls. The handle
// of a fat binary is the address of its Image.

#include "api/Api.h"

using namespace cucheck::cpu;

namespace {

struct FatBinaryWrapper {
  int Magic, Version;
  const Image *Code;
};

struct Configuration {
  dim3 Grid, Block;
  size_t SharedBytes;
  void *Stream;
  /// Computing a launch's arguments may make another launch, so these nest.
  Configuration *Outer;
};

} // namespace

// A raw pointer, because static destructors can launch kernels after the
// thread's thread_local objects have been destroyed.
static thread_local Configuration *Innermost;

CUCHECK_EXPORT const Image *
__cudaRegisterFatBinary(const FatBinaryWrapper *Wrapper) {
  modules().add(Wrapper->Code);
  return Wrapper->Code;
}

CUCHECK_EXPORT void __cudaRegisterFatBinaryEnd(const Image *) {}

CUCHECK_EXPORT void __cudaUnregisterFatBinary(const Image *Code) {
  modules().remove(Code);
}

CUCHECK_EXPORT int __cudaRegisterFunction(const Image *Code, const void *Stub,
                                          const char *, const char *Name) {
  modules().addSymbol(Code, Stub, Name);
  return 0;
}

CUCHECK_EXPORT void __cudaRegisterVar(const Image *Code, const void *Shadow,
                                      const char *, const char *Name) {
  modules().addSymbol(Code, Shadow, Name);
}

CUCHECK_EXPORT void __cudaRegisterManagedVar(const Image *Code, void **Pointer,
                                             const char *, const char *Name) {
  modules().addManaged(Code, Pointer, Name);
}

CUCHECK_EXPORT char __cudaInitModule(const Image *Code) {
  return attempt([&](cudaError_t &) {
           context().enter();
           modules().load(Code);
         }) == cudaSuccess;
}

CUCHECK_EXPORT unsigned __cudaPushCallConfiguration(dim3 Grid, dim3 Block,
                                                    size_t SharedBytes,
                                                    void *Stream) {
  Innermost = new Configuration{Grid, Block, SharedBytes, Stream, Innermost};
  return 0;
}

CUCHECK_EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *Grid, dim3 *Block,
                                                      size_t *SharedBytes,
                                                      void **Stream) {
  if (!Innermost)
    return remember(cudaErrorMissingConfiguration);
  Configuration Top = *Innermost;
  delete std::exchange(Innermost, Top.Outer);
  *Grid = Top.Grid;
  *Block = Top.Block;
  *SharedBytes = Top.SharedBytes;
  *Stream = Top.Stream;
  return cudaSuccess;
}
