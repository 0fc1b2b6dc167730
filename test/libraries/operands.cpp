// The operands of cuBLAS, cuFFT and cuRAND are held to their objects, and ignored statuses are
// reported. Each correct form fits its buffers exactly.
//
// REQUIRES: library-headers
// RUN: %unchecked %S/Inputs/StandIns.cpp -o %t.libraries.o
// RUN: %unchecked %S/Inputs/Unchecked.cpp -o %t.unchecked.o
// RUN: %cpu_cucheck %headers -O2 %s %t.libraries.o %t.unchecked.o -o %t
// RUN: %silent %t
// RUN: %go_on %fails %t bugs | %only_these
// RUN: %fails %t leadingDimension | FileCheck %s --check-prefix=HALTS
// HALTS: SUMMARY: cucheck: 1 error (library-out-of-bounds)
//
// RUN: %if gpu && libraries %{ %gpu_cucheck -O2 %s %headers %t.unchecked.o %real_libraries -o %t.real %}
// RUN: %if gpu && libraries %{ %silent %t.real %}

#include "Inputs/Libraries.h"

#include <cublasLt.h>

SCENARIO(leadingDimension) {
  Blas H;
  float *A;
  cudaMalloc(&A, 48 * 32 * sizeof(float));
  Buffer<float> B(32 * 16), C(48 * 16);
  cublasStatus_t Status =
      cublasSgemm(H, Transposed, AsIs, 48, 16, 32, &One, A, Extra ? 48 : 32, B, 32, &Zero, C, 48);
  // CHECK: operands.cpp:[[@LINE-1]]:7: error: cublasSgemm reads 3008 bytes past the end of 'A' [cucheck-library-out-of-bounds]
  // CHECK: 'A' holds 1536 floats (6144 bytes) of device memory
  // CHECK-NEXT: argument A is m = 48 columns, lda = 48 apart, of k = 32 floats
  // CHECK-NEXT: that spans (48 - 1) * 48 + 32 = 2288 floats (9152 bytes), from byte 0 on
  // CHECK: note: 'A' allocated here by cudaMalloc
  // CHECK: hint: it would fit with lda = 32, which leaves no gaps
  if (Status != (Extra ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS))
    std::exit(1);
  cudaFree(A);
}

SCENARIO(lastColumnNeedsNoPadding) {
  Blas H;
  Buffer<float> A(16), B(16), C(3 * 10 + 4 - Extra);
  cublasSgemm(H, AsIs, AsIs, 4, 4, 4, &One, A, 4, B, 4, &Zero, C, 10);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSgemm writes 4 bytes past the end of 'C' [cucheck-library-out-of-bounds]
}

SCENARIO(operandsThatAreNotRead) {
  Blas H;
  Buffer<float> Tiny(1), C(64), D(64);
  const float MinusZero = -0.0F;
  cublasSgemm(H, AsIs, AsIs, 8, 8, 8, &MinusZero, Tiny, 8, Tiny, 8, &Zero, C, 8);
  cublasSgemm(H, AsIs, AsIs, 8, 8, 0, &One, Tiny, 8, Tiny, 8, &Zero, C, 8);
  cublasSgemm(H, AsIs, AsIs, 8, 0, 8, &One, Tiny, 8, Tiny, 8, &One, Tiny, 8);
  cublasSgeam(H, AsIs, AsIs, 8, 8, &One, C, 8, Extra ? &One : &Zero, Tiny, 8, D, 8);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSgeam reads 252 bytes past the end of 'Tiny' [cucheck-library-out-of-bounds]
}

SCENARIO(increments) {
  Blas H;
  Buffer<double> X(1), Y(9 * 3 + 1 - Extra);
  const double Two = 2;
  cublasDaxpy_64(H, 10, &Two, X, 0, Y, -3);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasDaxpy_64 writes 8 bytes past the end of 'Y' [cucheck-library-out-of-bounds]
  // CHECK: argument y is n = 10 doubles, incy = 3 apart
  // CHECK-NEXT: that spans (10 - 1) * 3 + 1 = 28 doubles
}

SCENARIO(missingSizeof) {
  Blas H;
  float *X;
  cudaMalloc(&X, Extra ? 100 : 100 * sizeof(float));
  cublasSscal(H, 100, &Zero, X, 1);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSscal writes 300 bytes past the end of 'X' [cucheck-library-out-of-bounds]
  // CHECK: hint: that is 4 times the buffer's size; is a sizeof missing
  cudaFree(X);
}

SCENARIO(storage) {
  Blas H;
  Buffer<float> X(8), Y(8), Band(7 * 4 + 2 - Extra), Packed(36 - Extra), Unit(63 - Extra);
  cublasSgbmv(H, AsIs, 8, 8, 2, 1, &One, Band, 4, X, 1, &Zero, Y, 1);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSgbmv reads 4 bytes past the end of 'Band' [cucheck-library-out-of-bounds]
  // CHECK: argument A is a band in n = 8 columns, lda = 4 apart, of m = 8 floats
  cublasSspmv(H, CUBLAS_FILL_MODE_LOWER, 8, &One, Packed, X, 1, &Zero, Y, 1);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSspmv reads 4 bytes past the end of 'Packed' [cucheck-library-out-of-bounds]
  // CHECK: argument AP is n * (n + 1) / 2 = 36 floats
  cublasStrsv(H, CUBLAS_FILL_MODE_UPPER, AsIs, CUBLAS_DIAG_UNIT, 8, Unit, 8, X, 1);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasStrsv reads 4 bytes past the end of 'Unit' [cucheck-library-out-of-bounds]
}

// With a cudaDataType for the compute type, this is an overload in the header.
SCENARIO(typesOfEx) {
  Blas H;
  Buffer<short> A(64), B(64), C(64);
  cudaDataType OfC = Extra ? CUDA_R_32F : CUDA_R_16F;
  cublasGemmEx(H, AsIs, AsIs, 8, 8, 8, &One, A, CUDA_R_16F, 8, B, CUDA_R_16F, 8, &Zero, C, OfC, 8,
               CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
  // CHECK: operands.cpp:[[@LINE-2]]:3: error: cublasGemmEx writes 128 bytes past the end of 'C' [cucheck-library-out-of-bounds]
  // CHECK: hint: the buffer has that many elements, but of type 'short'
}

SCENARIO(stridedBatch) {
  Blas H;
  Buffer<float> Shared(16), Other(16), B(3 * 16), C((3 - Extra) * 16), D(2 * 16);
  // The stride may also lead from one buffer to another.
  cublasSgemmStridedBatched(H, AsIs, AsIs, 4, 4, 4, &One, Shared, 4, Other.Data - Shared.Data, B, 4,
                            16, &Zero, D, 4, 16, 2);
  cublasSgemmStridedBatched(H, AsIs, AsIs, 4, 4, 4, &One, Shared, 4, 0, B, 4, 16, &Zero, C, 4, 16, 3);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSgemmStridedBatched writes 64 bytes past the end of 'C' [cucheck-library-out-of-bounds]
  // CHECK: argument C is batchCount = 3 parts, strideC = 16 apart, of n = 4 columns, ldc = 4 apart, of m = 4 floats
}

SCENARIO(arraysOfPointers) {
  Blas H;
  Buffer<float> In(16), Out(32), Short(16 - Extra);
  Buffer<float *> Ins(2), Outs(2);
  float *OnHost[] = {In, In};
  Ins.set(0, In), Ins.set(1, In), Outs.set(0, Out), Outs.set(1, Short);
  cublasSgemmBatched(H, AsIs, AsIs, 4, 4, 4, &One, Ins, 4, Ins, 4, &Zero, Outs, 4, 2);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSgemmBatched writes 4 bytes past the end of {{.*}} [cucheck-library-out-of-bounds]
  // CHECK: Carray[1] is n = 4 columns
  Outs.set(1, Out + 16);
  cublasSgemmBatched(H, AsIs, AsIs, 4, 4, 4, &One, Extra ? OnHost : Ins, 4, Ins, 4, &Zero, Outs, 4, 2);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSgemmBatched reads argument Aarray on the device, but is given {{.*}} host stack memory [cucheck-host-pointer-on-device]
  // CHECK: hint: the array of pointers must itself be in device memory

  const cublasOperation_t Ops[] = {AsIs, AsIs};
  const int Sizes[] = {2, 4 + Extra}, Counts[] = {1, 1};
  const float Ones[] = {1, 1}, Zeros[] = {0, 0};
  cublasSgemmGroupedBatched(H, Ops, Ops, Sizes, Sizes, Sizes, Ones, Ins, Sizes, Ins, Sizes, Zeros,
                            Outs, Sizes, 2, Counts);
  // CHECK: operands.cpp:[[@LINE-2]]:3: error: cublasSgemmGroupedBatched reads 36 bytes past the end of {{.*}} [cucheck-library-out-of-bounds]
  // CHECK: Aarray[1] is k_array = 5 columns
}

SCENARIO(freedAndHostOperands) {
  Blas H;
  Managed<float> Y(8);
  Pinned<float> Reachable(8);
  std::vector<float> Pageable(8);
  float *X;
  cudaMalloc(&X, 8 * sizeof(float));
  if (Extra)
    cudaFree(X);
  cublasSaxpy(H, 8, &One, X, 1, Y, 1);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSaxpy reads 'X' after it was freed [cucheck-use-after-free]
  // CHECK: it is argument x
  cublasSaxpy(H, 8, &One, Extra ? Pageable.data() : Reachable, 1, Y, 1);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSaxpy reads argument x on the device, but is given {{.*}} host heap memory [cucheck-host-pointer-on-device]
  cublasGetVector(8 + Extra, sizeof(float), Buffer<float>(9), 1, Pageable.data(), 1);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasGetVector writes 4 bytes past the end of 'Pageable' [cucheck-library-out-of-bounds]
  if (!Extra)
    cudaFree(X);
}

SCENARIO(pointerModes) {
  Blas H;
  Buffer<float> X(8), OnDevice(1);
  float OnHost = 2;
  cublasSdot(H, 8, X, 1, X, 1, Extra ? OnDevice : &OnHost);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSdot writes argument result on the host, but is given {{.*}} device memory [cucheck-device-pointer-on-host]
  // CHECK: hint: pass a host pointer, or first call cublasSetPointerMode with CUBLAS_POINTER_MODE_DEVICE
  bindElsewhere(H, nullptr, CUBLAS_POINTER_MODE_DEVICE);
  cublasSscal(H, 8, OnDevice, X, 1);
  if (Extra)
    cublasSscal(H, 8, &OnHost, X, 1);
  // CHECK: operands.cpp:[[@LINE-1]]:5: error: cublasSscal reads argument alpha on the device, but is given 'OnHost', which is host memory [cucheck-host-pointer-on-device]
}

template <typename Function>
__attribute__((noinline)) static void scaleWith(Function *Scale, Blas &H, int Count, float *X) {
  Scale(H, Count, &Zero, X, 1);
}

SCENARIO(pointerToFunction) {
  Blas H;
  Buffer<float> X(8);
  scaleWith(cublasSscal, H, 8 + Extra, X);
  // CHECK: operands.cpp:{{.*}} error: cublasSscal writes 4 bytes past the end of {{.*}} [cucheck-library-out-of-bounds]
}

SCENARIO(capture) {
  Stream Captured;
  Blas H(Captured);
  Buffer<float> X(8);
  cudaGraph_t Graph;
  cudaStreamBeginCapture(Captured, cudaStreamCaptureModeGlobal);
  cublasSscal(H, 8 + Extra, &Zero, X, 1);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSscal writes 4 bytes past the end of 'X' [cucheck-library-out-of-bounds]
  EXPECT(cudaStreamEndCapture(Captured, &Graph) == cudaSuccess);
  if (Extra)
    cudaStreamEndCapture(Captured, &Graph);
  cudaGraphDestroy(Graph);
}

static cublasLtMatrixLayout_t layout(int Rows, int Columns, int Leading,
                                     cublasLtOrder_t Order = CUBLASLT_ORDER_COL) {
  cublasLtMatrixLayout_t New;
  cublasLtMatrixLayoutCreate(&New, CUDA_R_32F, Rows, Columns, Leading);
  cublasLtMatrixLayoutSetAttribute(New, CUBLASLT_MATRIX_LAYOUT_ORDER, &Order, sizeof(Order));
  return New;
}

SCENARIO(descriptors) {
  cublasLtHandle_t H = nullptr;
  cublasLtCreate(&H);
  Buffer<float> A(16 * 8), B(8 * 4), D(16 * 4), Bias(16 - Extra), Tiny(1);
  cublasLtMatmulDesc_t Product;
  cublasLtMatmulDescCreate(&Product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  auto OfA = layout(16, 8, 16), OfD = layout(16, 4, 16), OfB = layout(8, 4, Extra ? 16 : 8);
  cublasLtMatmul(H, Product, &One, A, OfA, B, OfB, &Zero, Tiny, OfD, D, OfD, nullptr, nullptr, 0, 0);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasLtMatmul reads 96 bytes past the end of 'B' [cucheck-library-out-of-bounds]
  // CHECK: argument B is cols = 4 columns, ld = 16 apart, of rows = 8 floats

  cublasLtEpilogue_t Epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
  cublasLtMatmulDescSetAttribute(Product, CUBLASLT_MATMUL_DESC_EPILOGUE, &Epilogue, sizeof(Epilogue));
  cublasLtMatmulDescSetAttribute(Product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &Bias.Data, 8);
  OfB = layout(8, 4, 8);
  cublasLtMatmul(H, Product, &One, A, OfA, B, OfB, &One, D, OfD, D, OfD, nullptr, nullptr, 0, 0);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasLtMatmul reads 4 bytes past the end of {{.*}} [cucheck-library-out-of-bounds]
  // CHECK: the bias is rows = 16 floats

  cublasLtMatrixTransformDesc_t Transform;
  cublasLtMatrixTransformDescCreate(&Transform, CUDA_R_32F);
  auto ByRows = layout(16, 4, Extra ? 16 : 4, CUBLASLT_ORDER_ROW);
  cublasLtMatrixTransform(H, Transform, &One, A, OfD, &Zero, nullptr, nullptr, D, ByRows, 0);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasLtMatrixTransform writes 720 bytes past the end of 'D' [cucheck-library-out-of-bounds]
  // CHECK: argument C is rows = 16 rows, ld = 16 apart, of cols = 4 floats
}

SCENARIO(realTransforms) {
  cufftHandle Plan;
  Buffer<float> InPlace(Extra ? 8 * 16 : 8 * 18), Dense(8 * 16);
  Buffer<cufftComplex> Spectrum(8 * 9);
  cufftPlan2d(&Plan, 8, 16, CUFFT_R2C);
  cufftExecR2C(Plan, Dense, Spectrum);
  cufftExecR2C(Plan, InPlace, reinterpret_cast<cufftComplex *>(InPlace.Data));
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cufftExecR2C reads 56 bytes past the end of 'InPlace' [cucheck-library-out-of-bounds]
  // CHECK: argument idata is nx = 8 rows, 18 apart, of ny = 16 floats
  // CHECK: in place, a row of n real numbers needs room for n / 2 + 1 complex ones
  cufftDestroy(Plan);

  Buffer<cufftDoubleComplex> Half(2 * 4 * 4 - Extra);
  Buffer<double> Real(2 * 4 * 7);
  cufftPlan3d(&Plan, 2, 4, 7, CUFFT_Z2D);
  cufftExecZ2D(Plan, Half, Real);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cufftExecZ2D reads 16 bytes past the end of 'Half' [cucheck-library-out-of-bounds]
  // CHECK: of nz / 2 + 1 = 4 double2s
  cufftDestroy(Plan);
}

SCENARIO(advancedLayout) {
  cufftHandle Plan;
  int Size[] = {16};
  Buffer<cufftComplex> Data(16 * 4);
  // Without an embedding, the strides mean nothing.
  cufftPlanMany(&Plan, 1, Size, nullptr, 100, 100, nullptr, 100, 100, CUFFT_C2C, 4);
  cufftExecC2C(Plan, Data, Data, CUFFT_FORWARD);
  cufftDestroy(Plan);
  int Distance = Extra ? 16 : 1;
  cufftPlanMany(&Plan, 1, Size, Size, 4, Distance, Size, 4, Distance, CUFFT_C2C, 4);
  cufftExecC2C(Plan, Data, Data, CUFFT_FORWARD);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cufftExecC2C reads 360 bytes past the end of 'Data' [cucheck-library-out-of-bounds]
  // CHECK: argument idata is batch = 4 signals, idist = 16 apart, of n[0] = 16 float2s, istride = 4 apart
  cufftDestroy(Plan);

  long long Wide[] = {64};
  size_t Work;
  cufftCreate(&Plan);
  cufftXtMakePlanMany(Plan, 1, Wide, nullptr, 1, 1, CUDA_C_16F, nullptr, 1, 1, CUDA_C_16F, 2 + Extra,
                      &Work, CUDA_C_16F);
  cufftXtExec(Plan, Data, Data, CUFFT_FORWARD);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cufftXtExec reads 256 bytes past the end of 'Data' [cucheck-library-out-of-bounds]
  cufftDestroy(Plan);
}

SCENARIO(streamOfPlanIsReplaced) {
  cufftHandle Plan;
  Buffer<cufftComplex> Data(64 - Extra);
  cufftPlan1d(&Plan, 64, CUFFT_C2C, 1);
  {
    Stream Old;
    cufftSetStream(Plan, Old);
    bindElsewhere(Plan, nullptr);
  }
  cufftExecC2C(Plan, Data, Data, CUFFT_FORWARD);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cufftExecC2C reads 8 bytes past the end of 'Data' [cucheck-library-out-of-bounds]
  cufftDestroy(Plan);
}

SCENARIO(generators) {
  curandGenerator_t OnDevice, OnHost;
  curandCreateGenerator(&OnDevice, CURAND_RNG_PSEUDO_DEFAULT);
  curandCreateGeneratorHost(&OnHost, CURAND_RNG_PSEUDO_DEFAULT);
  Buffer<float> Numbers(100);
  std::vector<float> Local(100);
  curandGenerateUniform(OnDevice, Numbers, Extra ? 400 : 100);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: curandGenerateUniform writes 1200 bytes past the end of 'Numbers' [cucheck-library-out-of-bounds]
  curandGenerateUniform(Extra ? OnDevice : OnHost, Local.data(), 100);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: curandGenerateUniform writes argument outputPtr on the device, but is given 'Local', which is host heap memory [cucheck-host-pointer-on-device]
  // CHECK: hint: for host memory, make the generator with curandCreateGeneratorHost
  curandGenerateUniform(Extra ? OnHost : OnDevice, Numbers, 100);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: curandGenerateUniform writes argument outputPtr on the host, but is given 'Numbers', which is device memory [cucheck-device-pointer-on-host]
  curandDestroyGenerator(OnDevice);
  curandDestroyGenerator(OnHost);
}

SCENARIO(ignoredStatuses) {
  Blas H;
  Buffer<float> A(64);
  // A call that the library rejects touches nothing, however large its sizes.
  EXPECT(cublasSgemm(H, AsIs, AsIs, 80, 80, 80, &One, A, 4, A, 80, &Zero, A, 80) != 0);
  (void)cublasSgemm(H, AsIs, AsIs, 8, 8, 8, &One, A, 4, A, 8, &Zero, A, 8);
  cublasDestroy(nullptr);
  cublasSgemm(H, AsIs, AsIs, 8, 8, 8, &One, A, Extra ? 4 : 8, A, 8, &Zero, Buffer<float>(64), 8);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cublasSgemm failed with CUBLAS_STATUS_INVALID_VALUE, and the program did not check [cucheck-api-error]
  // CHECK: lda is 4, less than m = 8, the height of a column
  cufftHandle Plan;
  cufftPlan1d(&Plan, Extra ? 0 : 8, CUFFT_C2C, 1);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: cufftPlan1d failed with CUFFT_INVALID_SIZE, and the program did not check [cucheck-api-error]
  curandGenerator_t Generator;
  curandCreateGenerator(&Generator, CURAND_RNG_PSEUDO_DEFAULT);
  curandGenerateNormal(Generator, A, 8 + Extra, -1.5F, 2);
  // CHECK: operands.cpp:[[@LINE-1]]:3: error: curandGenerateNormal failed with CURAND_STATUS_LENGTH_NOT_MULTIPLE, and the program did not check [cucheck-api-error]
  // This does not fetch a library's failure.
  EXPECT(cudaGetLastError() == cudaSuccess);
  (void)cudaGetLastError();
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }
