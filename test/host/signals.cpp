// A SIGSEGV does just what it does in an unchecked build, whatever the program's action and
// whenever it was set. The program prints what it sees, and the two builds are compared.
// RUN: %clang -O1 -DUNCHECKED %s -o %t.plain
// RUN: %t.plain > %t.expected
// RUN: grep -c "ended by 11" %t.expected
//
// RUN: %cpu_cucheck -O1 %s -o %t
// RUN: %silent %t > %t.checked
// RUN: diff %t.expected %t.checked
//
// The same with handlers that are set by code that is not checked.
// RUN: %clang -O1 -I%cuda_include -c %s -DallocateOnDevice=checkedAllocation -o %t.o
// RUN: %cpu_cucheck -O1 -DALLOCATION_ONLY -DallocateOnDevice=checkedAllocation %s %t.o -o %t.mixed
// RUN: %silent %t.mixed > %t.checked
// RUN: diff %t.expected %t.checked
//
// A later handler, on a small stack, does not hide a bug.
// RUN: %fails %t device | %only_these
// RUN: %fails %t.mixed device | FileCheck %s --check-prefix=MIXED --implicit-check-not='[cucheck-'
// MIXED: [cucheck-device-pointer-on-host]

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int *allocateOnDevice();

#if defined(UNCHECKED)
int *allocateOnDevice() { return nullptr; }
#elif defined(ALLOCATION_ONLY) || !defined(allocateOnDevice)
#include <cuda_runtime.h>
int *allocateOnDevice() {
  int *Block = nullptr;
  if (cudaMalloc(&Block, 4) != cudaSuccess)
    abort();
  return Block;
}
#endif

#ifndef ALLOCATION_ONLY
enum Reply { RaiseAgain,
             Repair,
             Jump,
             CallPrevious,
             Restore,
             Ignore,
             Default,
             NumReplies };

Reply Chosen;
int Deliveries;
char *Page, *SignalStack;
size_t SignalStackBytes;
sigjmp_buf Recovery;
struct sigaction Previous;

void say(const char *Text) { (void)!write(STDOUT_FILENO, Text, __builtin_strlen(Text)); }

void first(int) {
  say(" first");
  _exit(7);
}

void plain(int Signal) {
  sigset_t Mask;
  sigprocmask(SIG_BLOCK, nullptr, &Mask);
  say(sigismember(&Mask, SIGSEGV) ? " deferred" : " undeferred");
  say(sigismember(&Mask, SIGUSR1) ? " masked" : " unmasked");
  say(size_t((char *)&Mask - SignalStack) < SignalStackBytes ? " onstack" : " offstack");
  if (++Deliveries == 2)
    _exit(5);
  if (Chosen == RaiseAgain)
    raise(Signal);
  if (Chosen == Repair)
    mprotect(Page, 1, PROT_WRITE);
  if (Chosen == Jump)
    siglongjmp(Recovery, 1);
  // With one argument, as a program that knows only signal() does.
  if (Chosen == CallPrevious)
    Previous.sa_handler(Signal);
  if (Chosen == Restore)
    sigaction(Signal, &Previous, nullptr), raise(Signal);
}

void informed(int Signal, siginfo_t *Info, void *) {
  say(Info->si_code <= 0 ? " sent" : Info->si_addr == Page ? " at the page"
                                                           : " elsewhere");
  plain(Signal);
}

void install(int Flags) {
  struct sigaction Action = {};
  Action.sa_handler = Chosen == Ignore ? SIG_IGN : Chosen == Default ? SIG_DFL
                                                                     : plain;
  if (Flags & SA_SIGINFO && Chosen < Ignore)
    Action.sa_sigaction = informed;
  Action.sa_flags = Flags;
  sigaddset(&Action.sa_mask, SIGUSR1);
  sigaction(SIGSEGV, &Action, &Previous);
}

void run(int Flags, bool IsLate, bool IsSent) {
  signal(SIGSEGV, first);
  if (IsLate)
    allocateOnDevice();
  install(Flags);
  allocateOnDevice();
  for (volatile int Round = 0; Round < 2; Round = Round + 1) {
    if (!sigsetjmp(Recovery, 1))
      IsSent ? (void)raise(SIGSEGV) : (void)(*(volatile char *)Page = 1);
    say(" went on");
  }
  _exit(0);
}

int main(int argc, char **) {
  rlimit NoCore = {};
  setrlimit(RLIMIT_CORE, &NoCore);
  Page = (char *)mmap(nullptr, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  SignalStack = Page + (1 << 19);
  SignalStackBytes = 3 * getauxval(AT_MINSIGSTKSZ) + 8192;
  mprotect(SignalStack, SignalStackBytes, PROT_READ | PROT_WRITE);
  stack_t Stack = {SignalStack, 0, SignalStackBytes};
  sigaltstack(&Stack, nullptr);

  if (argc > 1) {
    volatile int *Device = allocateOnDevice();
    install(SA_ONSTACK);
#ifdef allocateOnDevice
    allocateOnDevice();
#endif
    return *Device;
    // CHECK: signals.cpp:[[@LINE-1]]:{{.*}} [cucheck-device-pointer-on-host]
  }

  const unsigned AllFlags[] = {SA_RESETHAND, SA_NODEFER, SA_ONSTACK, SA_SIGINFO};
  for (int Case = 0; Case < 64 * NumReplies; ++Case) {
    int Flags = 0, Status = 0;
    for (int Bit = 0; Bit < 4; ++Bit)
      Flags |= Case >> Bit & 1 ? AllFlags[Bit] : 0;
    Chosen = Reply(Case / 64);
    if (fork() == 0)
      run(Flags, Case & 16, Case & 32);
    wait(&Status);
    dprintf(STDOUT_FILENO, ": case %d ended by %d with %d\n", Case, WTERMSIG(Status),
            WEXITSTATUS(Status));
  }
}
#endif
