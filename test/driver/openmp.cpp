// OpenMP code runs on the threads that it asks for, or does not build.

// RUN: %cucheck -Xcompiler -fopenmp %s -o %t
// RUN: %silent %t | FileCheck %s

// Makefiles name GCC's library, which does not know clang's threads.
// RUN: %cucheck -fopenmp=libgomp -c %s -o %t.o
// RUN: %cucheck %t.o -lgomp -o %t.gomp
// RUN: %silent %t.gomp | FileCheck %s

// The header is there without the flag too, as it is with nvcc.
// RUN: %cucheck -fsyntax-only %s

// This installation has no copy of the library, and its clang is a mock.
// RUN: rm -rf %t.bare && mkdir -p %t.bare/lib/clang/22 && cd %t.bare
// RUN: cp -r %libdir/../bin %libdir/../include .
// RUN: touch lib/cucheck.so lib/libcucheck_rt.so bin/clang++ && chmod +x bin/clang++
// RUN: not env CUCHECK_CLANG=%t.bare/bin/clang++ %t.bare/bin/cucheck++ -fopenmp -c %s 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: -fopenmp needs LLVM's OpenMP library, which is missing; install libomp-22-dev

#include <omp.h>
#include <stdio.h>

int main() {
  int Shares[4] = {};
  omp_set_num_threads(4);
#pragma omp parallel
  Shares[omp_get_thread_num()] = omp_get_num_threads();
  int Sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : Sum)
  for (int I = 0; I < 4; ++I)
    Sum += Shares[I];
  // CHECK: {{^}}16
  printf("%d\n", Sum);
}
