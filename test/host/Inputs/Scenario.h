// What the programs in this folder share. Run with no argument, each does only
// what is correct; an argument names a set of mistakes.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

#define EXPECT(Condition) ((Condition) ? void() : (printf("line %d failed\n", __LINE__), exit(1)))
#define OK(Call) EXPECT((Call) == cudaSuccess)
#define SCENARIO(Name) (argc > 1 && Chosen.is(argv[1], Name))

/// Ends the program with status 2 if its argument has named no scenario.
static struct ChosenScenario {
  const char *Given = nullptr;
  bool IsKnown = false;

  bool is(const char *Argument, const char *Name) {
    Given = Argument;
    bool Matches = !strcmp(Argument, Name);
    IsKnown |= Matches;
    return Matches;
  }
  ~ChosenScenario() {
    if (!Given || IsKnown)
      return;
    fprintf(stderr, "no scenario is named '%s'\n", Given);
    _Exit(2);
  }
} Chosen;

/// Keeps a value from the compiler, so that only the run time can judge it.
template <typename T>
__attribute__((noinline)) T hide(T Value) {
  volatile T Copy = Value;
  return Copy;
}

template <typename T>
T *onDevice(size_t Count) {
  T *Buffer = nullptr;
  OK(cudaMalloc(&Buffer, Count * sizeof(T)));
  return Buffer;
}

constexpr cudaMemcpyKind Up = cudaMemcpyHostToDevice;
constexpr cudaMemcpyKind Down = cudaMemcpyDeviceToHost;
constexpr cudaMemcpyKind Across = cudaMemcpyDeviceToDevice;
