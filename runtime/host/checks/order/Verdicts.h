// Waits for the traces that decide whether suspects have raced.

#ifndef CUCHECK_HOST_CHECKS_ORDER_VERDICTS_H
#define CUCHECK_HOST_CHECKS_ORDER_VERDICTS_H

#include <cstddef>
#include <cstdint>

namespace cucheck::order {

/// Judges what is left, with some patience for kernels that still run.
void finishRaces();

/// The same for the suspects that may share one of these bytes. Call it before
/// reporting them as unwritten: their reader may have overtaken their writer.
void finishRacesOver(uintptr_t Address, size_t Size);

} // namespace cucheck::order

#endif
