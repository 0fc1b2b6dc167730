#include "device/Modules.h"

#include "device/Properties.h"

namespace cucheck::cpu {

uint32_t Function::maxThreads() const {
  return Code->MaxThreads ? std::min(Code->MaxThreads, MaxBlockThreads)
                          : MaxBlockThreads;
}

template <typename Visitor>
static void forEachVariable(const Module &M, Visitor Visit) {
  for (const Image *Code : M.Images)
    for (uint64_t I = 0; I < Code->NumVariables; ++I)
      Visit(*Code->Variables[I]);
}

Variable *Module::findVariable(std::string_view Name) const {
  Variable *Found = nullptr;
  forEachVariable(*this, [&](Variable &V) {
    if (!Found && V.Name == Name)
      Found = &V;
  });
  return Found;
}

static void checkProcessor([[maybe_unused]] const Image &Code) {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (Code.UsesFma && !__builtin_cpu_supports("fma"))
    stop("cucheck: error: the kernels were compiled on a processor with FMA "
         "instructions, and this one has none; compile them here");
#endif
}

void Modules::add(const Image *Code) {
  if (Code->Magic == Image::RetiredSignature)
    stop("cucheck: error: another version of cucheck compiled some kernels of "
         "this program; rebuild them with this version");
  if (Code->Magic != Image::Signature)
    return;
  checkProcessor(*Code);
  std::lock_guard Lock(Mutex);
  auto Found = std::find_if(All.begin(), All.end(), [&](const Module &M) {
    return Code->LinkKey && !M.Images.empty() &&
           M.Images.front()->LinkKey == Code->LinkKey;
  });
  Module &M = Found == All.end() ? All.emplace_back() : *Found;
  M.Images.push_back(Code);
  M.IsLoaded = false;
  Owners[Code] = &M;
}

void Modules::remove(const Image *Code) {
  std::lock_guard Lock(Mutex);
  auto Prune = [&](auto &Map) {
    for (auto It = Map.begin(); It != Map.end();)
      It = It->second.Code == Code ? Map.erase(It) : std::next(It);
  };
  Prune(Symbols);
  Prune(Unplaced);
  auto Entry = Owners.extract(Code);
  if (Entry && std::none_of(Owners.begin(), Owners.end(), [&](auto &Other) {
        return Other.second == Entry.mapped();
      })) {
    // A kernel may still be running at exit, so its variables stay.
    Entry.mapped()->Images.clear();
  }
}

void Modules::addSymbol(const Image *Code, const void *Address,
                        const char *Name) {
  std::lock_guard Lock(Mutex);
  Symbols.emplace(Address, Symbol{Code, Name});
}

void Modules::addManaged(const Image *Code, void **Pointer, const char *Name) {
  std::lock_guard Lock(Mutex);
  Unplaced.emplace(Pointer, Symbol{Code, Name});
}

void Modules::place(Variable &V, MemoryKind Kind) {
  if (V.Space == Variable::Shared) {
    V.Address =
        SharedOffsets.take(alignUp(V.Size + 1, 16), std::max(V.Alignment, 16U));
  } else if (AllocationRef Room =
                 memory().allocate(Kind, V.Size, 0, V.Alignment)) {
    V.Address = Room->Base;
    if (Kind == MemoryKind::Managed)
      Managed[&V] = Room;
  }
  require(V.Address, cudaErrorMemoryAllocation);
}

static void initialize(const Variable &V) {
  if (V.Space == Variable::Shared)
    return;
  if (V.Contents)
    std::memcpy(arena().usable(V.Address), V.Contents, V.Size);
  else
    arena().zero(V.Address, V.Size);
}

std::vector<const Variable *> Modules::placeManaged(Module &M) {
  std::vector<const Variable *> Placed;
  for (auto It = Unplaced.begin(); It != Unplaced.end();) {
    auto &[Pointer, Named] = *It;
    auto Owner = Owners.find(Named.Code);
    Variable *V = Owner != Owners.end() && Owner->second == &M
                      ? M.findVariable(Named.Name)
                      : nullptr;
    if (V && !V->Address) {
      place(*V, MemoryKind::Managed);
      initialize(*V);
      Placed.push_back(V);
    }
    if (V)
      Symbols.emplace(*Pointer = pointerTo(V->Address), Named);
    It = V ? Unplaced.erase(It) : std::next(It);
  }
  return Placed;
}

void Modules::load(Module &M) {
  std::vector<const Variable *> Placed = placeManaged(M);
  forEachVariable(M, [&](Variable &V) {
    if (V.Address)
      return;
    place(V, V.Space == Variable::Constant ? MemoryKind::Constant
                                           : MemoryKind::Variable);
    initialize(V);
    Placed.push_back(&V);
  });
  for (const Variable *V : Placed)
    if (V->Relocate)
      V->Relocate(arena().usable(V->Address));
  for (const Image *Code : M.Images)
    for (uint64_t I = 0; I < Code->NumKernels; ++I) {
      const Kernel &K = Code->Kernels[I];
      int Room = static_cast<int>(MaxStaticSharedBytes - K.StaticSharedBytes);
      M.Functions.try_emplace(K.Name, Function{&K, &M, Room});
    }
  M.IsLoaded = true;
}

Module &Modules::loaded(const Image *Code) {
  auto Owner = Owners.find(Code);
  require(Owner != Owners.end(), cudaErrorNoKernelImageForDevice);
  if (!Owner->second->IsLoaded)
    load(*Owner->second);
  return *Owner->second;
}

std::pair<Module &, const char *> Modules::resolve(const void *Address,
                                                   cudaError_t IfUnknown) {
  auto Found = Symbols.lower_bound(Address);
  require(Found != Symbols.end() && Found->first == Address, IfUnknown);
  return {loaded(Found->second.Code), Found->second.Name};
}

void Modules::load(const Image *Code) {
  std::lock_guard Lock(Mutex);
  loaded(Code);
}

Function &Modules::function(const void *Stub) {
  std::lock_guard Lock(Mutex);
  auto [M, Name] = resolve(Stub, cudaErrorInvalidDeviceFunction);
  auto Found = M.Functions.find(Name);
  require(Found != M.Functions.end(), cudaErrorInvalidDeviceFunction);
  return Found->second;
}

const Variable &Modules::variable(const void *Shadow) {
  std::lock_guard Lock(Mutex);
  auto [M, Name] = resolve(Shadow, cudaErrorInvalidSymbol);
  const Variable *Found = M.findVariable(Name);
  require(Found && Found->Space != Variable::Shared, cudaErrorInvalidSymbol);
  return *Found;
}

void Modules::unloadAll() {
  std::lock_guard Lock(Mutex);
  for (Module &M : All) {
    M.IsLoaded = false;
    M.Functions.clear();
    forEachVariable(M, [&](Variable &V) {
      if (V.Space != Variable::Shared && !Managed.count(&V))
        V.Address = 0;
    });
  }
}

} // namespace cucheck::cpu
