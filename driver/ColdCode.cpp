#include "ColdCode.h"
#include "cucheck/abi/Abi.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cucheck::driver {

/// How the heading of a kernel's general clone ends.
static constexpr StringLiteral CloneHeading = "__cucheck(";
static constexpr size_t MinClones = 4;
static constexpr StringLiteral ColdFunctions[] = {"__cucheck_check",
                                                  "__cucheck_check_all"};
static constexpr StringLiteral ColdSuffix = "_cold";

namespace {

/// A function of internal linkage, as LLVM prints it.
struct PtxFunction {
  /// Up to the name.
  StringRef Head;
  StringRef Name;
  /// Without the parentheses.
  StringRef Parameters;
  /// With the braces.
  StringRef Body;
  /// All of it.
  StringRef Text;

  std::string signature(StringRef Suffix = "") const {
    return (Head + Name + Suffix + "(" + Parameters + ")\n").str();
  }
};

} // namespace

/// A mere declaration has its opening parenthesis on the next line.
static StringMap<PtxFunction> findFunctions(StringRef Ptx) {
  StringMap<PtxFunction> Found;
  for (size_t At = 0; (At = Ptx.find("\n.func", At)) != StringRef::npos;) {
    StringRef Text = Ptx.drop_front(++At);
    StringRef Line = Text.split('\n').first;
    size_t Open = Line.ends_with("(") ? Text.find("\n{\n") : StringRef::npos;
    size_t Close = Text.find("\n}\n", Open);
    if (Close == StringRef::npos)
      continue;
    StringRef Name = Line.drop_back().rsplit(' ').second;
    Found[Name] = {Line.drop_back(Name.size() + 1), Name,
                   Text.drop_front(Line.size()).split(')').first,
                   Text.slice(Open + 1, Close + 3), Text.take_front(Close + 3)};
  }
  return Found;
}

/// A body for \p F that calls its cold copy. All values are scalars, and the
/// result, if any, is a bool.
static std::string forwardingBody(const PtxFunction &F) {
  std::string Body = "{\n";
  SmallVector<std::string> Arguments;
  for (StringRef Parameter : split(F.Parameters, ',')) {
    auto [Front, Name] = Parameter.trim().rsplit(' ');
    Body += formatv(".reg {0} %v{1}; ld.param{0} %v{1}, [{2}];\n",
                    Front.rsplit(' ').second, Arguments.size(), Name);
    Arguments.push_back("%v" + utostr(Arguments.size()));
  }
  std::string Call =
      (F.Name + ColdSuffix + ", (" + join(Arguments, ", ") + ");\n").str();
  if (F.Head.contains("func_retval0"))
    return Body + ".reg .b32 %result; call (%result), " + Call +
           "st.param.b32 [func_retval0], %result;\nret;\n}\n";
  return Body + "call " + Call + "ret;\n}\n";
}

/// Whether a kernel may recurse. Its description starts with its flags.
static bool hasOpenStack(StringRef Ptx) {
  std::string Name = std::string(abi::InfoSuffix) + "[";
  return any_of(drop_begin(split(Ptx, Name)), [](StringRef Rest) {
    StringRef Bytes = Rest.split('{').second;
    unsigned Flags = 0;
    return Bytes.consumeInteger(10, Flags) ||
           Flags & abi::KernelInfo::HasOpenStack;
  });
}

std::optional<SplitPtx> splitOffColdCode(StringRef Ptx) {
  if (Ptx.count(CloneHeading) < MinClones || hasOpenStack(Ptx))
    return std::nullopt;
  StringMap<PtxFunction> Functions = findFunctions(Ptx);
  SetVector<const PtxFunction *> Moved;
  for (StringRef Name : ColdFunctions)
    if (auto Found = Functions.find(Name); Found != Functions.end())
      Moved.insert(&Found->second);
  size_t NumStubs = Moved.size();
  if (!NumStubs)
    return std::nullopt;
  // What they call is copied. It stays too, for other callers.
  for (size_t Next = 0; Next < Moved.size(); ++Next)
    for (const auto &[Name, F] : Functions)
      if (Name.contains("cucheck") &&
          Moved[Next]->Body.contains((" " + Name + ",").str()))
        Moved.insert(&F);

  SplitPtx Parts{Ptx.str(), ""};
  auto Replace = [&](StringRef Old, const Twine &New) {
    if (size_t At = Parts.Kernels.find(Old); At != std::string::npos)
      Parts.Kernels.replace(At, Old.size(), New.str());
  };
  Parts.Cold = Ptx.take_front(Ptx.find('\n', Ptx.find("\n.address_size") + 1));
  Parts.Cold += "\n.extern .global .align 8 .u64 __cucheck_state;\n"
                ".extern .global .align 8 .u64 __cucheck_globals[];\n";
  for (const PtxFunction *F : drop_begin(Moved, NumStubs))
    Parts.Cold += F->signature() + ";\n";
  for (const PtxFunction *F : drop_begin(Moved, NumStubs))
    Parts.Cold += F->Text;
  for (const PtxFunction *F : Moved.getArrayRef().take_front(NumStubs)) {
    Parts.Cold += (".visible " + F->signature(ColdSuffix) + F->Body).str();
    Replace(F->Text, ".extern " + F->signature(ColdSuffix) + ";\n" +
                         F->signature() + forwardingBody(*F));
  }
  if (size_t At = Ptx.find(" __cucheck_globals["); At != StringRef::npos) {
    StringRef Start = Ptx.slice(Ptx.rfind('\n', At) + 1, Ptx.find('[', At));
    Replace(Start, ".visible " + Start);
  }
  return Parts;
}

} // namespace cucheck::driver
