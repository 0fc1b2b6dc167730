#include "Shift.h"

int *shifted(int *Pointer, long By) { return Pointer + By; }
uintptr_t lowered(uintptr_t Address, uintptr_t Bytes) { return Address - Bytes; }
long distance(const int *From, const int *To) { return To - From; }
