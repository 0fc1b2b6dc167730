// The operator new of cucheck's own libraries. The program's may hand out
// managed memory, or count its calls. Each library links this and the C++
// library statically, and exports neither; see Exports.map.

#include <cstddef>
#include <new>

extern "C" {
void *__libc_malloc(size_t Size);
void __libc_free(void *Block);
}

// The C++ library's array and nothrow forms call these.

void *operator new(size_t Size) {
  if (void *Block = __libc_malloc(Size))
    return Block;
  throw std::bad_alloc();
}

void operator delete(void *Block) noexcept { __libc_free(Block); }

void operator delete(void *Block, size_t) noexcept { __libc_free(Block); }
