// The division check: the divisor of an integer division or remainder must not
// be zero. A GPU does not trap on one, but gives an arbitrary result.
//
//   %q = sdiv i32 %a, %b
// gains, before it, the requirement that %b != 0.

#include "device/checks/Checks.h"
#include "device/core/Debug.h"
#include "device/core/Requirements.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

#define DEBUG_TYPE "division"

using namespace llvm;

namespace cucheck {

STATISTIC(NumDivisions, "Divisions and remainders that have a check");

static constexpr Finding ZeroDivision = {
    "division-by-zero", "integer division by zero",
    "a GPU does not stop here, but gives an arbitrary result; test the divisor "
    "first"};
static constexpr Finding ZeroRemainder = {
    ZeroDivision.Kind, "remainder of an integer division by zero",
    ZeroDivision.Hint};

namespace {

class DivisionCheck : public DeviceCheck {
public:
  explicit DivisionCheck(CheckList &Checks)
      : Required(Checks.get<Requirements>()) {}

  void prepare(Module &M) override {
    for (Function &F : M)
      if (Required.appliesTo(F))
        for (Instruction &I : instructions(F))
          if (I.isIntDivRem())
            check(I);
  }

private:
  void check(Instruction &Division) {
    using namespace PatternMatch;
    Value *Divisor = Division.getOperand(1);
    if (const APInt *Fixed = nullptr;
        match(Divisor, m_APInt(Fixed)) && !Fixed->isZero())
      return;
    IRBuilder<> B(&Division);
    Value *Holds = B.CreateIsNotNull(Divisor);
    if (Holds->getType()->isVectorTy())
      Holds = B.CreateAndReduce(Holds);
    bool IsRemainder = match(&Division, m_IRem(m_Value(), m_Value()));
    Required.require(B, Holds, IsRemainder ? ZeroRemainder : ZeroDivision);
    ++NumDivisions;
    LLVM_DEBUG(dbgs() << Division.getFunction()->getName() << ":" << Division
                      << '\n');
  }

  Requirements &Required;
};

} // namespace

void addDivisionCheck(CheckList &Checks) { Checks.get<DivisionCheck>(); }

} // namespace cucheck
