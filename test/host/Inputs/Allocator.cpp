// A library that is not checked.

#include <cuda_runtime_api.h>

void *libraryAllocate(size_t Size) {
  void *Block = nullptr;
  return cudaMalloc(&Block, Size) == cudaSuccess ? Block : nullptr;
}

void *libraryAllocate(size_t Size, cudaStream_t Stream) {
  void *Block = nullptr;
  return cudaMallocAsync(&Block, Size, Stream) == cudaSuccess ? Block : nullptr;
}

cudaError_t libraryFree(void *Block) { return cudaFree(Block); }

cudaError_t libraryFree(void *Block, cudaStream_t Stream) {
  return cudaFreeAsync(Block, Stream);
}

cudaError_t libraryBeginCapture(cudaStream_t Stream, cudaStreamCaptureMode Mode) {
  return cudaStreamBeginCapture(Stream, Mode);
}

cudaError_t libraryEndCapture(cudaStream_t Stream, cudaGraphExec_t *Exec) {
  cudaGraph_t Graph = nullptr;
  if (cudaError_t Error = cudaStreamEndCapture(Stream, &Graph))
    return Error;
  cudaError_t Error = cudaGraphInstantiate(Exec, Graph, 0);
  cudaGraphDestroy(Graph);
  return Error;
}
