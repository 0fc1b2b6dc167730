#include "report/Symbolizer.h"

#include "support/Basics.h"

#include <backtrace.h>
#include <cstdlib>
#include <cxxabi.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

// The linker puts these at the start of this binary and at the end of its code.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];

namespace cucheck {
namespace {

/// Whether \p Address is in the runtime library's code. Never if the runtime is
/// part of the executable, where its frames cannot be told from the program's.
bool isInRuntime(uintptr_t Address) {
  auto IsOwn = [](uintptr_t At) {
    return At >= addressOf(__ehdr_start) && At < addressOf(_etext);
  };
  return IsOwn(Address) && !IsOwn(getauxval(AT_PHDR));
}

struct StackWalk {
  /// Where captureStack returns to.
  uintptr_t Caller = 0;
  bool ReachedCaller = false;
  bool ReachedSignal = false;
  CallStack Stack;
};

_Unwind_Reason_Code visitFrame(_Unwind_Context *Context, void *Data) {
  auto &Walk = *static_cast<StackWalk *>(Data);
  int Interrupted = 0;
  uintptr_t Address = _Unwind_GetIPInfo(Context, &Interrupted);
  Walk.ReachedCaller |= Address == Walk.Caller;
  if (!Walk.ReachedCaller || Address == 0)
    return _URC_NO_REASON;

  CallStack &Stack = Walk.Stack;
  if (!Interrupted) {
    // A return address may already belong to the next line or function.
    --Address;
  } else if (!Walk.ReachedSignal) {
    Walk.ReachedSignal = true;
    Stack = {};
  }
  if (!isInRuntime(Address))
    Stack.Addresses[Stack.Depth++] = Address;
  return Stack.Depth == Stack.Addresses.size() ? _URC_END_OF_STACK
                                               : _URC_NO_REASON;
}

/// Missing debug information only makes a frame less detailed.
void ignoreError(void *, const char *, int) {}

/// Changes whenever a library is loaded or unloaded.
uint64_t loaderGeneration() {
  uint64_t Generation = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *Object, size_t, void *Result) {
        *static_cast<uint64_t *>(Result) =
            Object->dlpi_adds + Object->dlpi_subs;
        return 1;
      },
      &Generation);
  return Generation;
}

/// libbacktrace lists the loaded libraries only once, so a change needs a new
/// state. It has no way to free the old one.
backtrace_state *currentState() {
  static backtrace_state *State;
  static uint64_t StateGeneration;
  uint64_t Generation = loaderGeneration();
  if (!State || Generation != StateGeneration) {
    State =
        backtrace_create_state(nullptr, /*threaded=*/1, ignoreError, nullptr);
    StateGeneration = Generation;
  }
  return State;
}

/// With DWARF 5, libbacktrace puts the compilation's folder and a slash before
/// a file's name even if that is absolute. Users' own paths may hold "//" too.
std::string withoutDoubledRoot(const std::string &Path) {
  size_t Joint = Path.find("//");
  return Joint != Path.npos && access(Path.c_str(), F_OK) != 0 &&
                 access(&Path[Joint + 1], F_OK) == 0
             ? Path.substr(Joint + 1)
             : Path;
}

int appendFrame(void *Frames, uintptr_t, const char *File, int Line,
                const char *Function) {
  static_cast<std::vector<Location> *>(Frames)->push_back(
      {withoutDoubledRoot(File ? File : ""), static_cast<unsigned>(Line), 0,
       Function ? demangle(Function) : ""});
  return 0;
}

void nameFrame(void *Frame, uintptr_t, const char *Symbol, uintptr_t,
               uintptr_t) {
  if (Symbol)
    static_cast<Location *>(Frame)->Function = demangle(Symbol);
}

} // namespace

[[gnu::noinline]] CallStack captureStack() {
  StackWalk Walk;
  Walk.Caller = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  _Unwind_Backtrace(visitFrame, &Walk);
  return Walk.Stack;
}

std::vector<Location> symbolize(const CallStack &Stack) {
  static std::mutex Mutex;
  std::scoped_lock Lock(Mutex);
  backtrace_state *State = currentState();
  if (!State)
    return std::vector<Location>(Stack.Depth);

  std::vector<Location> Frames;
  for (unsigned I = 0; I != Stack.Depth; ++I) {
    uintptr_t Address = Stack.Addresses[I];
    size_t Before = Frames.size();
    backtrace_pcinfo(State, Address, appendFrame, ignoreError, &Frames);
    if (Frames.size() == Before)
      Frames.emplace_back();
    // Line tables alone give a function its unqualified name, or none at all.
    if (Frames.back().Function.find('(') == std::string::npos)
      backtrace_syminfo(State, Address, nameFrame, ignoreError, &Frames.back());
  }
  return Frames;
}

std::string demangle(const std::string &Name) {
  // The demangler also takes type names: it would turn "f" into "float".
  if (!Name.starts_with("_Z"))
    return Name;
  std::unique_ptr<char, decltype(&std::free)> Demangled(
      ::abi::__cxa_demangle(Name.c_str(), nullptr, nullptr, nullptr),
      &std::free);
  return Demangled ? Demangled.get() : Name;
}

static constexpr size_t MaxLength = 100;

/// Replaces what lies within more than \p Depth pairs of brackets with dots.
static std::string elide(const std::string &Name, char Open, char Close,
                         unsigned Depth) {
  std::string Result;
  unsigned Level = 0;
  for (char Each : Name) {
    Level -= Each == Close && Level;
    if (Level <= Depth)
      Result += Each;
    if (Each == Open && Level++ == Depth)
      Result += "...";
  }
  return Result;
}

std::string shortName(const std::string &Name) {
  if (Name.size() <= MaxLength)
    return Name;
  std::string Plain = Name;
  for (std::string_view Noise : {"(anonymous namespace)::", "__cxx11::"})
    for (size_t At = 0; (At = Plain.find(Noise, At)) != Plain.npos;)
      Plain.erase(At, Noise.size());
  // The brackets of operator< and its kin have no partner.
  for (std::string_view Operator : {"operator<", "operator>", "operator->"})
    if (Plain.find(Operator) != Plain.npos)
      return Plain.size() > MaxLength ? Plain.substr(0, MaxLength) + "..."
                                      : Plain;

  std::string Result = Plain;
  for (unsigned Depth : {3, 2, 1, 0})
    if (Result.size() > MaxLength)
      Result = elide(Plain, '<', '>', Depth);
  return Result.size() > MaxLength ? elide(Result, '(', ')', 0) : Result;
}

} // namespace cucheck
