// However a kernel is named and its attributes are set, each version obeys them.
// REQUIRES: gpu
// RUN: %cucheck -O2 %s -o %t -lcuda && %silent %t
// RUN: %fails %t overrun | %only_these
// RUN: %cucheck -O2 --cucheck=all %s -o %t -lcuda && %silent %t

#include "../host/Inputs/Scenario.h"
#include <cuda.h>

template <int>
__global__ void clusterSize(unsigned *Out) {
  unsigned Size = 2;
#if __CUDA_ARCH__ >= 900
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(Size));
#endif
  Out[blockIdx.x] = Size;
  // CHECK: attributes.cu:[[@LINE-1]]:{{.*}} [cucheck-out-of-bounds]
  // CHECK: in clusterSize<2>(unsigned int*)
}

unsigned *Out;

/// The first launches from a line run other versions than the later ones.
void expectPairs(const void *Kernel, int Blocks = 4) {
  void *Arguments[] = {&Out};
  for (int Repeat = 0; Repeat < 6; ++Repeat) {
    unsigned Got = 0;
    OK(cudaLaunchKernel(Kernel, Blocks, 1, Arguments));
    OK(cudaMemcpy(&Got, Out + 3, sizeof(Got), Down));
    EXPECT(Got == 2);
  }
}

int main(int argc, char **argv) {
  Out = onDevice<unsigned>(4);
  int HasClusters = 0;
  OK(cudaDeviceGetAttribute(&HasClusters, cudaDevAttrClusterLaunch, 0));
  CUfunction Function;
  cudaKernel_t Handle;
  OK(cudaGetFuncBySymbol(&Function, (const void *)clusterSize<1>));
  OK(cudaGetKernel(&Handle, clusterSize<2>));
  for (int Axis = 0; HasClusters && Axis < 3; ++Axis) {
    int Which = cudaFuncAttributeRequiredClusterWidth + Axis, Size = Axis ? 1 : 2;
    OK(cudaFuncSetAttribute(clusterSize<0>, cudaFuncAttribute(Which), Size));
    EXPECT(cuFuncSetAttribute(Function, CUfunction_attribute(Which), Size) == CUDA_SUCCESS);
    OK(cudaKernelSetAttributeForDevice(Handle, cudaFuncAttribute(Which), Size, 0));
  }
  expectPairs((const void *)clusterSize<0>);
  expectPairs((const void *)clusterSize<1>);
  expectPairs(Handle, SCENARIO("overrun") ? 6 : 4);

  const char *Name = nullptr;
  size_t Offset = 1, Bytes = 0;
  OK(cudaFuncGetName(&Name, clusterSize<0>));
  EXPECT(!strcmp(Name, "_Z11clusterSizeILi0EEvPj"));
  OK(cudaFuncGetParamInfo((const void *)clusterSize<0>, 0, &Offset, &Bytes));
  EXPECT(Offset == 0 && Bytes == sizeof(Out));
  EXPECT(cudaFuncGetParamInfo((const void *)clusterSize<0>, 1, &Offset, &Bytes) == cudaErrorInvalidValue);
  cudaGetLastError();
  if (HasClusters) {
    cudaLaunchConfig_t Config = {4, 1};
    int Count = 0;
    OK(cudaOccupancyMaxActiveClusters(&Count, clusterSize<0>, &Config));
    EXPECT(Count > 0);
    OK(cudaOccupancyMaxPotentialClusterSize(&Count, clusterSize<0>, &Config));
    EXPECT(Count >= 2);
  }
  OK(cudaFree(Out));
}
