// Reads which GPUs a program has code for.

#include "checks/errors/ErrorReports.h"
#include "core/Modules.h"
#include "support/Basics.h"

#include <link.h>
#include <span>

namespace cucheck {
namespace {

struct Header {
  static constexpr uint32_t Signature = 0xba55ed50;
  uint32_t Magic;
  uint16_t Version;
  uint16_t HeaderSize;
  uint64_t Size;
};

struct Entry {
  uint16_t Kind;
  uint16_t Version;
  uint32_t HeaderSize;
  uint64_t Size;
  uint32_t Other[3];
  uint32_t Architecture;
};

struct Search {
  uintptr_t Stub;
  std::set<unsigned> Found;
};

} // namespace

/// Reads the fat binary at \p At, if there is one within \p Available bytes.
/// A search passes over the gaps that a sanitizer leaves between variables.
__attribute__((no_sanitize("address"))) static void
readImage(uintptr_t At, size_t Available, std::set<unsigned> &Found) {
  const auto *Head = reinterpret_cast<const Header *>(At);
  if (Available < sizeof(Header) || Head->Magic != Header::Signature ||
      Head->HeaderSize != sizeof(Header) ||
      Head->Size > Available - sizeof(Header))
    return;
  uintptr_t End = At + sizeof(Header) + Head->Size;
  for (At += sizeof(Header); End - At >= sizeof(Entry);) {
    const auto *Next = reinterpret_cast<const Entry *>(At);
    if (Next->HeaderSize < sizeof(Entry) ||
        !holds(0, End - At, Next->HeaderSize, Next->Size))
      return;
    Found.insert(Next->Architecture);
    At += Next->HeaderSize + Next->Size;
  }
}

static int searchObject(dl_phdr_info *Object, size_t, void *Data) {
  auto &S = *static_cast<Search *>(Data);
  auto Segments = [&](auto Visit) {
    for (const auto &P : std::span(Object->dlpi_phdr, Object->dlpi_phnum))
      if (P.p_type == PT_LOAD && P.p_flags & PF_R)
        Visit(Object->dlpi_addr + P.p_vaddr, P.p_filesz);
  };
  bool HasStub = false;
  Segments([&](uintptr_t At, size_t Size) { HasStub |= S.Stub - At < Size; });
  if (HasStub)
    Segments([&](uintptr_t At, size_t Size) {
      for (size_t Offset = -At % 8; Offset < Size; Offset += 8)
        readImage(At + Offset, Size - Offset, S.Found);
    });
  return HasStub;
}

std::set<unsigned> builtArchitectures(const void *Stub) {
  Search S{addressOf(Stub), {}};
  // With -fgpu-rdc the image is made at link time, and has to be looked for.
  if (const void *Image = kernelImage(Stub))
    readImage(addressOf(Image), SIZE_MAX / 2, S.Found);
  else
    dl_iterate_phdr(searchObject, &S);
  return S.Found;
}

} // namespace cucheck
