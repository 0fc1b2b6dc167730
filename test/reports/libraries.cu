// A fault in a kernel of Thrust's or CUB's is reported at the user's call, by the name of the user's
// vector or buffer, and with no advice about a kernel that the user did not write.
//
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// DEFINE: %{check} = FileCheck %s --implicit-check-not=hint: --implicit-check-not=m_iterator --check-prefix
// RUN: %fails %t Gather | %{check}=GATHER
// RUN: %fails %t Scatter | %{check}=SCATTER
// RUN: %fails %t Member | %{check}=MEMBER
// RUN: %fails %t Reduce | %{check}=REDUCE
// RUN: %fails %t OwnKernel | %{check}=OWN

#include "../Inputs/Scenarios.h"

#include <cub/device/device_reduce.cuh>
#include <thrust/device_vector.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>

SCENARIO(Gather) {
  thrust::device_vector<int> Map(200, 99 + Extra), Values(100), Out(200);
  thrust::gather(Map.begin(), Map.end(), Values.begin(), Out.begin());
  // GATHER: :[[@LINE-1]]:{{.*}} read of 4 bytes just past the end of 'Values'
  // GATHER: :[[@LINE-3]]:{{.*}} note: 'Values' allocated here
}

SCENARIO(Scatter) {
  thrust::device_vector<int> Map(1, 99 + Extra), In(1), Target;
  Target.resize(100);
  thrust::scatter(In.begin(), In.end(), Map.begin(), Target.data());
  // SCATTER: :[[@LINE-1]]:{{.*}} write of 4 bytes just past the end of 'Target'
}

struct Particles {
  thrust::device_vector<int> Mass = thrust::device_vector<int>(10);
};
SCENARIO(Member) {
  Particles All;
  thrust::fill_n(All.Mass.begin(), 10 + Extra, 1);
  // MEMBER: :[[@LINE-1]]:{{.*}} write of 4 bytes just past the end of 'All.Mass'
}

SCENARIO(Reduce) {
  int *Samples;
  cudaMalloc(&Samples, 100 * sizeof(int));
  Buffer<int> Sum(1), Scratch(1024);
  size_t Bytes = 4096;
  cub::DeviceReduce::Sum(Scratch.Data, Bytes, Samples, Sum.Data, 100 + Extra);
  // REDUCE: :[[@LINE-1]]:{{.*}} just past the end of 'Samples'
  cudaFree(Samples);
}

// OWN: just past the end of 'Out'
// OWN: note: 'Cells' allocated here
__global__ void set(thrust::device_ptr<int> Out, int Index) { Out[Index] = 1; }
SCENARIO(OwnKernel) {
  thrust::device_vector<int> Cells(4);
  set<<<1, 1>>>(Cells.data(), 3 + Extra);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }
