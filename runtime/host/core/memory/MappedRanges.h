// Memory that the program has mapped itself, with cuMemMap. The object is the
// reservation: mappings within it come and go, and are used as one array.

#ifndef CUCHECK_HOST_CORE_MEMORY_MAPPEDRANGES_H
#define CUCHECK_HOST_CORE_MEMORY_MAPPEDRANGES_H

#include "core/memory/Allocation.h"

namespace cucheck {

/// If \p Found, the driver's answer about \p Address, is a reservation, marks
/// it so and gives it its kind. A reservation that was made just behind one in
/// use is how programs grow an array, and the two are joined.
void describeReservation(Allocation &Found, uintptr_t Address);

struct MappedPart {
  uintptr_t Lo, Hi;
};

/// The bytes of \p Reservation around \p Address that are mapped now. It may
/// include more, if there are many mappings.
MappedPart mappedPartOf(const Allocation &Reservation, uintptr_t Address);

} // namespace cucheck

#endif
