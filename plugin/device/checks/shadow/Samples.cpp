#include "device/checks/shadow/Samples.h"

#include "device/model/ShadowPlaceholders.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cucheck {

/// By the intrinsic that reads each extent.
using SampleShape = SmallDenseMap<Intrinsic::ID, uint64_t, 8>;

/// A launch extends only along the axes whose index \p Kernel reads. Along
/// those, a block has \p Side threads. If it \p IsFlat, only x counts.
static SampleShape sampleShape(Function &Kernel, uint64_t Side, bool IsFlat) {
  using namespace Intrinsic;
  static constexpr ID Axes[][2] = {
      {nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_ntid_x},
      {nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_ntid_y},
      {nvvm_read_ptx_sreg_tid_z, nvvm_read_ptx_sreg_ntid_z},
      {nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_nctaid_x},
      {nvvm_read_ptx_sreg_ctaid_y, nvvm_read_ptx_sreg_nctaid_y},
      {nvvm_read_ptx_sreg_ctaid_z, nvvm_read_ptx_sreg_nctaid_z}};
  SampleShape Extents;
  for (Instruction &I : instructions(Kernel))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I))
      for (auto [Number, Axis] : enumerate(Axes))
        if (Call->getIntrinsicID() == Axis[0] && !(IsFlat && Number % 3))
          Extents[Axis[1]] = Number < 3 ? Side : 2;
  return Extents;
}

static bool holdsFor(const SampleShape &Extents, BasicBlock &Code,
                     Value *Condition) {
  constexpr uint64_t EachArgument = 4096;
  DenseMap<Value *, Constant *> Known;
  auto ValueOf = [&](Value *V) -> Constant * {
    if (isa<Argument, LoadInst>(V) && V->getType()->isIntegerTy())
      return ConstantInt::get(V->getType(), EachArgument, /*IsSigned=*/false,
                              /*ImplicitTrunc=*/true);
    return isa<Constant>(V) ? cast<Constant>(V) : Known.lookup(V);
  };
  for (Instruction &I : Code) {
    SmallVector<Constant *, 3> Operands(map_range(I.operand_values(), ValueOf));
    if (auto *Call = dyn_cast<IntrinsicInst>(&I); Call && Call->arg_empty())
      Known[&I] = ConstantInt::get(
          I.getType(), Extents.lookup_or(Call->getIntrinsicID(), uint64_t{1}));
    else if (!is_contained(Operands, nullptr))
      Known[&I] = ConstantFoldInstOperands(&I, Operands, I.getDataLayout());
  }
  Constant *Result = ValueOf(Condition);
  return Result && Result->isOneValue();
}

bool holdsForSomeSample(Function &Kernel,
                        function_ref<Value *(IRBuilder<> &)> Emit) {
  BasicBlock *Scratch = BasicBlock::Create(Kernel.getContext(), "", &Kernel);
  IRBuilder<> B(Scratch);
  Value *Condition = Emit(B);
  auto HoldsWith = [&](bool IsFlat) {
    bool HasRows = sampleShape(Kernel, 1, IsFlat)
                       .contains(Intrinsic::nvvm_read_ptx_sreg_ntid_y);
    return any_of(std::array{HasRows ? 4 : 32, HasRows ? 8 : 256},
                  [&](int Side) {
                    return holdsFor(sampleShape(Kernel, Side, IsFlat), *Scratch,
                                    Condition);
                  });
  };
  // A grid sync reads all the indices, whatever the shape of the launch.
  bool Holds = HoldsWith(/*IsFlat=*/false) ||
               (syncsGrid(Kernel) && HoldsWith(/*IsFlat=*/true));
  Scratch->dropAllReferences();
  Scratch->eraseFromParent();
  return Holds;
}

} // namespace cucheck
