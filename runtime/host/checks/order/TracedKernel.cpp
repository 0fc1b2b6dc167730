// What the device pass has published about a kernel's accesses.

#include "checks/order/Trace.h"

#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"

#include <cstdlib>
#include <cstring>

namespace cucheck::order {

uint64_t TracedKernel::keyOf(const LaunchRequest &Request) const {
  uint64_t Sum = 0;
  for (unsigned Extent : {Request.Grid.x, Request.Grid.y, Request.Grid.z})
    Sum = abi::order::addToKey(Sum, Extent);
  for (const abi::order::KeyPart &Part : Key) {
    uint64_t Word = 0;
    std::memcpy(&Word,
                static_cast<char *>(Request.Arguments[Part.Parameter]) +
                    Part.Offset,
                Part.Size);
    Sum = abi::order::addToKey(Sum, Word);
  }
  return Sum;
}

static bool parse(const std::string &Bytes, CUmodule Module, TracedKernel &K) {
  size_t Next = 0;
  auto Read = [&](auto &Record) {
    Next += sizeof(Record);
    if (Next <= Bytes.size())
      std::memcpy(&Record, &Bytes[Next - sizeof(Record)], sizeof(Record));
  };
  auto NextString = [&] {
    const char *Text = Bytes.c_str() + std::min(Next, Bytes.size());
    Next += std::strlen(Text) + 1;
    return Text;
  };
  abi::order::TraceInfo Header{};
  Read(Header);
  K.Flags = Header.Flags;
  K.AccessGroups.resize(Header.NumGroups);
  K.Key.resize(Header.NumKeyParts);
  K.Sites.resize(Header.NumSites);
  for (abi::order::AccessGroup &Each : K.AccessGroups)
    Read(Each);
  std::for_each(K.Key.begin(), K.Key.end(), Read);
  for (AccessGroup &Each : K.AccessGroups) {
    if (const char *Symbol = NextString();
        *Symbol && driver().cuModuleGetGlobal(&Each.Address, &Each.Size, Module,
                                              Symbol) != CUDA_SUCCESS)
      Each.Address = Each.Size = 0;
    AllocationRef Holder = Each.Address ? askDriver(Each.Address) : nullptr;
    Each.IsManaged = Holder && Holder->Kind == Memory::Managed;
    Each.Name = intern(NextString());
  }
  for (Location &Site : K.Sites) {
    Site.File = NextString();
    char *Rest = nullptr;
    Site.Line = std::strtoul(NextString(), &Rest, 10);
    Site.Column = *Rest ? std::strtoul(Rest + 1, nullptr, 10) : 0;
  }
  return Next <= Bytes.size();
}

static std::shared_ptr<TracedKernel> loadTraced(const Kernel &Code) {
  RelaxedCapture Relaxed;
  std::optional<KernelRecord> Info;
  if (StateLock Lock; Context *Current = registry().currentContext())
    Info = Code.readRecord(abi::order::InfoSuffix, *Current);
  auto K = std::make_shared<TracedKernel>();
  if (!Info || !parse(Info->Bytes, Code.Module, *K))
    return nullptr;
  K->Info = Info->Address;
  if (K->has(abi::order::TraceInfo::HasClone))
    K->Tracing = Code.Tracing;
  return K;
}

std::shared_ptr<const TracedKernel>
findTracedKernel(const std::shared_ptr<const Kernel> &Code) {
  using Loaded = std::shared_ptr<const TracedKernel>;
  if (!Code || !Code->IsChecked)
    return nullptr;
  if (StateLock Lock; Code->RaceInfo.has_value())
    return std::any_cast<Loaded>(Code->RaceInfo);
  Loaded New = loadTraced(*Code);
  StateLock Lock;
  if (!Code->RaceInfo.has_value())
    Code->RaceInfo = New;
  return std::any_cast<Loaded>(Code->RaceInfo);
}

} // namespace cucheck::order
