// What the scenarios of the init check share.

#include "../../Inputs/Scenarios.h"

/// Device memory as it comes.
template <typename T>
struct Fresh {
  T *Data = nullptr;
  explicit Fresh(size_t Count) { cudaMalloc(&Data, Count * sizeof(T)); }
  Fresh(const Fresh &) = delete;
  ~Fresh() { cudaFree(Data); }
  operator T *() const { return Data; }
};
