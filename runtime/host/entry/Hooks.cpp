// The other functions that checked host code calls.

#include "Lifecycle.h"
#include "Modules.h"
#include "api/Devices.h"
#include "graph/Graphs.h"
#include "heap/HostHeap.h"
#include "launch/Launch.h"
#include "memory/ManagedVariables.h"
#include "memory/StackVariables.h"
#include "report/Deadlock.h"

using namespace cucheck;

__attribute__((constructor)) static void onLoad() { start(); }
__attribute__((destructor)) static void onUnload() { finish(); }

#pragma GCC visibility push(default)
extern "C" {

void __cucheck_add_module(const abi::Module *Module) { addModule(*Module); }

void __cucheck_check_init(const abi::Module *Module) {
  enableInitCheck(*Module);
}

void __cucheck_remove_module(const abi::Module *Module) {
  removeModule(*Module);
}

void __cucheck_add_managed(const void *Address,
                           const abi::HostVariable *Variable) {
  addManagedVariable({Address, Variable});
}

void __cucheck_observe(cudaError_t Result, const abi::Call *Raw) {
  ApiCall C(*Raw, __builtin_frame_address(0));
  observe(C, Result);
}

void __cucheck_launch_site(const abi::Call *Site) { setLaunchSite(Site); }

void __cucheck_foreign_call() { beforeForeignCall(); }

void __cucheck_foreign_graph_call() { forgetGraphs(); }

void __cucheck_report_deadlock(const abi::Deadlock *Found) {
  reportDeadlock(*Found);
}

void __cucheck_tag_heap(const void *Block, abi::Site *Site) {
  if (!isInterning())
    tagHeapBlock(Block, intern(*Site));
}

void __cucheck_enter_variable(const void *Address,
                              const abi::HostVariable *Variable) {
  enterVariable({Address, Variable}, callerFrame(__builtin_frame_address(0)));
}

void __cucheck_leave_variable(const void *Address) { leaveVariable(Address); }
}
#pragma GCC visibility pop
