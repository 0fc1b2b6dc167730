// Pointer arithmetic in a file of its own, out of sight of the launch.

#include <cstdint>

int *shifted(int *Pointer, long By);
uintptr_t lowered(uintptr_t Address, uintptr_t Bytes);
long distance(const int *From, const int *To);
