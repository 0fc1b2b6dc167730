// What the AST knows and the IR does not. Plain data: the AST is gone by the
// time the passes run.

#ifndef CUCHECK_COMMON_SOURCEFACTS_H
#define CUCHECK_COMMON_SOURCEFACTS_H

#include "Options.h"
#include "cucheck/abi/Calls.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace llvm {
class DIFile;
} // namespace llvm

namespace cucheck {

struct Position {
  /// Absolute, without dots.
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;
};

struct TypeFacts {
  std::string Name;
  uint32_t Size = 0;
  abi::TypeClass Class = abi::TypeClass::Other;
};

struct VariableFacts {
  std::string Name;
  /// Without array dimensions.
  TypeFacts Element;
  Position Declared = {};
  /// It is all that its struct holds.
  bool FillsOwner = false;
  /// Of an array, outermost first; 0 for one that is left open.
  std::vector<uint64_t> Dimensions = {};
};

/// A pointer that is, or lies within, a kernel's parameter.
struct PointerFacts {
  unsigned Parameter = 0;
  uint64_t Offset = 0;
  std::string Name;
  TypeFacts Pointee = {};
};

struct FunctionFacts {
  std::vector<PointerFacts> Pointers;
};

struct ArgumentFacts {
  std::string Name;
  TypeFacts Pointee;
  /// abi::Argument's flags.
  uint32_t Flags = 0;
};

struct CallFacts {
  /// The index of the calling function's facts, or -1.
  int Caller = -1;
  bool CastToVoid = false;
  std::vector<ArgumentFacts> Arguments;
  /// Identifies the call to the compile-time warnings, which set Mistake.
  const void *Node = nullptr;
  /// As in abi::Site, or empty.
  std::string Mistake;
};

/// The library that a source file is a part of.
enum class Library { None, Other, Cub, Thrust, CooperativeGroups };

/// The options come along, since the same passes need both.
struct SourceFacts : Options {
  /// Declarations carry the index of their facts into the IR in annotations
  /// that begin with these.
  static constexpr llvm::StringLiteral VariablePrefix = "cucheck.variable.";
  static constexpr llvm::StringLiteral FunctionPrefix = "cucheck.function.";
  /// Its argument is the value of a const device variable.
  static constexpr llvm::StringLiteral ValueAnnotation = "cucheck.constant";
  /// Stands for the callee of a <<<>>> launch.
  static constexpr llvm::StringLiteral Launch = "<<<>>>";
  /// The member functions by which a Thrust vector hands out its memory.
  static constexpr llvm::StringLiteral VectorAccessors[] = {
      "begin", "cbegin", "rbegin", "crbegin", "data"};

  std::vector<VariableFacts> Variables;
  std::vector<FunctionFacts> Functions;
  /// By line, column and callee. Macros and templates put several at one key.
  std::map<std::tuple<unsigned, unsigned, std::string>, std::vector<CallFacts>>
      Calls;
  /// The accesses in device code, by file, line and column. Each is described
  /// by the lines that abi/Device.h lists.
  std::map<std::tuple<std::string, unsigned, unsigned>, std::set<std::string>>
      Accesses;
  /// CUDA's functions that return an error code, and their parameter counts.
  llvm::StringMap<unsigned> ApiFunctions;
  /// The functions of cuBLAS and its kin that return a status, each with its
  /// parameters as abi/Libraries.h describes them.
  llvm::StringMap<std::vector<ArgumentFacts>> LibraryFunctions;
  /// The symbols of the user's functions that are used here and not defined.
  llvm::StringSet<> Imports;
  /// The lines and columns of the operators that may lead from a member of a
  /// struct to another part of it, as one that subtracts an offsetof does.
  std::set<std::pair<unsigned, unsigned>> StepsOutOfMembers;
  /// Folders whose files are not the user's, each ending in a slash; and single
  /// headers of cuBLAS and its kin that lie elsewhere.
  std::vector<std::string> LibraryFolders;
  /// Those of the libraries that have an enumerator of their own.
  std::vector<std::pair<std::string, Library>> NamedLibraries;
  /// A cache for common/Authors.h.
  mutable llvm::DenseMap<const llvm::DIFile *, Library> LibraryOfFile;
  /// Whether device code is linked with that of other files.
  bool IsRelocatable = false;
  /// Whether Triton has made the code. Its accesses are then inline PTX, and
  /// its use of shared memory is Triton's own affair.
  bool IsGenerated = false;

  /// False if it makes no further file a library's.
  bool addLibraryFolder(llvm::StringRef Path, Library Which = Library::Other);
  Library libraryOf(llvm::StringRef Path) const;
  bool isLibraryFile(llvm::StringRef Path) const {
    return libraryOf(Path) != Library::None;
  }
};

/// Whether \p Function is spelled as those of the driver API are.
inline bool isDriverName(llvm::StringRef Function) {
  return Function.consume_front("cu") && !Function.empty() &&
         llvm::isUpper(Function.front());
}

/// \p Path as a Position holds it; a relative one starts from \p Folder.
std::string normalizePath(llvm::StringRef Path, llvm::StringRef Folder = "");

} // namespace cucheck

#endif
