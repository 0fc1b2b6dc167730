#include "report/Place.h"

#include "report/Sources.h"
#include "support/Basics.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <pthread.h>
#include <unordered_map>
#include <unordered_set>

namespace cucheck {
namespace {

struct Depot {
  static constexpr size_t MaxStacks = 1 << 16;
  std::unordered_set<std::string> Strings;
  std::unordered_map<uint64_t, CallStack> Stacks;
};

using LockedDepot = Locked<Depot, std::recursive_mutex>;

} // namespace

const abi::Argument &Place::argument(unsigned Index) const {
  static constexpr abi::Argument Nothing{"", "", 0, abi::TypeClass::Other, 0};
  return Site && Index < Site->NumArguments ? Site->Arguments[Index] : Nothing;
}

/// A template that is given a kernel has the stub's name among its arguments.
static bool isKernelStub(const std::string &Function) {
  return Function.find("__device_stub__") < Function.find('<');
}

static std::vector<Location> userLines(const CallStack &Stack) {
  std::vector<Location> Lines;
  for (const Location &Frame : symbolize(Stack)) {
    std::filesystem::path File = completePath(Frame.File);
    // The C library's own debug information has relative paths.
    if (Frame.Line && File.is_absolute() && !isLibraryFile(File) &&
        !isKernelStub(Frame.Function))
      Lines.push_back({File, Frame.Line, 0, Frame.Function});
    if (Frame.Function == "main")
      break;
  }
  return Lines;
}

static std::vector<Location> nativeLines(const abi::Site *Site,
                                         const CallStack *Stack) {
  std::vector<Location> Lines;
  if (Stack)
    Lines = userLines(*Stack);
  if (!Site || !Site->Line ||
      (Site->Flags & abi::Site::InLibrary && !Lines.empty()))
    return Lines;
  auto Own = std::ranges::find_if(Lines, [&](const Location &L) {
    return L.Line == Site->Line && L.File == Site->File;
  });
  std::string Function = Own == Lines.end() ? "" : Own->Function;
  if (Own != Lines.end())
    Lines.erase(Lines.begin(), Own + 1);
  Lines.insert(Lines.begin(), {Site->File, Site->Line, Site->Column, Function});
  return Lines;
}

std::vector<Location> Place::resolve() const {
  /// A note shows only a few callers, and the script's must be among them.
  constexpr size_t MaxAboveScript = 2;
  std::vector<Location> Lines = nativeLines(Site, Stack);
  if (Script) {
    Lines.resize(std::min(Lines.size(), MaxAboveScript));
    Lines.insert(Lines.end(), Script->Lines.begin(), Script->Lines.end());
  }
  return Lines;
}

const char *intern(const std::string &Text) {
  return LockedDepot()->Strings.insert(Text).first->c_str();
}

const abi::Site *intern(abi::Site &Site) {
  if (void *Known = __atomic_load_n(&Site.Interned, __ATOMIC_ACQUIRE))
    return static_cast<const abi::Site *>(Known);
  LockedDepot Lock;
  if (!Site.Interned) {
    auto *Arguments = new abi::Argument[Site.NumArguments];
    for (uint32_t I = 0; I < Site.NumArguments; ++I) {
      Arguments[I] = Site.Arguments[I];
      Arguments[I].Name = intern(Arguments[I].Name);
      Arguments[I].Type = intern(Arguments[I].Type);
    }
    auto *Copy = new abi::Site(Site);
    Copy->File = intern(Site.File);
    Copy->Callee = intern(Site.Callee);
    Copy->Arguments = Arguments;
    Copy->Mistake = Site.Mistake ? intern(Site.Mistake) : nullptr;
    __atomic_store_n(&Site.Interned, Copy, __ATOMIC_RELEASE);
  }
  return static_cast<const abi::Site *>(Site.Interned);
}

namespace {

struct StackExtent {
  uintptr_t Base = 0;
  size_t Size = 0;

  StackExtent() {
    pthread_attr_t Attributes;
    if (pthread_getattr_np(pthread_self(), &Attributes) != 0)
      return;
    void *Lowest = nullptr;
    pthread_attr_getstack(&Attributes, &Lowest, &Size);
    pthread_attr_destroy(&Attributes);
    Base = addressOf(Lowest);
  }
};

} // namespace

// A frame is the caller's frame pointer, then the return address.
__attribute__((no_sanitize("address", "thread"))) const void *
callerFrame(const void *Frame) {
  thread_local StackExtent Own;
  const void *Next = *static_cast<const void *const *>(Frame);
  bool Plausible = Next > Frame && addressOf(Next) % sizeof(void *) == 0 &&
                   holds(Own.Base, Own.Size, addressOf(Frame), 1) &&
                   holds(Own.Base, Own.Size, addressOf(Next), 16);
  return Plausible ? Next : nullptr;
}

__attribute__((no_sanitize("address", "thread"))) uintptr_t
returnAddress(const void *Frame) {
  return static_cast<const uintptr_t *>(Frame)[1];
}

const CallStack *walkFrames(const void *Frame) {
  CallStack Stack;
  uint64_t Hash = 0;
  for (; Frame && Stack.Depth < Stack.Addresses.size();
       Frame = callerFrame(Frame)) {
    Stack.Addresses[Stack.Depth++] = returnAddress(Frame) - 1;
    Hash = (Hash ^ returnAddress(Frame)) * 0x9e3779b97f4a7c15;
    Hash ^= Hash >> 29;
  }
  // A loop comes by the same few places, and need not take the lock for them.
  thread_local std::array<std::pair<uint64_t, const CallStack *>, 32> Recent;
  auto &[KnownHash, Known] = Recent[Hash % Recent.size()];
  if (Known && KnownHash == Hash)
    return Known;
  LockedDepot All;
  if (All->Stacks.size() >= Depot::MaxStacks && !All->Stacks.contains(Hash))
    return nullptr;
  KnownHash = Hash;
  return Known = &All->Stacks.try_emplace(Hash, Stack).first->second;
}

} // namespace cucheck
