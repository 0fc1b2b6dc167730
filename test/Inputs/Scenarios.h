// Runs the scenario that the first argument names, or else all that are correct.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

struct Scenario {
  const char *Name;
  void (*Run)(int Extra);
};

inline std::vector<Scenario> &scenarios() {
  static std::vector<Scenario> All;
  return All;
}

/// The body is correct if Extra is 0, and has its bug if Extra is 1.
#define SCENARIO(Name)                                   \
  static void run##Name(int Extra);                      \
  static const bool Added##Name =                        \
      (scenarios().push_back({#Name, run##Name}), true); \
  static void run##Name([[maybe_unused]] int Extra)

#define EXPECT(Condition)     \
  if (!Extra && !(Condition)) \
  std::printf("line %d: wrong result\n", __LINE__), std::exit(1)

/// Zeroed device memory.
template <typename T>
struct Buffer {
  T *Data = nullptr;

  explicit Buffer(size_t Count) {
    cudaMalloc(&Data, Count * sizeof(T));
    cudaMemset(Data, 0, Count * sizeof(T));
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { cudaFree(Data); }
  operator T *() const { return Data; }

  T get(size_t Index = 0) const {
    T Value;
    cudaMemcpy(&Value, Data + Index, sizeof(T), cudaMemcpyDeviceToHost);
    return Value;
  }
  void set(size_t Index, T Value) {
    cudaMemcpy(Data + Index, &Value, sizeof(T), cudaMemcpyHostToDevice);
  }
};

/// With "bugs", runs every scenario with its bug. An unknown name ends the
/// program with status 2.
inline int runScenarios(int Argc, char **Argv) {
  bool RanAny = false;
  for (const Scenario &Each : scenarios()) {
    if (Argc > 1 && std::strcmp(Argv[1], "bugs") &&
        std::strcmp(Argv[1], Each.Name))
      continue;
    std::printf("scenario %s\n", Each.Name);
    Each.Run(Argc > 1);
    cudaDeviceSynchronize();
    RanAny = true;
  }
  if (!RanAny) {
    std::fprintf(stderr, "no scenario is named '%s'\n", Argc > 1 ? Argv[1] : "");
    std::_Exit(2);
  }
  return 0;
}
