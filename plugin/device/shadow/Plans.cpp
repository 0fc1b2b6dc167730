#include "device/shadow/Plans.h"

#include "cucheck/abi/Shadow.h"
#include "device/Accesses.h"
#include "device/DeviceRuntime.h"
#include "device/Reach.h"
#include "device/Variables.h"
#include "device/shadow/Notes.h"
#include "device/shadow/Syncs.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cucheck::abi::shadow;

namespace cucheck {
namespace {

/// What some functions do.
struct Habits {
  uint32_t GlobalPiece = 4;
  uint32_t SharedPiece = 4;
  bool HasBarrier = false;
  bool MayLoseTrack = false;
  /// Shared memory may be written without a note, or by another block.
  bool WritesUnseen = false;
  /// A thread may end without returning.
  bool Exits = false;
  SmallSetVector<GlobalVariable *, 8> Variables;

  void add(const Habits &More) {
    GlobalPiece = std::min(GlobalPiece, More.GlobalPiece);
    SharedPiece = std::min(SharedPiece, More.SharedPiece);
    HasBarrier |= More.HasBarrier;
    MayLoseTrack |= More.MayLoseTrack;
    WritesUnseen |= More.WritesUnseen;
    Exits |= More.Exits;
    Variables.insert_range(More.Variables);
  }
};

} // namespace

bool callsElsewhere(const Instruction &I, const SourceFacts &Facts) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Facts.IsRelocatable || !Call || Call->isInlineAsm())
    return false;
  const Function *Callee = Call->getCalledFunction();
  return !Callee || (Callee->isDeclaration() && !Callee->isIntrinsic() &&
                     !isSystemCall(*Callee) && runtimeCallName(I).empty());
}

static void observe(const Note &N, Habits &Found) {
  Found.MayLoseTrack |= N.What == Note::Kind::Poll;
  Spaces In = spacesOf(N.Pointer);
  auto Piece = static_cast<uint32_t>(N.pieceSize());
  if (In.Shared && N.What != Note::Kind::Copy)
    Found.SharedPiece = std::min(Found.SharedPiece, Piece);
  if (In.Global && N.What == Note::Kind::Store)
    Found.GlobalPiece = std::min(Found.GlobalPiece, Piece);
}

static Habits habitsOf(Function &F, const SourceFacts &Facts) {
  Habits Found;
  for (GlobalVariable *Global : globalsUsedBy(F))
    if (Global->getAddressSpace() == SharedSpace && asVariable(*Global))
      Found.Variables.insert(Global);
  for (Instruction &I : instructions(F)) {
    if (std::optional<Note> N = asNote(I))
      observe(*N, Found);
    Sync Kind = syncOf(I);
    Found.HasBarrier |= Kind == Sync::Block;
    Found.MayLoseTrack |= Kind == Sync::Other || callsElsewhere(I, Facts);
    Found.WritesUnseen |= ptxOf(I).contains("mapa");
    Found.Exits |= ptxOf(I).contains("exit");
  }
  for (Instruction *I : findAccesses(F).Unknown) {
    StringRef Text = ptxOf(*I);
    Found.WritesUnseen |= Text.contains("st.") || Text.contains("stmatrix") ||
                          Text.contains("cp.") || Text.contains("atom");
  }
  return Found;
}

static void layOut(ArrayRef<GlobalVariable *> Variables, ShadowPlan &Plan) {
  constexpr uint64_t IndexAlignment = 16;
  for (GlobalVariable *Global : Variables)
    if (!Global->isDeclaration() && Plan.Indices.size() + 1 < MaxVariables) {
      Plan.Indices[Global] = Plan.StaticBytes;
      Plan.StaticBytes += alignTo(asVariable(*Global)->Size, IndexAlignment);
    }
  for (GlobalVariable *Global : Variables)
    if (Global->isDeclaration())
      Plan.Indices[Global] = Plan.StaticBytes;
}

static ShadowPlan planFor(const Habits &Seen, const SourceFacts &Facts) {
  ShadowPlan Plan;
  Plan.GlobalPiece = Seen.GlobalPiece;
  Plan.SharedPiece = Seen.SharedPiece;
  Plan.MayLoseTrack = Seen.MayLoseTrack || Facts.IsRelocatable;
  Plan.Flags = (Facts.CheckInit ? TracksWrites : 0) |
               (Facts.CheckRace ? TracksRaces : 0);
  return Plan;
}

DenseMap<const Function *, ShadowPlan>
planShadows(Module &M, const SourceFacts &Facts, Authors &Who) {
  DenseMap<const Function *, Habits> Own;
  // What any function must reckon with that is called, and not launched.
  Habits Callers;
  SmallVector<std::pair<Function *, Reach>, 0> Kernels;
  for (Function &F : M)
    if (!F.isDeclaration()) {
      Own[&F] = habitsOf(F, Facts);
      if (isKernel(F))
        Kernels.emplace_back(&F, explore(F));
      if (!isKernel(F) || Kernels.back().second.Functions.size() > 1 ||
          Kernels.back().second.CallsUnknown)
        Callers.add(Own[&F]);
    }

  DenseMap<const Function *, ShadowPlan> Plans;
  for (Function &F : M)
    if (!F.isDeclaration() && !isKernel(F)) {
      ShadowPlan &Plan = Plans[&F] = planFor(Callers, Facts);
      Plan.HasBlock = Facts.IsRelocatable;
    }
  for (const auto &[Kernel, Calls] : Kernels) {
    Habits Seen;
    for (Function *F : Calls.Functions)
      Seen.add(Own[F]);
    bool HasCalls = Calls.Functions.size() > 1 || Calls.CallsUnknown;
    if (HasCalls) {
      Seen.SharedPiece = Callers.SharedPiece;
      Seen.MayLoseTrack = Callers.MayLoseTrack;
    }
    ShadowPlan Plan = planFor(Seen, Facts);
    if (Seen.WritesUnseen || Seen.Variables.empty() ||
        (Calls.CallsUnknown && Callers.WritesUnseen))
      Plan.Flags &= ~TracksWrites;
    if (Seen.Variables.empty() && !Seen.HasBarrier && !Calls.CallsUnknown)
      Plan.Flags &= ~TracksRaces;
    if (Who.of(*Kernel) != Author::User || Seen.Exits)
      Plan.Flags = 0;
    Plan.HasBlock = Plan.Flags;
    if (Plan.Flags & TracksRaces && HasCalls)
      Plan.Flags |= ListsThreads;
    if (Plan.HasBlock && Facts.IsRelocatable && HasCalls)
      Plan.Flags |= HasUnseenWriters;
    layOut(Seen.Variables.getArrayRef(), Plan);

    for (auto &[F, Callee] : Plans)
      if (Plan.HasBlock && !isKernel(*F) &&
          (Calls.CallsUnknown ||
           Calls.Functions.contains(const_cast<Function *>(F))))
        Callee.HasBlock = true;
    Plans[Kernel] = std::move(Plan);
  }
  return Plans;
}

} // namespace cucheck
