// Host code evaluates arguments in the order that nvcc's gcc does, and device
// code from left to right. Nothing is copied, moved or destroyed once more.
// REQUIRES: x86_64
// RUN: %cucheck -O2 -w %s -o %t
// RUN: %silent %t | FileCheck %s --match-full-lines
// RUN: %cucheck -O0 -g -w --cucheck=none %s -o %t.unchecked
// RUN: %silent %t.unchecked | FileCheck %s --match-full-lines
// RUN: %cucheck -w -DONE_CALL -x c %s -o %t.c
// RUN: %t.c | FileCheck %s --check-prefix=GCC
// RUN: %cucheck -w -DONE_CALL -x c --cucheck-argument-order=clang %s -o %t.clang
// RUN: %t.clang | FileCheck %s --check-prefix=CLANG

#include <stdio.h>

#ifdef ONE_CALL
static int next(void) {
  static int Count;
  return ++Count;
}
// GCC: 2 1
// CLANG: 1 2
int main(void) { printf("%d %d\n", next(), next()); }
#else

__host__ __device__ int say(int Digit) { return printf("%d", Digit), Digit; }

struct Plain {
  int Value;
  Plain operator+(Plain) const { return *this; }
  Plain operator<<(Plain) const { return *this; }
  void operator()(int, int) const {}
  virtual void method(int, int) const {}
  Plain(int Value) : Value(say(Value)) {}
};

/// Knows if it has been moved behind its back.
struct Pinned {
  int Value;
  Pinned *Self = this;
  Pinned(int Value) : Value(say(Value)) {}
  Pinned(const Pinned &) { printf("copied"); }
  ~Pinned() { printf(Self == this ? "~%d" : "moved", Value); }
};
void takes(Pinned A, int, const Pinned &, Pinned B) { printf(A.Self == &A && B.Self == &B ? "." : "moved"); }
int fails() { throw 0; }

struct Pair {
  int Low, High;
  constexpr Pair(int Low, int High) : Low(Low), High(High) {}
};
struct Derived : Pair {
  Pair Member, Default = Pair(say(5), say(6));
  Derived() : Pair(say(1), say(2)), Member(say(3), say(4)) {}
};
template <typename T>
T pairOf(T) { return Pair(say(1), say(2)).Low; }
constexpr Pair counted(int I) { return Pair(I++, I++ * 0); }
static int Counter;
const Pair Global(++Counter, ++Counter);

void two(int A, int B) { printf("=%d,%d", A, B); }
void (*chosen())(int, int) { return say(1), two; }
__host__ __device__ void either() { make_int2(say(1), say(2)); }
__global__ void kernel(int, int) { either(); }

#define SHOW(...) printf("%s: ", #__VA_ARGS__), [] { __VA_ARGS__; }(), puts("")

int main() {
  // CHECK: main: 21=1,2
  printf("main: "), two(say(1), say(2)), puts("");
  // CHECK-NEXT: two(Global.Low, Global.High): =2,1
  SHOW(two(Global.Low, Global.High));
  // CHECK-NEXT: {{.*}}: 21
  SHOW(Plain(1) + Plain(2));
  // CHECK-NEXT: {{.*}}: 12
  SHOW(Plain(1) << Plain(2));
  // CHECK-NEXT: {{.*}}: 132
  SHOW(Plain(1)(say(2), say(3)));
  // CHECK-NEXT: {{.*}}: 132
  SHOW(Plain(1).method(say(2), say(3)));
  // CHECK-NEXT: {{.*}}: 132
  SHOW((Plain(1).*&Plain::method)(say(2), say(3)));
  // CHECK-NEXT: {{.*}}: 132=2,3
  SHOW(chosen()(say(2), say(3)));
  // CHECK-NEXT: {{.*}}: 1243
  SHOW(Pair{say(1), say(2)}; delete new Pair(say(3), say(4)));
  // CHECK-NEXT: {{.*}}: 214365
  SHOW(Derived());
  // CHECK-NEXT: {{.*}}: 2121
  SHOW(pairOf(1); pairOf(1.0));
  // CHECK-NEXT: {{.*}}: 4321.~1~3~4
  SHOW(takes(1, say(2), 3, 4));
  // CHECK-NEXT: {{.*}}: 43~3~4
  SHOW(try { takes(1, fails(), 3, 4); } catch (int){});
  // CHECK-NEXT: {{.*}}: =0,1=2,1
  SHOW(int I = 0; two(I++, I); two(I, I++));
  // CHECK-NEXT: {{.*}}: =1,0
  SHOW(volatile int Zero = 0; two(counted(Zero).Low, 0));
  // CHECK-NEXT: {{.*}}: 21
  SHOW(either());
  // CHECK-NEXT: {{.*}}: 214312
  SHOW(kernel<<<say(1), say(2) - 1>>>(say(3), say(4)); cudaDeviceSynchronize());
}
#endif
