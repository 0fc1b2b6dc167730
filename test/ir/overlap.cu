// A test does not hold up the loads that are independent of it, and takes little
// room among the code that runs.
//
// RUN: %gpu_cucheck -O2 -ptx %s -o %t.ptx
// RUN: sed -n '/^.visible .entry scale__cucheck_fast(/,/^}/p' %t.ptx | FileCheck %s --check-prefix=EARLY
// RUN: sed -n '/^.visible .entry chase__cucheck_fast(/,/^}/p' %t.ptx | FileCheck %s --check-prefix=SHORT

// EARLY-COUNT-2: ld.global
// EARLY: bra
// EARLY: ld.global
// EARLY-NOT: ld.global
// EARLY: st.global
extern "C" __global__ void scale(float *Out, const float *In, const int *Index, const float *By) {
  float Factor = By[threadIdx.x];
  Out[threadIdx.x] = In[Index[threadIdx.x]] * Factor;
}

// Each way out stores only its address.
// SHORT: call.uni __cucheck_stop
// SHORT: st.local
// SHORT-NOT: st.local
// SHORT: call.uni __cucheck_stop
extern "C" __global__ void chase(int *Out, const int *Next) {
  int At = 0;
#pragma unroll
  for (int Step = 0; Step < 30; ++Step)
    At = Next[At];
  *Out = At;
}
