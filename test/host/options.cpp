// CUCHECK_OPTIONS, bad input, and a machine with no usable GPU. This is the real
// cudart, wherever the test runs.
// RUN: %driver %s -o %t
// DEFINE: %{with} = env CUDA_VISIBLE_DEVICES=-1 CUCHECK_OPTIONS
//
// RUN: %fails %{with}= %t | %only_these --check-prefixes=OUTPUT,REPORT
// RUN: %silent %{with}= %t careful | FileCheck %s --check-prefix=CAREFUL
// RUN: %{with}=exitcode=0 %t 2>&1 | %only_these --check-prefix=REPORT
// RUN: not %{with}=log_path=stdout %t | %only_these --check-prefixes=OUTPUT,REPORT
// RUN: rm -f %t.log.*
// RUN: %fails %{with}=log_path=%t.log %t | FileCheck %s --check-prefix=OUTPUT --implicit-check-not=cucheck
// RUN: cat %t.log.* | %only_these --check-prefix=REPORT
//
// RUN: %fails %{with}=log_path=%t.missing/log %t | %only_these --check-prefixes=NO-LOG,REPORT
// NO-LOG: cucheck: cannot write to log_path {{.*}}missing/log.{{[0-9]+}}: No such file
//
// RUN: %silent %{with}=help=1 %t careful | %only_these --check-prefixes=HELP,CAREFUL
// HELP: halt_on_error=1
// HELP: report_handled_errors=0
//
// RUN: not %{with}=halt_on_eror=0 %t 2>&1 | FileCheck %s --check-prefix=UNKNOWN --implicit-check-not=started
// UNKNOWN: cucheck: error: CUCHECK_OPTIONS: at character 1: unknown option 'halt_on_eror'; help=1 lists
//
// RUN: not %driver -fsyntax-only -fplugin-arg-cucheck-colour=red %s 2>&1 | FileCheck %s --check-prefix=ARGUMENT
// ARGUMENT: error: {{.*}}unknown plugin argument 'colour=red'

#include <cstdio>
#include <cuda_runtime_api.h>

int main(int argc, char **) {
  puts("started");
  // OUTPUT: started
  int Count = 0;
  if (argc > 1 && cudaGetDeviceCount(&Count) != cudaSuccess)
    puts("using the CPU");
  // CAREFUL: using the CPU
  void *Block = nullptr;
  cudaMalloc(&Block, 4);
  // REPORT: options.cpp:[[@LINE-1]]:3: error: cudaMalloc failed with {{.*}} [cucheck-api-error]
  // REPORT: hint: {{no GPU was found|this machine has no NVIDIA driver}}
  cudaFree(Block);
}
