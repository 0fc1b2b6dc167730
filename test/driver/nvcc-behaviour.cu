// Programs do what they do with nvcc, where clang alone refuses them or differs.
// RUN: %cucheck -O2 -Wall -Werror -Wno-return-type -Wno-uninitialized %s -o %t
// RUN: %silent %t
// RUN: %fails env CUCHECK_OPTIONS=halt_on_error=0 %t bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %cucheck -O0 -w --cucheck=none %s -o %t.unchecked
// RUN: %silent %t.unchecked

#include "../Inputs/Scenarios.h"

__managed__ int Counter = 5;
static __device__ __managed__ float Table[10];
__device__ __managed__ float *Chosen;
template <typename T>
__managed__ T Sum;
namespace settings {
struct Limits {
  int Low, High;
};
__managed__ Limits Range = {2, 7};
} // namespace settings

__global__ void count() { atomicAdd(&Counter, settings::Range.High); }
__global__ void add() { atomicAdd(&Sum<unsigned>, 2); }
SCENARIO(Shared) {
  EXPECT(Counter == 5 && settings::Range.Low == 2);
  Counter = 10;
  count<<<1, 3>>>();
  add<<<1, 4>>>();
  cudaDeviceSynchronize();
  EXPECT(Counter == 31 && Sum<unsigned> == 8);
}

SCENARIO(Addresses) {
  int *List[] = {&Counter, &settings::Range.High};
  static float *Last = &Table[9];
  EXPECT(List[0] == &Counter && *List[1] == 7 && Last == Table + 9);
  EXPECT((Counter ? &Counter : &settings::Range.Low) == List[0]);
}

SCENARIO(Copies) {
  float Values[11] = {1, 2, 3};
  void *Address = nullptr;
  cudaGetSymbolAddress(&Address, Table);
  cudaMemcpyToSymbol(Table, Values, sizeof(Table));
  cudaDeviceSynchronize();
  EXPECT(Address == Table && Table[2] == 3);
  cudaMemcpy(Address, Values, sizeof(Table), cudaMemcpyHostToHost);
  cudaMemcpy(Values, Address, sizeof(Table) + Extra, cudaMemcpyDeviceToHost);
  // CHECK: :[[@LINE-1]]:3: error: cudaMemcpy reads 1 byte past the end of 'Address' [cucheck-copy-out-of-bounds]
  // CHECK: 40 bytes of managed memory
  // CHECK: nvcc-behaviour.cu:11:{{[0-9]+}}: note: 'Table' declared here
  if (Extra)
    cudaFree(Address);
  // CHECK: :[[@LINE-1]]:5: error: cudaFree cannot release 'Address', which is managed memory [cucheck-invalid-free]
  // CHECK: hint: a variable is not freed
}

__global__ void byName() { Table[threadIdx.x] = 1; }
// CHECK: :[[@LINE-1]]:{{.*}} just past the end of 'Table' [cucheck-out-of-bounds]
__global__ void byArgument(float *Out) { Out[threadIdx.x] += 1; }
// CHECK: :[[@LINE-1]]:{{.*}} just past the end of 'Out' [cucheck-out-of-bounds]
__global__ void byPointer() { Chosen[threadIdx.x] = Table[9] + 1; }
// CHECK: :[[@LINE-1]]:{{.*}} just past the end of 'Table' [cucheck-out-of-bounds]
SCENARIO(Bounds) {
  Chosen = Table;
  byName<<<1, 10 + Extra>>>();
  byArgument<<<1, 10 + Extra>>>(Table);
  byPointer<<<1, Extra ? 11 : 9>>>();
  cudaDeviceSynchronize();
  EXPECT(Table[0] == 3);
}

struct Cell {
  int Value = -1;
  __device__ ~Cell() { __trap(); }
};
template <typename T>
struct Pair {
  T First{}, Second{};
};
struct Neighbours {
  static __device__ int next(int Own) {
    __shared__ Cell Cells[32];
    Cells[threadIdx.x].Value = Own;
    __syncthreads();
    return Cells[(threadIdx.x + 1) % 32].Value;
  }
};
template <typename T>
__global__ void exchange(T *Out) {
  __shared__ Pair<T> Both;
  __shared__ Cell One, Other;
  if (threadIdx.x == 31)
    Both.First = 100, Both.Second = 200, One.Value = 10, Other.Value = 20;
  T Next = Neighbours::next(threadIdx.x);
  Out[threadIdx.x] = Next + Both.First + Both.Second + One.Value + Other.Value;
}
SCENARIO(SharedObjectsAreNotConstructed) {
  Buffer<long> Out(32);
  exchange<long><<<1, 32>>>(Out);
  EXPECT(Out.get(0) == 331 && Out.get(31) == 330);
}

__global__ void pun(int *Whole, float *Real) {
  *Whole = 1;
  *Real = 2;
  Whole[1] = *Whole;
}
__attribute__((noinline)) int forgetsToReturn(int *Out) { *Out = 1; }
__attribute__((noinline)) bool grows(int Value) { return Value + 1 > Value; }
SCENARIO(UndefinedButUsual) {
  Buffer<int> Words(2);
  pun<<<1, 1>>>(Words, reinterpret_cast<float *>(Words.Data));
  EXPECT(Words.get(1) == 0x40000000);
  int Done = 0;
  forgetsToReturn(&Done);
  EXPECT(Done && !grows(0x7fffffff - Extra));
}

__global__ void takeTickets(int *Next, int *Out) {
  int First;
  if (threadIdx.x == 0)
    First = atomicAdd(Next, 32);
  Out[threadIdx.x] = __shfl_sync(~0U, First, 0) + threadIdx.x;
}
SCENARIO(UnsetValueInShuffle) {
  Buffer<int> Next(1), Tickets(32);
  takeTickets<<<1, 32>>>(Next, Tickets);
  EXPECT(Next.get() == 32 && Tickets.get(31) == 31);
}

__global__ void notNumbers(int *Out) { *Out = isnan(nan("")) + isnan(nanf("7")); }
SCENARIO(NotNumbers) {
  Buffer<int> Count(1);
  notNumbers<<<1, 1>>>(Count);
  EXPECT(Count.get() == 2);
}

__global__ void hash(int *Out, const unsigned char *Text, int Length) {
  int Cell = threadIdx.x, Sum = 0;
  for (int I = 0; I < Length; ++I)
    Sum = 31 * Sum + Text[I];
  Out[0] = Sum < 0 ? -Sum : Sum;
  Out[Cell + 1] = abs(Cell * 73856093) % 1000;
}
SCENARIO(HashesOverflow) {
  Buffer<int> Out(33);
  Buffer<unsigned char> Text(6);
  cudaMemset(Text, 'z', 6);
  hash<<<1, 32>>>(Out, Text, 6);
  EXPECT(Out.get(0) == 685785664 && Out.get(31) == 506);
}

__host__ __device__ int whole(float Value) { return Value; }
__global__ void convert(int *Out, float Large) {
  int Least = whole(INFINITY);
  Out[0] = min(Least, Out[0] + 7);
  Out[1] = (short)Large;
  Out[2] = (unsigned char)Large;
}
SCENARIO(ConversionsOutOfRange) {
  Buffer<int> Out(3);
  convert<<<1, 1>>>(Out, 65536 + 300);
  int Largest = INFINITY;
  EXPECT(Out.get(0) == 7 && Out.get(1) == 300 && Out.get(2) == 44 && Largest == 0x7fffffff);
}

__global__ void power(double *Out, float Base) {
  static_assert(sizeof(clock()) == sizeof(clock_t) && sizeof(std::pow(Base, 2)) == 8);
  static_assert(sizeof(pow(Base, Base)) == 4);
  *Out = pow(Base, 2);
}
SCENARIO(PowerOfFloatIsDouble) {
  Buffer<double> Square(1);
  power<<<1, 1>>>(Square, 4097);
  EXPECT(Square.get() == 16785409 && pow(2.0F + Extra, 2) == 4 && clock() >= 0);
}

__constant__ const int Primes[4] = {2, 3, 5, 7};
__device__ const int Large[1 << 15] = {11, 13};
namespace settings {
__device__ constexpr Limits Fixed[2] = {{1, 2}, {3, 4}};
__constant__ const bool IsOn = true;
} // namespace settings
template <int Step>
__device__ const int Steps[2] = {Step, 2 * Step};
__global__ void lookUp(int *Out, int I) {
  *Out = Primes[I] + __ldg(&Large[I]) + settings::Fixed[I].High + Steps<50>[I];
}
SCENARIO(ConstantsOnBothSides) {
  Buffer<int> Sum(1);
  volatile int I = 1;
  const bool *volatile IsOn = &settings::IsOn;
  lookUp<<<1, 1>>>(Sum, I);
  EXPECT(Sum.get() == 120 && *IsOn);
  EXPECT(Primes[I] + Large[I] + settings::Fixed[I].High + Steps<50>[I] == 120);
}

__device__ int Early;
__global__ void setEarly() { Early = 42; }
static const int SeenEarly = [] {
  int Value = 0;
  setEarly<<<1, 1>>>();
  cudaMemcpyFromSymbol(&Value, Early, sizeof(Value));
  return Value;
}();
SCENARIO(LaunchFromStaticConstructor) { EXPECT(SeenEarly == 42); }

int main(int argc, char **argv) { return runScenarios(argc, argv); }
