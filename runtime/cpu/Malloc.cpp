// The linker sends this library's own calls of malloc here, straight to glibc.
// Each failed CUDA call allocates an exception, and the program's malloc may
// call CUDA, which could fail again.

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming): the linker fixes these names.
extern "C" {
void *__libc_malloc(size_t Size);
void *__libc_realloc(void *Block, size_t Size);
void __libc_free(void *Block);

void *__wrap_malloc(size_t Size) { return __libc_malloc(Size); }
void *__wrap_realloc(void *Block, size_t Size) {
  return __libc_realloc(Block, Size);
}
void __wrap_free(void *Block) { __libc_free(Block); }
}
// NOLINTEND(readability-identifier-naming)
