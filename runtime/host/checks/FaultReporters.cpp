// Which check words the report of each problem that a kernel can record.

#include "checks/Checks.h"
#include "core/fault/FaultScene.h"

namespace cucheck {

/// The bytes may look unwritten because their reader overtook their writer, and
/// that race is then reported first.
static Report explainUnwrittenUse(const abi::Fault &Found) {
  order::finishRacesOver(Found.Asked.Address, 1);
  return explainShadowFault(Found);
}

// There is no default, so that the compiler warns of a problem with no row.
FaultReporter reporterOf(abi::Problem What) {
  using abi::Problem;
  switch (What) {
  case Problem::None:
  case Problem::OutOfBounds:
  case Problem::Misaligned:
  case Problem::OutOfScope:
  case Problem::DoubleFree:
  case Problem::InvalidFree:
  case Problem::Unknown:
    break;
  case Problem::UnmetRequirement:
    return explainRequirement;
  case Problem::GlobalRace:
    return explainGlobalRace;
  case Problem::UnwrittenUse:
    return explainUnwrittenUse;
  case Problem::SharedRace:
  case Problem::OtherBarrier:
  case Problem::MissedBarrier:
  case Problem::BarrierMisuse:
    return explainShadowFault;
  }
  return explainFault;
}

} // namespace cucheck
