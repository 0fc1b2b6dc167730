// Loads checked libraries as a plug-in host or an interpreter does:
//   Loader MODE SCENARIO LIBRARY...

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int Count;
static char **Words;

static void *useLibraries(void *Unused) {
  const char *Mode = Words[1];
  int Flags = !strcmp(Mode, "global") ? RTLD_NOW | RTLD_GLOBAL
              : !strcmp(Mode, "deep") ? RTLD_NOW | RTLD_DEEPBIND
                                      : RTLD_LAZY;
  // Blocks that are freed this way are freed behind the runtime's back.
  void (*volatile EarlierFree)(void *) = free;
  for (int I = 3; I < Count; ++I) {
    void *Library = dlopen(Words[I], Flags);
    if (!Library) {
      puts(dlerror());
      exit(1);
    }
    void *volatile Blocks[64];
    for (int J = 0; J < 64; ++J)
      Blocks[J] = malloc(200);
    for (int J = 0; J < 64; ++J)
      EarlierFree(Blocks[J]);

    char *Buffer = malloc(4000);
    ((void (*)(const char *, char *))dlsym(Library, "run"))(I == Count - 1 ? Words[2] : "none",
                                                            Buffer);
    free(Buffer);
    if (!strcmp(Mode, "close"))
      dlclose(Library);
  }
  return Unused;
}

int main(int argc, char **argv) {
  Count = argc;
  Words = argv;
  pthread_t Thread;
  if (strcmp(argv[1], "thread"))
    useLibraries(NULL);
  else if (pthread_create(&Thread, NULL, useLibraries, NULL) || pthread_join(Thread, NULL))
    return 1;
  return 0;
}
