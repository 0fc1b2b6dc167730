#pragma clang system_header

inline void allowSharedBytes(const void *Kernel, int Bytes) {
  cudaFuncSetAttribute(Kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, Bytes);
}

inline void pin(void *Memory, size_t Bytes) { cudaHostRegister(Memory, Bytes, 0); }
