// Memory that the program has mapped itself, with cuMemMap. The object is the
// reservation: mappings within it come and go, and are used as one array.

#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"

namespace cucheck {

/// How many neighbours the driver is asked about, in each direction.
static constexpr unsigned MaxMappingSteps = 16;

/// Where the physical memory behind \p Address is, if it was mapped by hand.
static std::optional<CUmemLocationType> mappedLocation(uintptr_t Address) {
  CUmemGenericAllocationHandle Handle = 0;
  if (driver().cuMemRetainAllocationHandle(
          &Handle, reinterpret_cast<void *>(Address)) != CUDA_SUCCESS)
    return std::nullopt;
  CUmemAllocationProp Properties{};
  Properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  driver().cuMemGetAllocationPropertiesFromHandle(&Properties, Handle);
  driver().cuMemRelease(Handle);
  return Properties.location.type;
}

static std::optional<MappedPart> askRange(uintptr_t Address,
                                          CUpointer_attribute Start,
                                          CUpointer_attribute Length) {
  CUdeviceptr Base = 0;
  size_t Size = 0;
  CUpointer_attribute Questions[] = {Start, Length};
  void *Answers[] = {&Base, &Size};
  if (driver().cuPointerGetAttributes(std::size(Questions), Questions, Answers,
                                      Address) != CUDA_SUCCESS ||
      !holds(Base, Size, Address, 1))
    return std::nullopt;
  return MappedPart{Base, Base + Size};
}

static std::optional<MappedPart> reservationAt(uintptr_t Address) {
  if (!mappedLocation(Address))
    return std::nullopt;
  return askRange(Address, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                  CU_POINTER_ATTRIBUTE_RANGE_SIZE);
}

static std::optional<MappedPart> mappingAt(uintptr_t Address) {
  return askRange(Address, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
                  CU_POINTER_ATTRIBUTE_MAPPING_SIZE);
}

void describeReservation(Allocation &Found, uintptr_t Address) {
  std::optional<CUmemLocationType> Where = mappedLocation(Address);
  if (!Where)
    return;
  Found.IsReservation = true;
  Found.Kind =
      *Where == CU_MEM_LOCATION_TYPE_DEVICE ? Memory::Device : Memory::Pinned;

  StateLock Lock;
  auto &Ends = registry().LoneEnds;
  MappedPart Row{Found.Base, Found.end()};
  if (!reservationAt(Row.Hi))
    Ends.insert(Row.Hi);
  bool HasGrown = false;
  for (std::optional<MappedPart> Next; (Next = reservationAt(Row.Hi));
       Row.Hi = Next->Hi)
    HasGrown |= Ends.contains(Row.Hi);
  for (std::optional<MappedPart> Last; (Last = reservationAt(Row.Lo - 1));
       Row.Lo = Last->Lo)
    HasGrown |= Ends.contains(Row.Lo);
  if (HasGrown) {
    Found.Base = Row.Lo;
    Found.Size = Row.Hi - Row.Lo;
  }
}

MappedPart mappedPartOf(const Allocation &Reservation, uintptr_t Address) {
  MappedPart Part{Reservation.Base, Reservation.end()};
  std::optional<MappedPart> Own = mappingAt(Address);
  if (!Own)
    return Part;
  MappedPart Run = *Own;
  for (unsigned I = 0; I < MaxMappingSteps && Run.Hi < Part.Hi; ++I)
    if (std::optional<MappedPart> Next = mappingAt(Run.Hi))
      Run.Hi = Next->Hi;
    else
      Part.Hi = Run.Hi;
  for (unsigned I = 0; I < MaxMappingSteps && Run.Lo > Part.Lo; ++I)
    if (std::optional<MappedPart> Last = mappingAt(Run.Lo - 1))
      Run.Lo = Last->Lo;
    else
      Part.Lo = Run.Lo;
  return Part;
}

} // namespace cucheck
