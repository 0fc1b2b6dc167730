// Reads a module's PTX, as LLVM prints it, to decide how to assemble it.

#include "DeviceCode.h"
#include "cucheck/abi/Device.h"
#include "cucheck/abi/Kernels.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cucheck::driver {

static constexpr int MinClones = 4;
static constexpr StringLiteral ColdFunctions[] = {
    "__cucheck_check", "__cucheck_check_all", "__cucheck_stop"};
static constexpr StringLiteral ColdSuffix = "_cold";

namespace {

/// A line outside the bodies of functions, such as `.weak .global .u64 x = 1;`.
struct Directive {
  /// ".global" and "x".
  StringRef What, Name;
  StringRef Line;
};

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

  bool returns() const {
    return !Text.drop_back(Body.size()).contains(".noreturn");
  }
  std::string signature(StringRef Suffix = "") const {
    return (Head + Name + Suffix + "(" + Parameters + ")\n" +
            (returns() ? "" : ".noreturn\n"))
        .str();
  }
};

} // namespace

/// Each has a line of its own, and only those within a body are indented.
static std::vector<Directive> readDirectives(StringRef Ptx) {
  std::vector<Directive> Found;
  for (StringRef Line : split(Ptx, '\n')) {
    if (!Line.starts_with("."))
      continue;
    StringRef Words = Line.split("//").first.split('=').first.rtrim("(); ");
    for (StringRef Linkage : {".visible ", ".weak ", ".extern "})
      Words.consume_front(Linkage);
    Found.push_back({Words.split(' ').first,
                     Words.rsplit(' ').second.split('[').first, Line});
  }
  return Found;
}

/// A mere declaration has its opening parenthesis on the next line.
static StringMap<PtxFunction> findFunctions(ArrayRef<Directive> Directives,
                                            StringRef Ptx) {
  StringMap<PtxFunction> Found;
  for (auto [What, Name, Line] : Directives) {
    if (!Line.starts_with(".func ") || !Line.ends_with("("))
      continue;
    StringRef Text = Ptx.drop_front(Line.begin() - Ptx.begin());
    size_t Open = Text.find("\n{\n"), End = Text.find("\n}\n", Open) + 3;
    Found[Name] = {Line.drop_back(Name.size() + 1), Name,
                   Text.drop_front(Line.size()).split(')').first,
                   Text.slice(Open + 1, End), Text.take_front(End)};
  }
  return Found;
}

/// The type of the result of \p F: empty if it has none, and null if that is no
/// scalar.
static std::optional<StringRef> resultOf(const PtxFunction &F) {
  for (StringRef Type : {".b32", ".b64"})
    if (F.Head.ends_with(("(.param " + Type + " func_retval0) ").str()))
      return Type;
  return F.Head.contains('(') ? std::nullopt : std::optional<StringRef>("");
}

/// A body for \p F that calls the cold copy of \p Target.
static std::string forwardingBody(const PtxFunction &F, StringRef Target) {
  std::string Body = "{\n";
  SmallVector<std::string> Arguments;
  for (StringRef Parameter : split(F.Parameters, ',')) {
    auto [Front, Name] = Parameter.trim().rsplit(' ');
    Body += formatv(".reg {0} %v{1}; ld.param{0} %v{1}, [{2}];\n",
                    Front.rsplit(' ').second, Arguments.size(), Name);
    Arguments.push_back("%v" + utostr(Arguments.size()));
  }
  std::string Call =
      (Target + ColdSuffix + ", (" + join(Arguments, ", ") + ");\n").str();
  if (StringRef Type = *resultOf(F); !Type.empty())
    return (Body + ".reg " + Type + " %result; call (%result), " + Call +
            "st.param" + Type + " [func_retval0], %result;\nret;\n}\n")
        .str();
  return Body + "call " + Call + (F.returns() ? "ret" : "trap") + ";\n}\n";
}

static bool isGeneralClone(const Directive &D) {
  return D.What == ".entry" && D.Name.ends_with(abi::CloneSuffix);
}

/// Whether \p D describes a kernel that may recurse. Its flags come first.
static bool hasOpenStack(const Directive &D) {
  unsigned Flags = 0;
  return D.What == ".global" && D.Name.ends_with(abi::InfoSuffix) &&
         (D.Line.split('{').second.consumeInteger(10, Flags) ||
          Flags & abi::KernelInfo::HasOpenStack);
}

/// \p F and all that it calls. Empty if they need more of the module than the
/// runtime's two variables.
static SetVector<const PtxFunction *>
selfContained(const PtxFunction &F, const StringMap<PtxFunction> &Functions,
              const StringSet<> &Symbols) {
  SetVector<const PtxFunction *> Reached;
  Reached.insert(&F);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    SmallVector<StringRef, 0> Words;
    SplitString(Reached[Next]->Body, Words, " \t\n,;[]+()");
    for (StringRef Word : Words)
      if (auto Callee = Functions.find(Word); Callee != Functions.end())
        Reached.insert(&Callee->second);
      else if (Symbols.contains(Word) && Word != abi::StateSymbol &&
               Word != abi::GlobalsSymbol)
        return {};
  }
  return Reached;
}

static bool isWorthMoving(const PtxFunction &F) {
  constexpr size_t MinLines = 100;
  return F.Name.starts_with("__cucheck_") && F.Body.count('\n') >= MinLines &&
         resultOf(F) && !F.Parameters.trim().empty() &&
         !F.Parameters.contains('[');
}

std::optional<SplitPtx> splitOffColdCode(StringRef Ptx, bool IsCached) {
  std::vector<Directive> Directives = readDirectives(Ptx);
  if (any_of(Directives, hasOpenStack))
    return std::nullopt;
  StringMap<PtxFunction> Functions = findFunctions(Directives, Ptx);
  StringSet<> Symbols;
  for (const Directive &D : Directives)
    if (is_contained({".global", ".const", ".shared", ".func"}, D.What))
      Symbols.insert(D.Name);
  // The plugin copies a function that is called both directly and through a
  // pointer.
  auto OriginalOf = [&](const PtxFunction *F) {
    StringRef Name = F->Name;
    return Name.consume_back("_copy") && Functions.contains(Name)
               ? &Functions[Name]
               : F;
  };
  // ptxas ignores setmaxnreg in a kernel that calls into another file.
  if (Ptx.contains("setmaxnreg"))
    Functions.erase("__cucheck_stop");
  // What they call is copied. It stays too, for other callers.
  SetVector<const PtxFunction *> Stubs, Callees;
  for (const Directive &D : Directives)
    if (auto Found = Functions.find(D.Name); Found != Functions.end() &&
                                             D.Line.ends_with("(") &&
                                             isWorthMoving(Found->second))
      if (auto Reached =
              selfContained(*OriginalOf(&Found->second), Functions, Symbols);
          !Reached.empty()) {
        Stubs.insert(&Found->second);
        Callees.insert_range(drop_begin(Reached));
      }
  bool HasOptionalChecks = any_of(Stubs, [](const PtxFunction *F) {
    return !is_contained(ColdFunctions, F->Name);
  });
  if (Stubs.empty() || count_if(Directives, isGeneralClone) <
                           (IsCached || HasOptionalChecks ? 1 : MinClones))
    return std::nullopt;

  SplitPtx Parts{Ptx.str(), ""};
  auto Replace = [&](StringRef Old, const Twine &New) {
    if (size_t At = Parts.Kernels.find(Old); At != std::string::npos)
      Parts.Kernels.replace(At, Old.size(), New.str());
  };
  for (auto [What, Name, Line] : Directives)
    if (What == ".address_size")
      Parts.Cold.assign(Ptx.begin(), Line.end());
    else if (What == ".global" && Name == "__cucheck_globals")
      Replace(Line, ".visible " + Line);
  Parts.Cold += "\n.extern .global .align 8 .u64 __cucheck_state;\n"
                ".extern .global .align 8 .u64 __cucheck_globals[];\n";
  for (const PtxFunction *F : Callees)
    Parts.Cold += F->signature() + ";\n";
  for (const PtxFunction *F : Callees)
    Parts.Cold += F->Text;
  for (const PtxFunction *F : Stubs) {
    const PtxFunction *Original = OriginalOf(F);
    if (F == Original)
      Parts.Cold += (".visible " + F->signature(ColdSuffix) + F->Body).str();
    Replace(F->Text, ".extern " + Original->signature(ColdSuffix) + ";\n" +
                         F->signature() + forwardingBody(*F, Original->Name));
  }
  return Parts;
}

std::string withoutSerialNumbers(StringRef Cold) {
  std::string Text;
  for (StringRef Line : split(Cold, '\n')) {
    Line = Line.split("//").first;
    for (StringRef Prefix : {"$L__BB", "__local_depot"})
      if (size_t At = Line.find(Prefix); At != StringRef::npos) {
        Text += Line.take_front(At + Prefix.size());
        Line = Line.drop_front(At + Prefix.size()).drop_while(isDigit);
      }
    (Text += Line) += '\n';
  }
  return Text;
}

std::optional<unsigned> registersOfFunctions(StringRef Ptx) {
  bool IsChecked = false;
  unsigned Least = 64;
  for (auto [What, Name, Line] : readDirectives(Ptx)) {
    IsChecked |= What == ".func" && is_contained(ColdFunctions, Name);
    if (unsigned Limit = 0; What == ".maxnreg" && to_integer(Name, Limit))
      Least = std::min(Least, Limit);
  }
  return IsChecked ? std::optional(Least) : std::nullopt;
}

std::string renameStatics(StringRef Ptx) {
  std::vector<Directive> Directives = readDirectives(Ptx);
  StringSet<> Taken;
  for (const Directive &D : Directives)
    Taken.insert(D.Name);
  StringMap<std::string> NewNames;
  for (auto [What, Name, Line] : Directives) {
    StringRef Rest = Name;
    if (!Rest.consume_front("_ZL") ||
        !is_contained({".entry", ".global", ".const"}, What))
      continue;
    // A kernel's name, and those that extend it, go on after the identifier.
    std::string New = "_Z" + Rest.str();
    if (size_t Length = 0;
        !Rest.consumeInteger(10, Length) && Rest.size() == Length)
      New = Rest;
    if (!Taken.contains(New))
      NewNames[Name] = New;
  }

  std::string Result;
  for (size_t At = 0; (At = Ptx.find("_ZL")) != StringRef::npos;) {
    StringRef Name = Ptx.substr(At).take_while(
        [](char C) { return isAlnum(C) || C == '_' || C == '$'; });
    bool StartsName = !At || !(isAlnum(Ptx[At - 1]) || Ptx[At - 1] == '_');
    Result += Ptx.take_front(At);
    Result += StartsName && NewNames.contains(Name) ? NewNames[Name] : Name;
    Ptx = Ptx.drop_front(At + Name.size());
  }
  return Result + Ptx.str();
}

} // namespace cucheck::driver
