#include "common/Locations.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace cucheck {

std::string pathOf(const DIScope &Scope) {
  return normalizePath(Scope.getFilename(), Scope.getDirectory());
}

static const DILocation *locationOf(const Value *V) {
  const auto *I = dyn_cast<Instruction>(V);
  const DILocation *Location = I ? I->getDebugLoc().get() : nullptr;
  return Location && Location->getLine() ? Location : nullptr;
}

const DILocation *bestLocation(const Instruction &I) {
  if (const DILocation *Own = locationOf(&I))
    return Own;
  for (const Value *Operand : reverse(I.operands()))
    if (isa<GetElementPtrInst>(Operand) && locationOf(Operand))
      return locationOf(Operand);

  // A hoisted load is often used by instructions that were hoisted with it.
  constexpr unsigned MaxVisited = 32;
  SmallVector<const Value *> Users(I.users());
  for (unsigned Next = 0; Next < Users.size() && Next < MaxVisited; ++Next) {
    if (const DILocation *Location = locationOf(Users[Next]))
      return Location;
    append_range(Users, Users[Next]->users());
  }
  for (const Instruction *Near = &I; Near; Near = Near->getNextNode())
    if (const DILocation *Location = locationOf(Near))
      return Location;
  if (DISubprogram *Function = I.getFunction()->getSubprogram())
    return DILocation::get(I.getContext(), Function->getLine(), 1, Function);
  return nullptr;
}

SmallVector<Frame, 4> userFrames(const DILocation *Location,
                                 const SourceFacts &Facts) {
  SmallVector<Frame, 4> Frames;
  for (; Location; Location = Location->getInlinedAt()) {
    Frame Next{{pathOf(*Location->getScope()), Location->getLine(),
                Location->getColumn()},
               Location->getScope()->getSubprogram()->getName()};
    bool IsUsers = Next.Where.Line &&
                   libraryOf(*Location->getScope(), Facts) == Library::None;
    if (IsUsers || (Frames.empty() && !Location->getInlinedAt()))
      Frames.push_back(std::move(Next));
  }
  return Frames;
}

} // namespace cucheck
