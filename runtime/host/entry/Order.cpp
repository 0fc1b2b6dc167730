// The functions that host code calls if it is checked for races.

#include "checks/order/Order.h"
#include "support/Basics.h"

using namespace cucheck;

#pragma GCC visibility push(default)
extern "C" {

void __cucheck_check_races(const char *Functions, uint32_t LooksUpBlocking) {
  order::addCheckedModule(Functions, LooksUpBlocking);
}

void __cucheck_host_read(uintptr_t Address, size_t Size, abi::Site *Site) {
  ErrnoGuard Guard;
  order::checkHostAccess({Address, Address + Size}, /*IsWrite=*/false, Site,
                         __builtin_frame_address(0));
}

void __cucheck_host_write(uintptr_t Address, size_t Size, abi::Site *Site) {
  ErrnoGuard Guard;
  order::checkHostAccess({Address, Address + Size}, /*IsWrite=*/true, Site,
                         __builtin_frame_address(0));
}

void __cucheck_host_flag(uintptr_t Address, uint32_t Reads) {
  ErrnoGuard Guard;
  order::recordHostFlag(Address, Reads);
}

void __cucheck_host_calls(abi::order::Callee *Function) {
  ErrnoGuard Guard;
  order::recordCallOf(*Function);
}

void __cucheck_host_calls_address(const void *Function) {
  ErrnoGuard Guard;
  order::recordCallAt(Function);
}

void __cucheck_host_ends() { order::finishRaces(); }
}
#pragma GCC visibility pop
