// A copy, a launch or a free, and the memory that it touches.

#ifndef CUCHECK_HOST_CHECKS_ORDER_WORK_H
#define CUCHECK_HOST_CHECKS_ORDER_WORK_H

#include "checks/order/Streams.h"
#include "checks/order/Trace.h"
#include "checks/order/TracedKernel.h"
#include "core/copy/CopyRequest.h"
#include "core/memory/Allocation.h"

namespace cucheck::order {

constexpr Span Anywhere = {0, UINTPTR_MAX};

/// One end of a copy, or one of a kernel's channels.
struct Touch {
  Mode How;
  /// What it may touch.
  Span Within = Anywhere;
  /// Null if nothing is known.
  AllocationRef Object = nullptr;
  const char *Name = "";
  /// Whether host code can touch the same.
  bool IsOnHost = false;
  /// What a copy or a free does touch.
  std::optional<Footprint> Exact = std::nullopt;
  /// Whether the launch's trace will tell that.
  bool IsTraced = false;

  bool isFlag() const { return How >= Mode::FlagRead; }
  bool isKnown() const { return Exact || IsTraced; }
  /// Whether host code has to tell of its accesses to the same memory.
  bool isWatched() const {
    return IsOnHost && (isKnown() || (isFlag() && Object));
  }
  bool writes() const { return How != Mode::Read && How != Mode::FlagRead; }
};

struct Work {
  enum class Kind { Copy, Memset, Kernel, Free };

  Kind What = Kind::Kernel;
  Place At;
  /// A kernel has one for each channel.
  std::vector<Touch> Touches;

  /// For a kernel; Code is null if it is not checked for races.
  const void *Stub = nullptr;
  std::shared_ptr<const TracedKernel> Code;
  uint64_t Key = 0;
  uint64_t Threads = 0;
  TraceRef Traced;

  /// Set once it is in a stream. A free by the host is in none.
  StreamRef In;
  Moment When;
  Clock After;
  /// The launch of the graph whose node it is, if any.
  Place Replayed;
  /// For a copy or a memset whose call takes no stream.
  bool LooksBlocking = false;
  /// It has failed, or may have been ordered by a flag.
  bool IsExcused = false;

  bool waits() const { return Code && Code->has(abi::order::TraceInfo::Waits); }
  /// A file that is checked only for memory does not tell of its other calls.
  bool isFromCheckedCode() const {
    return At.Site && At.Site->Flags & abi::Site::ChecksRaces;
  }
  bool usesFlags() const;
  /// Around the touches whose bytes are known, or will be.
  Span knownHull() const;
  /// Null while a kernel's is not known.
  const Footprint *footprintOf(unsigned Index) const;
};

using WorkRef = std::shared_ptr<Work>;

/// Which memory a copy's ends are in. It decides whether the call waits.
enum class Residence { None, Device, Pinned, Managed, Pageable };

struct CopyWork : Work {
  Residence To = Residence::None;
  Residence From = Residence::None;
  /// Its ends are on two devices.
  bool IsAcross = false;
};

/// From now on, any pointer that a kernel loads may lead to such memory.
void noteManagedMemory();

// Call these without a lock.
CopyWork describeCopy(const ApiCall &C, const CopyRequest &Request);
Work describeLaunch(const ApiCall &C, const LaunchRequest &Request,
                    const std::shared_ptr<const Kernel> &Code);
Work describeFree(const ApiCall &C, const AllocationRef &Freed);

/// Work of which nothing is known, and which may set or read any flag.
std::vector<Touch> unknownTouches();

/// Whether the two may pass a signal, which would order what is around them.
bool maySynchronize(const Work &Earlier, const Work &Later);

} // namespace cucheck::order

#endif
