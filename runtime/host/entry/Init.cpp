// The functions that host code calls if it is checked for the use of unwritten
// values.

#include "checks/init/HostUses.h"
#include "support/Basics.h"

using namespace cucheck;

#pragma GCC visibility push(default)
extern "C" {

uint64_t __cucheck_host_loaded(uintptr_t Address, size_t Size) {
  return recordHostLoad(Address, Size);
}

void __cucheck_host_stored(uintptr_t Address, size_t Size, uint64_t Shadow) {
  recordHostStore(Address, Size, Shadow);
}

void __cucheck_host_copied(uintptr_t To, uintptr_t From, size_t Size) {
  recordHostCopy(To, From, Size);
}

void __cucheck_host_passes(uint64_t Bits, size_t Size, uint64_t Shadow) {
  recordPassedValue(Bits, Size, Shadow);
}

uint64_t __cucheck_host_received(uint64_t Bits, size_t Size) {
  return shadowOfReceivedValue(Bits, Size);
}

void __cucheck_host_passes_struct(size_t Number, uintptr_t Address) {
  recordPassedStruct(Number, Address);
}

void __cucheck_host_received_struct(size_t Number, uintptr_t Address,
                                    size_t Size) {
  recordReceivedStruct(Number, Address, Size);
}

void __cucheck_host_uses(uint64_t Shadow, abi::Site *Site) {
  ErrnoGuard Guard;
  reportHostUse(Shadow, Site, __builtin_frame_address(0));
}

void __cucheck_host_outputs(uintptr_t Address, size_t Size, abi::Site *Site) {
  ErrnoGuard Guard;
  checkHostOutput(Address, Size, Site, __builtin_frame_address(0));
}

void __cucheck_host_compares(uintptr_t One, uintptr_t Other, size_t Size,
                             abi::Site *Site) {
  ErrnoGuard Guard;
  checkHostComparison(One, Other, Size, Site, __builtin_frame_address(0));
}
}
#pragma GCC visibility pop
