// Preloaded, this prints the first kernels that a program registers with a
// shared cudart, and ends the program before main. It needs no GPU.
#include <stdio.h>
#include <unistd.h>

void __cudaRegisterFunction(void *Module, void *Stub, char *Symbol,
                            const char *Name) {
  printf("registered %s\n", Name);
}

void __cudaRegisterFatBinaryEnd(void *Module) {
  fflush(stdout);
  _exit(0);
}
