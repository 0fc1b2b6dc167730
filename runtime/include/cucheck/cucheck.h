/* cucheck's public header, for C, C++ and CUDA. It needs no library, and has no
 * effect in a program that is not checked. See docs/pools.md. */

#ifndef CUCHECK_CUCHECK_H
#define CUCHECK_CUCHECK_H

#include <stddef.h>

/* Leaves the accesses of a kernel or a device function unchecked. */
#ifdef __CUCHECK__
#define CUCHECK_UNCHECKED __attribute__((disable_sanitizer_instrumentation))
#else
#define CUCHECK_UNCHECKED
#endif

#if defined(__CUDACC__) || defined(__CUDA__)
#define CUCHECK_ANYWHERE_ __attribute__((host)) __attribute__((device))
#else
#define CUCHECK_ANYWHERE_
#endif

/* The plugin acts on the calls of these functions in host code. For another
 * compiler, they call the runtime, if the program has it. */
#if defined(__GNUC__) && defined(__ELF__) && !defined(__CUCHECK__) &&          \
    !defined(__CUDA_ARCH__)
#ifdef __cplusplus
#define CUCHECK_WEAK_ extern "C" __attribute__((weak, visibility("default")))
#else
#define CUCHECK_WEAK_ extern __attribute__((weak, visibility("default")))
#endif
CUCHECK_WEAK_ void __cucheck_plain_declare_slice(const void *, const void *,
                                                 size_t, const char *);
CUCHECK_WEAK_ void __cucheck_plain_release_slice(const void *, const void *);
CUCHECK_WEAK_ void __cucheck_plain_release_all_slices(const void *);
#undef CUCHECK_WEAK_
#define CUCHECK_PASS_(Function, Arguments)                                     \
  if (Function)                                                                \
  Function Arguments
#else
#define CUCHECK_PASS_(Function, Arguments) (void)0
#endif

#if defined(__cplusplus) && defined(__GNUC__)
#define CUCHECK_CALL_                                                          \
  extern "C" inline __attribute__((always_inline)) CUCHECK_ANYWHERE_
#elif defined(__GNUC__)
#define CUCHECK_CALL_ static __inline__ __attribute__((always_inline))
#else
#define CUCHECK_CALL_ static __inline
#endif

/* Gives the Size bytes at Start, which lie in a CUDA allocation, bounds and a
 * lifetime of their own. Pool is any address that stands for the pool, such as
 * `this`. Name, for reports, is copied, and may be null. */
CUCHECK_CALL_ void cucheck_declare_slice(const void *Pool, const void *Start,
                                         size_t Size, const char *Name) {
  (void)Pool, (void)Start, (void)Size, (void)Name;
  CUCHECK_PASS_(__cucheck_plain_declare_slice, (Pool, Start, Size, Name));
}

/* Ends the life of the slice that Pool has declared at Start. */
CUCHECK_CALL_ void cucheck_release_slice(const void *Pool, const void *Start) {
  (void)Pool, (void)Start;
  CUCHECK_PASS_(__cucheck_plain_release_slice, (Pool, Start));
}

/* Ends the life of every slice that Pool has handed out. */
CUCHECK_CALL_ void cucheck_release_all_slices(const void *Pool) {
  (void)Pool;
  CUCHECK_PASS_(__cucheck_plain_release_all_slices, (Pool));
}

#undef CUCHECK_PASS_
#undef CUCHECK_CALL_
#undef CUCHECK_ANYWHERE_

#endif
