#include "support/Rebinding.h"

#include "support/Pages.h"

#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <span>

namespace cucheck {
namespace {

class LoadedObject {
public:
  explicit LoadedObject(const dl_phdr_info &Info) : Info(Info) {
    for (const ElfW(Phdr) &Segment : std::span(Info.dlpi_phdr, Info.dlpi_phnum))
      if (Segment.p_type == PT_DYNAMIC)
        Dynamic = static_cast<const ElfW(Dyn) *>(
            toPointer(Info.dlpi_addr + Segment.p_vaddr));
    Symbols = table<ElfW(Sym)>(DT_SYMTAB);
    Names = table<const char>(DT_STRTAB);
  }

  bool redirectReferences(const std::vector<Rebinding> &Functions) const {
    bool Done = true;
    for (auto [Start, Size] :
         {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
      std::span All(table<const ElfW(Rela)>(Start),
                    entry(Size) / sizeof(ElfW(Rela)));
      // Those that name no symbol come first, and are most of a large
      // library's.
      size_t Unnamed = Start == DT_RELA ? entry(DT_RELACOUNT) : 0;
      for (const ElfW(Rela) &Each : All.subspan(Unnamed))
        Done &= redirect(Each, Functions);
    }
    return Done;
  }

  /// Does nothing unless this is the object that defines the function.
  bool redirectDefinition(const Rebinding &Function) const {
    if (!segmentAt(addressOf(Function.Old), PT_LOAD))
      return true;
    ElfW(Sym) *Symbol = findDefinition(Function);
    return Symbol && overwrite(Symbol->st_value,
                               addressOf(Function.New) - Info.dlpi_addr);
  }

  /// Does nothing unless this is the object that holds \p Address.
  void listNames(const void *Address, std::vector<const char *> &List) const {
    if (segmentAt(addressOf(Address), PT_LOAD))
      forEachDefinition([&](const ElfW(Sym) & Symbol) {
        List.push_back(Names + Symbol.st_name);
      });
  }

private:
  uintptr_t entry(ElfW(Sxword) Tag) const {
    for (const ElfW(Dyn) *Each = Dynamic; Each && Each->d_tag; ++Each)
      if (Each->d_tag == Tag)
        return Each->d_un.d_val;
    return 0;
  }

  /// The loader relocates these entries, unless they are read-only.
  template <typename T> T *table(ElfW(Sxword) Tag) const {
    uintptr_t Address = entry(Tag);
    if (Address && !segmentAt(Address, PT_LOAD))
      Address += Info.dlpi_addr;
    return static_cast<T *>(toPointer(Address));
  }

  const ElfW(Phdr) * segmentAt(uintptr_t Address, ElfW(Word) Type) const {
    for (const ElfW(Phdr) &Segment : std::span(Info.dlpi_phdr, Info.dlpi_phnum))
      if (Segment.p_type == Type &&
          Address - Info.dlpi_addr - Segment.p_vaddr < Segment.p_memsz)
        return &Segment;
    return nullptr;
  }

  bool redirect(const ElfW(Rela) & Relocation,
                const std::vector<Rebinding> &Functions) const {
    size_t Index = ELF64_R_SYM(Relocation.r_info);
    uintptr_t Address = Info.dlpi_addr + Relocation.r_offset;
    if (!Index || Address % alignof(uintptr_t) != 0)
      return true;
    auto &Word = *static_cast<uintptr_t *>(toPointer(Address));
    for (const Rebinding &Function : Functions)
      if (Word == addressOf(Function.Old) &&
          !std::strcmp(Names + Symbols[Index].st_name, Function.Name))
        return overwrite(Word, addressOf(Function.New));
    return true;
  }

  /// Calls \p Visit for each symbol in the GNU hash table: those it defines.
  template <typename Function> void forEachDefinition(Function Visit) const {
    const auto *Header = table<const uint32_t>(DT_GNU_HASH);
    if (!Header)
      return;
    uint32_t NumBuckets = Header[0];
    uint32_t FirstSymbol = Header[1];
    const uint32_t *Buckets =
        Header + 4 + (Header[2] * sizeof(uintptr_t) / sizeof(uint32_t));
    const uint32_t *Chains = Buckets + NumBuckets;
    for (uint32_t First : std::span(Buckets, NumBuckets))
      for (uint32_t I = First; I >= FirstSymbol; ++I) {
        Visit(Symbols[I]);
        bool EndsChain = Chains[I - FirstSymbol] & 1;
        if (EndsChain)
          break;
      }
  }

  ElfW(Sym) * findDefinition(const Rebinding &Function) const {
    ElfW(Sym) *Found = nullptr;
    forEachDefinition([&](ElfW(Sym) & Symbol) {
      if (!Found &&
          Info.dlpi_addr + Symbol.st_value == addressOf(Function.Old) &&
          !std::strcmp(Names + Symbol.st_name, Function.Name))
        Found = &Symbol;
    });
    return Found;
  }

  int protectionOf(uintptr_t Address) const {
    // The loader protects only the pages that the range covers to their end.
    if (segmentAt(Address | (pageSize() - 1), PT_GNU_RELRO))
      return PROT_READ;
    ElfW(Word) Flags = segmentAt(Address, PT_LOAD)->p_flags;
    return PROT_READ | (Flags & PF_W ? PROT_WRITE : 0) |
           (Flags & PF_X ? PROT_EXEC : 0);
  }

  /// Other threads may be calling through \p Word meanwhile.
  bool overwrite(uintptr_t &Word, uintptr_t Value) const {
    void *Page = toPointer(addressOf(&Word) & -pageSize());
    int Protection = protectionOf(addressOf(&Word));
    if (mprotect(Page, pageSize(), Protection | PROT_WRITE) != 0)
      return false;
    __atomic_store_n(&Word, Value, __ATOMIC_RELEASE);
    mprotect(Page, pageSize(), Protection);
    return true;
  }

  const dl_phdr_info &Info;
  const ElfW(Dyn) *Dynamic = nullptr;
  ElfW(Sym) *Symbols = nullptr;
  const char *Names = nullptr;
};

} // namespace

/// Stops, and returns false, at the first object for which \p Visit does.
template <typename Function> static bool allObjects(Function Visit) {
  return !dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Erased) -> int {
        return !(*static_cast<Function *>(Erased))(LoadedObject(*Info));
      },
      &Visit);
}

bool rebind(const std::vector<Rebinding> &Functions) {
  // The definitions come first, because other threads go on binding lazily.
  for (const Rebinding &Function : Functions)
    if (!allObjects([&](const LoadedObject &Object) {
          return Object.redirectDefinition(Function);
        }))
      return false;
  return allObjects([&](const LoadedObject &Object) {
    return Object.redirectReferences(Functions);
  });
}

std::vector<const char *> exportedNames(const void *Address) {
  std::vector<const char *> List;
  allObjects([&](const LoadedObject &Object) {
    Object.listNames(Address, List);
    return true;
  });
  return List;
}

void *findGlobally(const char *Name) {
  return dlsym(dlopen(nullptr, RTLD_LAZY), Name);
}

void *libraryAt(const void *Address) {
  Dl_info Info;
  return dladdr(Address, &Info)
             ? dlopen(Info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
             : nullptr;
}

} // namespace cucheck
