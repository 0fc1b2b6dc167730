#include "device/checks/overflow/Intent.h"

#include "device/model/Moves.h"
#include "device/model/ShadowPlaceholders.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

static bool isSumOrProduct(const Value &V) {
  return is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul},
                      Operator::getOpcode(&V));
}

/// Whether \p V, or a sum or a product with it, is then widened, as an offset
/// is.
static bool isWidened(Value &V, unsigned Depth = 4) {
  return any_of(V.users(), [&](User *U) {
    return isa<SExtInst>(U) ||
           (Depth && isSumOrProduct(*U) && isWidened(*U, Depth - 1));
  });
}

/// Whether \p Product is that of  h = h * x + y  in a loop.
static bool foldsIntoItself(Instruction &Product) {
  return any_of(Product.operands(), [&](Value *Own) {
    auto *Phi = dyn_cast<PHINode>(Own);
    return Phi && any_of(Phi->incoming_values(), [&](Value *Next) {
             return match(Next, m_c_Add(m_Specific(&Product), m_Value()));
           });
  });
}

/// An exclusive or, a step such as (h << 5) + h, or a product that looks like a
/// hash's. An even factor, as when digits are parsed, would lose bits.
static bool mixesBits(Instruction &I) {
  constexpr unsigned LeastFactor = 31, HugeFactor = 1 << 20;
  if (const APInt *Factor = nullptr;
      match(&I, m_c_Mul(m_Value(), m_APInt(Factor))))
    return (*Factor)[0] &&
           (foldsIntoItself(I) ||
            Factor->abs().uge(isWidened(I) ? HugeFactor : LeastFactor));
  if (I.getOpcode() == Instruction::Mul)
    return foldsIntoItself(I);
  if (I.getOpcode() == Instruction::Shl)
    return isa<PHINode>(I.getOperand(0)) && !I.getOperand(0)->hasOneUse() &&
           any_of(I.users(), [&](User *Sum) {
             return isSumOrProduct(*Sum) &&
                    (is_contained(Sum->operand_values(), I.getOperand(0)) ||
                     any_of(Sum->operands(), [&](Value *Other) {
                       return Other != &I && isa<BinaryOperator>(Other);
                     }));
           });
  return I.getOpcode() == Instruction::Xor && !I.getType()->isIntegerTy(1) &&
         !match(&I, m_Not(m_Value()));
}

Intent::Intent(Function &F) {
  for (Instruction &I : instructions(F))
    if (mixesBits(I))
      Mixed.insert(&I);
  // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
  for (size_t Next = 0; Next < Mixed.size(); ++Next)
    for (User *U : Mixed[Next]->users())
      if (isSumOrProduct(*U) || isa<PHINode, SExtInst, TruncInst>(U) ||
          match(U, m_Shl(m_Value(), m_Value())))
        Mixed.insert(cast<Instruction>(U));
}

static bool isProgramsUse(Use &U) {
  User *By = U.getUser();
  // A placeholder holds an integer as a pointer.
  if (isa<IntToPtrInst>(By) && By->hasOneUse())
    By = By->user_back();
  return !asShadowPlaceholder(*By) && !isForDebugger(U);
}

/// Whether the program goes on only with some low bits of \p V, or mixes them.
static bool feedsOnlyBits(Instruction &V, unsigned Depth) {
  auto Uses = make_filter_range(V.uses(), isProgramsUse);
  return !Uses.empty() && all_of(Uses, [&](Use &U) {
    auto &By = *cast<Instruction>(U.getUser());
    return By.getOpcode() == Instruction::Xor ||
           By.getOpcode() == Instruction::And ||
           (Depth && isSumOrProduct(By) && feedsOnlyBits(By, Depth - 1));
  });
}

bool Intent::isToWrap(Instruction &Operation) const {
  constexpr unsigned MaxDepth = 4;
  // (1 << lane) - 1 is the usual mask of the lanes below.
  return match(&Operation, m_Sub(m_Shl(m_Constant(), m_Value()), m_One())) ||
         Mixed.contains(&Operation) || feedsOnlyBits(Operation, MaxDepth);
}

/// With \p PassesPhis, it gives the first address that it finds.
static SmallVector<Instruction *> findAddresses(Instruction &From,
                                                bool PassesPhis) {
  constexpr size_t MaxFollowed = 64;
  SmallVector<Instruction *> Found;
  SmallSetVector<Instruction *, 8> Derived;
  Derived.insert(&From);
  for (size_t Next = 0; Next < std::min(Derived.size(), MaxFollowed); ++Next)
    for (Use &U : make_filter_range(Derived[Next]->uses(), isProgramsUse)) {
      auto *By = cast<Instruction>(U.getUser());
      auto *Phi = dyn_cast<PHINode>(By);
      if (isa<GetElementPtrInst, IntToPtrInst>(By))
        Found.push_back(By);
      else if (isSumOrProduct(*By) || isa<ZExtInst, SExtInst>(By) ||
               (Phi && PassesPhis))
        Derived.insert(By);
      else if (Phi && !findAddresses(*Phi, /*PassesPhis=*/true).empty())
        Found.push_back(Phi->getIncomingBlock(U)->getTerminator());
      if (PassesPhis && !Found.empty())
        return Found;
    }
  return Found;
}

SmallVector<Instruction *> Intent::addressesFrom(Instruction &Operation) {
  return findAddresses(Operation, /*PassesPhis=*/false);
}

} // namespace cucheck
