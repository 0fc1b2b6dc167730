// What launches record of their accesses, and the device memory that holds it.

#ifndef CUCHECK_HOST_CHECKS_ORDER_TRACE_H
#define CUCHECK_HOST_CHECKS_ORDER_TRACE_H

#include "checks/order/Footprint.h"
#include "core/Driver.h"
#include "core/launch/Kernels.h"
#include "cucheck/abi/Order.h"
#include "support/Basics.h"

#include <atomic>
#include <deque>
#include <memory>

namespace cucheck::order {

class TracePool;

/// One launch's part of a pool.
class Trace {
public:
  /// The hash tables of one access group.
  struct Tables {
    /// 0 if the group is not traced.
    unsigned LogBuckets = 0;
    /// What its addresses count from.
    uintptr_t Base = 0;

    size_t bytes() const;
  };

  Trace(TracePool &Pool, std::vector<Tables> AccessGroups, size_t Offset,
        size_t Size, CUevent Done)
      : Pool(&Pool), AccessGroups(std::move(AccessGroups)), Offset(Offset),
        Size(Size), Done(Done) {}

  CUdeviceptr address() const;
  size_t offset() const { return Offset; }
  /// Orders traces by age.
  uint64_t number() const { return Number; }
  /// What the kernel is told of each group's tables.
  std::vector<uint64_t> descriptors() const;

  /// These go around the launch. They may block, so hold no lock.
  void begin(CUstream Stream) const;
  void end(CUstream Stream);

  /// Never waits.
  bool isFinished();
  /// Copies the tables to the host, once the launch is finished.
  void fetch();
  /// Whether footprintOf says all that will ever be known.
  bool isSettled() const { return !Pool || !Footprints.empty(); }
  const Footprint &footprintOf(unsigned AccessGroup) const;

private:
  friend class TracePool;

  /// Null once the memory has been given back.
  TracePool *Pool;
  std::vector<Tables> AccessGroups;
  size_t Offset, Size;
  CUevent Done;
  static inline uint64_t NumMade = 0;
  uint64_t Number = ++NumMade;
  std::atomic<bool> HasEnded{false};
  bool IsFinished = false;
  std::vector<Footprint> Footprints;
  Footprint Empty;
};

using TraceRef = std::shared_ptr<Trace>;

/// A ring of fixed size, one for each context.
class TracePool {
public:
  /// For the current context.
  TracePool();
  /// The context's own end frees what is on the device.
  ~TracePool();
  TracePool(const TracePool &) = delete;
  TracePool &operator=(const TracePool &) = delete;

  /// Whether \p Size can be spared without crowding others out.
  bool hasPlentyFor(size_t Size);

  /// Null if there is no room. Finished traces are dropped to make some, oldest
  /// first, after \p Save has seen them. \p Extra bytes follow the tables.
  TraceRef allocate(std::vector<Trace::Tables> AccessGroups, size_t Extra,
                    FunctionRef<void(Trace &)> Save);

  CUdeviceptr base() const { return Base; }
  /// These use a stream of the pool's own.
  bool write(CUdeviceptr To, const void *From, size_t Size) const;
  bool read(void *To, CUdeviceptr From, size_t Size) const;

private:
  friend class Trace;

  bool isAlive() const { return contextId(Handle) == Id; }
  bool transfer(FunctionRef<CUresult()> Copy) const;
  std::optional<size_t> findRoom(size_t Size) const;
  void dropOldest();
  void dropUnused();

  CUcontext Handle = nullptr;
  unsigned long long Id = 0;
  CUstream Own = nullptr;
  CUdeviceptr Base = 0;
  std::deque<TraceRef> Held;
  size_t HeldBytes = 0;
  std::vector<CUevent> SpareEvents;
};

//===-- TracedKernel.cpp --------------------------------------------------===//

using abi::order::Mode;

struct AccessGroup : abi::order::AccessGroup {
  const char *Name = "";
  /// Of a variable, if the driver knows it.
  CUdeviceptr Address = 0;
  size_t Size = 0;
  bool IsManaged = false;
};

struct TracedKernel {
  /// Where the abi::order::TraceInfo is.
  CUdeviceptr Info = 0;
  uint32_t Flags = 0;
  Clone Tracing;
  std::vector<AccessGroup> AccessGroups;
  std::vector<abi::order::KeyPart> Key;
  /// Empty where the line is not the user's.
  std::vector<Location> Sites;

  bool has(uint32_t Flag) const { return Flags & Flag; }
  uint64_t keyOf(const LaunchRequest &Request) const;
};

/// Null if the kernel was not checked for races. Call it without a lock.
std::shared_ptr<const TracedKernel>
findTracedKernel(const std::shared_ptr<const Kernel> &Code);

} // namespace cucheck::order

#endif
