// The device's part of the async-race check: a launch records a sample of the
// bytes that it touches, as abi/Order.h describes. The host compares those with
// the bytes of other streams' work.

#include "common/Speculation.h"
#include "device/checks/Checks.h"
#include "device/checks/async/Tracing.h"
#include "device/core/Check.h"

using namespace llvm;

namespace cucheck {

namespace {

class AsyncCheck : public DeviceCheck {
public:
  explicit AsyncCheck(CheckList &Checks) : Optimized(Checks.Optimized) {}

  void markSource(Module &M) override {
    if (Optimized)
      markSourceLoads(M);
  }

  void analyze(DeviceContext &Context) override {
    for (Function *F : functionsToCheck(Context.M))
      Summary.add(*F, Context);
  }

  void publish(Function &Kernel, DeviceContext &Context) override {
    addTracing(Kernel, Summary, Context);
  }

private:
  bool Optimized;
  AccessSummary Summary;
};

} // namespace

void addAsyncCheck(CheckList &Checks) { Checks.get<AsyncCheck>(); }

} // namespace cucheck
