// The functions of Allocator.cpp, and a graph that checked code captures.

#include <cuda_runtime_api.h>

void *libraryAllocate(size_t Size);
void *libraryAllocate(size_t Size, cudaStream_t Stream);
cudaError_t libraryFree(void *Block);
cudaError_t libraryFree(void *Block, cudaStream_t Stream);
cudaError_t libraryBeginCapture(cudaStream_t Stream, cudaStreamCaptureMode Mode);
cudaError_t libraryEndCapture(cudaStream_t Stream, cudaGraphExec_t *Exec);

template <typename Callable>
cudaGraphExec_t capture(cudaStream_t Stream, Callable Work) {
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Work();
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphInstantiate(&Exec, Graph, 0));
  OK(cudaGraphDestroy(Graph));
  return Exec;
}

inline void replayAndDestroy(cudaGraphExec_t Exec, cudaStream_t Stream) {
  OK(cudaGraphLaunch(Exec, Stream));
  OK(cudaStreamSynchronize(Stream));
  OK(cudaGraphExecDestroy(Exec));
}
