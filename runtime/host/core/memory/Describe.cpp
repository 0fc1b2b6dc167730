#include "core/memory/Describe.h"

#include "core/framework/Buffers.h"
#include "core/memory/Registry.h"
#include "core/pool/Pools.h"

#include <cstring>

namespace cucheck {

namespace {

struct MemoryWords {
  const char *Name;
  const char *Deallocator = nullptr;
  /// How the program came by it.
  const char *Verb = "allocated";
};

} // namespace

static MemoryWords wordsFor(Memory Kind) {
  switch (Kind) {
  case Memory::Device:
    return {"device memory", "cudaFree"};
  case Memory::Symbol:
    return {"device memory", nullptr, "looked up"};
  case Memory::Imported:
    return {"another process's device memory", "cudaIpcCloseMemHandle",
            "opened"};
  case Memory::Array:
    return {"CUDA array memory", "cudaFreeArray"};
  case Memory::MipmappedArray:
    return {"mipmapped array memory", "cudaFreeMipmappedArray"};
  case Memory::Managed:
    return {"managed memory", "cudaFree"};
  case Memory::Pinned:
    return {"pinned host memory", "cudaFreeHost"};
  case Memory::Registered:
    return {"registered host memory", "cudaHostUnregister", "registered"};
  case Memory::Heap:
    return {"host heap memory"};
  case Memory::Stack:
    return {"host stack memory"};
  case Memory::Global:
  case Memory::OtherHost:
    break;
  }
  return {"host memory"};
}

const char *kindName(Memory Kind) { return wordsFor(Kind).Name; }

const char *deallocatorOf(Memory Kind) { return wordsFor(Kind).Deallocator; }

const char *deallocatorOf(const Allocation &A) {
  return A.IsPooled ? "cudaFree or cudaFreeAsync" : deallocatorOf(A.Kind);
}

std::string nameOf(const Allocation &A, std::string_view Name) {
  if (!Name.empty() || *A.Name)
    return inQuotes(Name.empty() ? A.Name : Name);
  return cat(A.IsSlice ? "a slice of " : "a block of ", kindName(A.Kind));
}

std::string nameAndKind(const Allocation &A, std::string_view Name) {
  return cat(nameOf(A, Name), Name.empty() && !*A.Name
                                  ? ""
                                  : cat(", which is ", kindName(A.Kind)));
}

/// The name of all of \p A, in quotes: 'p' for the pointer `p + 1`. An
/// expression such as `malloc(n)` will not do.
static std::string wholeName(const Allocation &A, std::string_view Name,
                             const char *Otherwise) {
  Name = Name.substr(0, std::min(Name.find(" + "), Name.find(" - ")));
  if (Name.empty() || Name.find_first_of(" (&") != Name.npos ||
      (Name.find('[') != Name.npos && Name.find(']') == Name.npos))
    Name = A.Name;
  return Name.empty() ? Otherwise : inQuotes(Name);
}

std::string describeSize(const Allocation &A, std::string_view Name,
                         const ElementType &Element) {
  return cat(wholeName(A, Name, "the buffer"), " holds ",
             extent(A.Size, Element), " of ", kindName(A.Kind));
}

std::string extent(uint64_t Size, const ElementType &Element) {
  if (Element.Size <= 1 || Size % Element.Size || !*Element.Name)
    return bytes(Size);
  return cat(countOf(Size / Element.Size, Element.Name), " (", bytes(Size),
             ")");
}

void noteHistory(Report &R, const Allocation &A, std::string_view Name,
                 bool WithFree) {
  std::string Subject = wholeName(A, *A.Name ? "" : Name, "the memory was");
  auto By = [](const Place &At) {
    return *At.callee() ? cat(" by ", At.callee()) : "";
  };
  if (A.Variable)
    R.note(Location{A.Variable->File, A.Variable->Line, A.Variable->Column},
           cat(Subject, " declared here"));
  R.note(A.Allocated,
         cat(Subject, " ", wordsFor(A.Kind).Verb, " here", By(A.Allocated)));
  if (WithFree)
    R.note(A.Freed, cat(Subject, " freed here", By(A.Freed)));
  notePool(R, A);
  if (A.IsBuffer && !static_cast<const Buffer &>(A).Contents.empty())
    R.detail(
        cat("the memory is that of ", static_cast<const Buffer &>(A).Contents));
  if (A.Foreign)
    R.detail("the memory was allocated by code that is not checked");
}

void nameVector(const void *Vector, size_t Size, abi::Site &Site) {
  // A name is not worth waiting for a thread that may be waiting for the GPU.
  std::unique_lock Lock(stateMutex(), std::try_to_lock);
  std::array<uintptr_t, 8> Words{};
  std::memcpy(Words.data(), Vector, std::min(Size, sizeof(Words)));
  // A vector holds the address of its elements, and then its capacity.
  for (size_t I = 0; Lock && I + 1 < Words.size(); ++I)
    if (const AllocationRef &A = Words[I] ? registry().find(Words[I]) : nullptr;
        A && A->Base == Words[I] && !A->isFreed() &&
        A->Size == Words[I + 1] * Site.Arguments[0].TypeSize)
      A->Name = intern(Site)->Arguments[0].Name;
}

} // namespace cucheck
