// Memory that is used from the side that cannot reach it.
//
//   kernel<<<1, n>>>(host);                        host-pointer-on-device
//   printf("%d", device[0]);                       device-pointer-on-host
//   cudaMemcpy(device, host, n, ...DeviceToHost);  copy-direction

#include "ast/warnings/Checks.h"
#include "ast/warnings/Variables.h"

using namespace clang;

namespace cucheck::warnings {

static bool registersHostMemory(const ValueDecl &D) {
  return isOrCalls(
      D, {"cudaHostRegister", "cuMemHostRegister", "cuMemHostRegister_v2"});
}

/// A program that asks this knows when the device can reach pageable memory.
static bool asksAboutPageableAccess(const ValueDecl &D) {
  return is_contained(
      {"pageableMemoryAccess", "pageableMemoryAccessUsesHostPageTables",
       "cudaDevAttrPageableMemoryAccess",
       "cudaDevAttrPageableMemoryAccessUsesHostPageTables",
       "CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS",
       "CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES"},
      identifierOf(&D));
}

/// Whether \p S hands \p Memory to code that may make it reachable.
static bool mayShare(const Stmt &S, const Target &Memory, const Scope &In) {
  auto IsMemory = [&](const Stmt &Part) {
    const auto *E = dyn_cast<Expr>(&Part);
    const VarDecl *Named = variableOf(E);
    return E &&
           (In.Flow.targetOf(E).isSameObject(Memory) ||
            (Named && (Named == Memory.Variable || Named == Memory.Owner)));
  };
  // The user's functions are looked into. For a library's, as for
  // ncclCommRegister, the name is all that there is to go by.
  auto MayShare = [](const ValueDecl &D) {
    StringRef Name = isLibraryDecl(D) ? identifierOf(&D) : "";
    return isUnseenFunction(D) || registersHostMemory(D) ||
           Name.contains_insensitive("register") ||
           Name.starts_with("cudaMemPrefetch") ||
           Name.starts_with("cudaMemAdvise");
  };
  // An array that was taken for a device pointer has had its warning.
  if (std::optional<ApiCall> Call = ApiCall::match(S); Call && Call->Out)
    return describeTarget(*Call->Out, In.Context).Flags &
               abi::Argument::ArrayTarget &&
           IsMemory(*Call->Out);
  const ValueDecl *Callee = nullptr;
  if (const auto *Call = dyn_cast<CallExpr>(&S))
    Callee = Call->getDirectCallee();
  else if (const auto *Construction = dyn_cast<CXXConstructExpr>(&S))
    Callee = Construction->getConstructor();
  else
    return false;
  return !isa<CUDAKernelCallExpr>(S) && anyNode(&S, IsMemory) &&
         (!Callee || In.Unit.reaches(*Callee, MayShare));
}

static bool isOnlyOnHost(const Target &Memory, const Scope &In) {
  if (Memory.Where != Space::Pageable ||
      In.Unit.mentions(asksAboutPageableAccess) ||
      In.Unit.reaches(In.Function, registersHostMemory))
    return false;
  // What outlives this call of the function can be registered elsewhere.
  const VarDecl *Named = Memory.Variable ? Memory.Variable : Memory.Owner;
  bool IsOwn = Memory.Allocation || (Named && Named->hasLocalStorage() &&
                                     Named->getDeclContext() == &In.Function &&
                                     !Named->getType()->isReferenceType());
  bool IsHidden = In.Unit.hasMain() || (Named && Named->hasGlobalStorage() &&
                                        !Named->isExternallyVisible());
  if (!IsOwn && (!IsHidden || In.Unit.mentions(registersHostMemory) ||
                 In.Unit.mentions(isUnseenFunction)))
    return false;
  return none_of(In.Flow.statements(),
                 [&](const Stmt *S) { return mayShare(*S, Memory, In); });
}

static Finding &noteWhereMade(Finding &Found, const Target &Memory) {
  if (Memory.Allocation)
    return Found.note(Memory.Allocation->getBeginLoc(), "allocated here");
  const VarDecl *Named = Memory.Variable ? Memory.Variable : Memory.Owner;
  return Named ? Found.note(Named->getLocation(), "declared here") : Found;
}

void checkHostPointerOnDevice(const CUDAKernelCallExpr &Launch,
                              const Scope &In) {
  auto IsHost = [&](const Expr *Pointer) {
    return isOnlyOnHost(In.Flow.targetOf(Pointer), In);
  };
  for (auto [Pointer, Access] : dereferencesBy(Launch, In.Values, IsHost)) {
    Finding Found(
        Kind::HostPointerOnDevice, Launch, *Pointer,
        quote(*Pointer, In.Context) + " is host memory, but kernel '" +
            identifierOf(Launch.getDirectCallee()) + "' dereferences it",
        "copy the data to memory from cudaMalloc and pass that, or "
        "allocate it with cudaMallocManaged");
    Found.note(Access->getBeginLoc(), "dereferenced here");
    In.Out.report(noteWhereMade(Found, In.Flow.targetOf(Pointer)));
  }
}

void checkDevicePointerOnHost(const Stmt &S, const Scope &In) {
  if (isa<CUDAKernelCallExpr>(S))
    return;
  auto IsDevice = [&](const Expr *Pointer) {
    return In.Flow.targetOf(Pointer).Where == Space::Device;
  };
  SmallVector<Dereference, 2> Uses = dereferencesBy(S, In.Values, IsDevice);
  // The allocator stores its result from the host.
  if (std::optional<ApiCall> Call = ApiCall::match(S);
      Call && Call->Out && IsDevice(Call->Out)) {
    const Expr *Object = addressedBy(Call->Out);
    const Expr *Table = Object ? pointerBehind(Object) : nullptr;
    Uses.push_back({Table ? Table : Call->Out, &S});
  }

  for (auto [Pointer, Access] : Uses) {
    Finding Found(Kind::DevicePointerOnHost, S, *Pointer,
                  quote(*Pointer, In.Context) +
                      " is device memory, but host code dereferences it",
                  "work on a host copy and move it with cudaMemcpy, or "
                  "allocate with cudaMallocManaged");
    if (Access != &S)
      Found.note(Access->getBeginLoc(), "dereferenced here");
    In.Out.report(noteWhereMade(Found, In.Flow.targetOf(Pointer)));
  }
}

/// Indexed by cudaMemcpyKind: 1 for a device destination, 2 for a device
/// source.
static constexpr llvm::StringLiteral Directions[] = {
    "cudaMemcpyHostToHost", "cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost",
    "cudaMemcpyDeviceToDevice"};

void checkCopyDirection(const ApiCall &Call, const Scope &In) {
  std::optional<uint64_t> Said = In.Values.amount(Call.Direction);
  if (!Said || *Said >= std::size(Directions) ||
      In.Values.amount(Call.Size) == 0U)
    return;
  // The end without a pointer is a symbol.
  auto End = [&](const Expr *Pointer) {
    return Pointer ? In.Flow.targetOf(Pointer) : Target{Space::Device};
  };
  auto Contradicts = [&](const Expr *Pointer, bool SaidDevice) {
    return Pointer && (SaidDevice ? isOnlyOnHost(End(Pointer), In)
                                  : End(Pointer).Where == Space::Device);
  };
  bool WrongTo = Contradicts(Call.To, *Said & 1);
  bool WrongFrom = Contradicts(Call.From, *Said & 2);
  if (!WrongTo && !WrongFrom)
    return;

  // Pinned memory can stand on either side, but belongs on the host's.
  auto OnDevice = [&](const Expr *Pointer, bool SaidDevice, bool IsWrong) {
    Space Where = End(Pointer).Where;
    if (IsWrong || Where == Space::Unknown || Where == Space::Managed)
      return SaidDevice != IsWrong;
    return Where == Space::Device;
  };
  StringRef Right = Directions[OnDevice(Call.To, *Said & 1, WrongTo) +
                               2 * OnDevice(Call.From, *Said & 2, WrongFrom)];
  const Expr &Wrong = WrongTo ? *Call.To : *Call.From;
  Finding Found(
      Kind::CopyDirection, *Call.Node, *Call.Direction,
      Call.Name + " is told " + Directions[*Said] + ", but its " +
          (WrongTo ? "destination " : "source ") + quote(Wrong, In.Context) +
          (End(&Wrong).Where == Space::Device ? " is device" : " is host") +
          " memory",
      "the destination comes first; if the pointers are right, use " + Right);
  Found.fix(Call.Direction->getSourceRange(), Right);
  Found.IsOnlyFix = false;
  In.Out.report(noteWhereMade(Found, End(&Wrong)));
}

} // namespace cucheck::warnings
