// Corrects, as clang reads a file, the spellings that nvcc lets pass and clang
// does not. Code that clang accepts stays as it is, and no line moves.
//
//   k<< <1, 1>> >()                       k<<< 1, 1>>> ()
//   asm("mov.u32 %0, %laneid;" : ...)     asm("mov.u32 %0, %%laneid;" : ...)
//   asm("..." :: "r"(a) "l"(b))           asm("..." :: "r"(a), "l"(b))
//   __device__ __shared__                 __shared__
//   extern __shared__ int a[8];           __shared__ int a[8];
//   #pragma unroll, before no loop        an unknown pragma

#ifndef CUCHECK_AST_RESPELLING_H
#define CUCHECK_AST_RESPELLING_H

namespace clang {
class Preprocessor;
} // namespace clang

namespace cucheck {

/// Call it before the main file is entered.
void respellSources(clang::Preprocessor &Reader);

} // namespace cucheck

#endif
