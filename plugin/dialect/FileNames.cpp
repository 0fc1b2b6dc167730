// ptxas cannot read a quote in the name of a source file, however it is
// escaped. Reports have their own copies of the names by now.

#include "dialect/Dialect.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfo.h"

using namespace llvm;

namespace cucheck {

void removeQuotesFromFileNames(Module &Device) {
  DebugInfoFinder Finder;
  Finder.processModule(Device);
  SmallSetVector<DIFile *, 16> Files;
  auto Collect = [&](auto Nodes) {
    for (auto *Node : Nodes)
      Files.insert(Node->getFile());
  };
  Collect(Finder.compile_units());
  Collect(Finder.subprograms());
  Collect(Finder.scopes());
  Collect(Finder.types());
  for (DIGlobalVariableExpression *Global : Finder.global_variables())
    Files.insert(Global->getVariable()->getFile());
  Files.remove(nullptr);
  for (DIFile *File : Files)
    for (auto [Index, Text] :
         {std::pair(0, File->getFilename()), {1, File->getDirectory()}})
      if (Text.contains('"'))
        File->replaceOperandWith(
            Index, MDString::get(Device.getContext(),
                                 join(to_vector(split(Text, '"')), "%22")));
}

} // namespace cucheck
