#include "device/core/Exemptions.h"

#include "common/Locations.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/SpecialCaseList.h"

using namespace llvm;

namespace cucheck {

static bool isInIgnoreList(const Function &F, const SpecialCaseList &List) {
  const DISubprogram &Source = *F.getSubprogram();
  auto Has = [&](StringRef Prefix, StringRef Name) {
    return List.inSection("cucheck", Prefix, Name);
  };
  ItaniumPartialDemangler Demangler;
  if (std::string Mangled = F.getName().str();
      !Demangler.partialDemangle(Mangled.c_str())) {
    std::unique_ptr<char, decltype(&std::free)> Qualified(
        Demangler.getFunctionName(nullptr, nullptr), std::free);
    if (Qualified && (Has("fun", Qualified.get()) ||
                      Has("fun", StringRef(Qualified.get()).split('<').first)))
      return true;
  }
  // A relative path may start from any of the file's folders.
  std::string Path = pathOf(Source);
  for (StringRef Rest = Path; !Rest.empty(); Rest = Rest.split('/').second)
    if (Has("src", Rest))
      return true;
  return Has("fun", F.getName()) || Has("fun", demangle(F.getName())) ||
         Has("fun", Source.getName().split('<').first) ||
         Has("src", Source.getFilename());
}

void Exemptions::collect(const Module &M) {
  for (const Function &F : M)
    if (const DISubprogram *Source = F.getSubprogram())
      if (F.hasFnAttribute(Attribute::DisableSanitizerInstrumentation) ||
          (Facts.IgnoreList && isInIgnoreList(F, *Facts.IgnoreList)))
        Functions.emplace(Source->getFile(), Source->getLine(),
                          Source->getName());
}

bool Exemptions::cover(const Instruction &I) const {
  if (Functions.empty())
    return false;
  for (const DILocation *At = bestLocation(I); At; At = At->getInlinedAt()) {
    const DISubprogram &Source = *At->getScope()->getSubprogram();
    if (Functions.count({Source.getFile(), Source.getLine(), Source.getName()}))
      return true;
    if (libraryOf(Source, Facts) == Library::None)
      break;
  }
  return false;
}

} // namespace cucheck
