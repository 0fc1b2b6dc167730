// Splits the values of nvcc's flags as nvcc does.

#include "NvccFlags.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cucheck::driver {

static Command splitAtCommas(StringRef Value) {
  Command Items(1);
  bool Quoted = false;
  while (!Value.empty()) {
    if (Value.consume_front("\\,")) {
      Items.back() += ',';
      continue;
    }
    char Next = Value.front();
    Value = Value.drop_front();
    Quoted ^= Next == '"';
    if (Next == ',' && !Quoted)
      Items.emplace_back();
    else
      Items.back() += Next;
  }
  return Items;
}

Command splitList(StringRef Value) {
  if (sys::fs::exists(Value))
    return {Value.str()};
  Command Items = splitAtCommas(Value);
  erase(Items, "");
  return Items;
}

Command splitToolOptions(StringRef Value) {
  Command Words;
  for (const std::string &Item : splitList(Value))
    append_range(Words,
                 sys::fs::exists(Item) ? Command{Item} : splitWords(Item));
  return Words;
}

Command splitDefinitions(StringRef Value) {
  static const Regex Definition("^[A-Za-z_][A-Za-z_0-9]*(=|$)");
  Command Definitions;
  for (const std::string &Item : splitAtCommas(Value)) {
    StringRef Last = Definitions.empty() ? StringRef() : Definitions.back();
    bool Open = Last.count('(') + Last.count('<') + Last.count('{') >
                Last.count(')') + Last.count('>') + Last.count('}');
    if (Definitions.empty() || (!Open && Definition.match(Item)))
      Definitions.push_back(Item);
    else
      Definitions.back() += "," + Item;
  }
  return Definitions;
}

std::vector<std::string> splitCode(StringRef Value) {
  SmallVector<StringRef> Names;
  SplitString(Value, Names, ",[]\"\\ ");
  return {Names.begin(), Names.end()};
}

CodeRequest parseGencode(StringRef Value) {
  CodeRequest Request;
  bool InCode = false;
  for (StringRef Name : splitCode(Value)) {
    if (Name.consume_front("arch=")) {
      Request.Architecture = Name;
      InCode = false;
      continue;
    }
    InCode |= Name.consume_front("code=");
    if (InCode && !Name.empty())
      Request.Code.push_back(Name.str());
  }
  if (Request.Architecture.empty() || Request.Code.empty())
    fail("cannot read '-gencode " + Value + "'",
         "write it as arch=compute_90,code=sm_90");
  return Request;
}

} // namespace cucheck::driver
