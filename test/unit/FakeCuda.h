// Two GPUs that hand out addresses and run nothing: enough of the driver and of
// cudart to take the runtime's wrappers through their paces.

#ifndef CUCHECK_TEST_UNIT_FAKECUDA_H
#define CUCHECK_TEST_UNIT_FAKECUDA_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <map>

namespace fake {

/// What cuFuncGetAttribute says of any kernel.
extern std::map<CUfunction_attribute, int> KernelAttributes;

/// The stream that is being captured, if any, its graph, and its latest node.
extern cudaStream_t CapturedStream;
extern cudaGraph_t CapturedGraph;
extern cudaGraphNode_t CapturedNode;

/// The length that cudaStreamAttachMemAsync was last given.
extern size_t AttachedLength;

/// Whether the driver acts as one that lacks what CUDA 12.0 added.
extern bool IsBeforeCuda12;

/// The size of what cudaIpcOpenMemHandle maps.
constexpr size_t ImportedBytes = 4096;

/// Memory that is mapped by hand: the size of each reservation, and where the
/// memory of each mapping is, by their starts.
constexpr size_t MappingBytes = 2 << 20;
extern std::map<uintptr_t, size_t> Reservations;
extern std::map<uintptr_t, CUmemLocationType> Mappings;

/// Allocations fail beyond \p Bytes more than is in use now.
void limitMemory(size_t Bytes);
size_t bytesInUse();

} // namespace fake

#endif
