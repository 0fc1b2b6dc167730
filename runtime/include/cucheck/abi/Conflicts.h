// What the plugin and the runtimes agree on for the checks that compare one
// thread's work with another's: global races, warp masks and __restrict__. Not
// for users. docs/design-races.md explains the method.

#ifndef CUCHECK_ABI_CONFLICTS_H
#define CUCHECK_ABI_CONFLICTS_H

#include "cucheck/abi/Device.h"

namespace cucheck::abi::conflicts {

//===-- The tables --------------------------------------------------------===//

/// A module whose kernels use the Tables has a variable of this name.
constexpr const char *TablesSymbol = "__cucheck_uses_tables";

/// Gives a launch its serial number, until all of its blocks have started.
struct alignas(32) LaunchSlot {
  /// A key for the launch, and below it the serial; or 0.
  uint64_t Word;
  /// Tables::Clock when the launch began.
  uint64_t Start;
  uint32_t NumStarted;
  /// In the first slot of a set: whether a block is changing the set.
  uint32_t IsLocked;
};
constexpr unsigned SerialBits = 27;

/// One for each context. It starts as zeros.
struct Tables {
  static constexpr uint32_t NumSets = 256, SlotsPerSet = 4;
  static constexpr uint32_t NumOrderTables = 20, OrderSize = 1 << 15;
  static constexpr uint32_t NumDisplaced = 1 << 17;
  static constexpr uint32_t NumWarps = 1 << 13;
  static constexpr uint32_t NumRestricted = 1 << 19;

  LaunchSlot Launches[NumSets * SlotsPerSet];
  uint64_t LastSerial;
  /// Counts the writes that may signal to another thread.
  alignas(128) uint64_t Clock;
  /// The fences and the signals of threads, warps and blocks.
  alignas(128) uint64_t Order[NumOrderTables][OrderSize];
  /// Accesses that no longer fit into their cells, kept for reports.
  uint64_t Displaced[NumDisplaced][2];
  /// What each lane of a split warp is waiting for, and at which site.
  uint64_t Waits[NumWarps][32][2];
  /// The last write and read of a word through a __restrict__ parameter.
  uint64_t Restricted[NumRestricted][2];
};

//===-- Global races ------------------------------------------------------===//

/// A cell of 8 bytes stands for 2^Shift bytes of global memory.
constexpr uint32_t MaxShift = 4;
/// In the place of a shift: the launch does not write this memory.
constexpr uint32_t NoShift = 0xff;

/// The memory that holds the cells. It has a word for each page, and then the
/// pages. They form 2^SetBits sets of NumWays each.
struct CellPool {
  static constexpr unsigned PageShift = 10, MinSetBits = 6;
  static constexpr uint64_t PageBytes = uint64_t{8} << PageShift;
  /// The number of ways is odd.
  static constexpr unsigned MinWays = 33, MaxWays = 63;

  uint64_t Address : 48;
  uint64_t SetBits : 8;
  uint64_t NumWays : 8;

  constexpr uint64_t numPages() const { return uint64_t{NumWays} << SetBits; }
  constexpr uint64_t headBytes() const { return 8 * numPages(); }
  constexpr uint64_t bytes() const { return (8 + PageBytes) * numPages(); }
};

/// Beside a kernel K that is checked, K + WritesSuffix is a KernelWrites, and
/// then a byte for each KernelSlot with the shift that its writes need.
constexpr const char *WritesSuffix = "__cucheck_writes";
struct KernelWrites {
  /// Of the device variables that it writes.
  uint64_t VariableBytes, VariableCells;
  /// NoShift, unless it writes through pointers that may lead anywhere.
  uint64_t AnyShift;
};

enum class AccessKind : uint32_t {
  AtomicRead,
  Read,
  /// An atomic write or update, for all blocks or only for its own.
  Update,
  NarrowUpdate,
  Write,
};

/// What is known of an access at compile time. The low bits are its AccessKind.
enum AccessBits : uint32_t {
  KindMask = 7,
  /// It does not use the L1 cache, and so needs no fence after a wait.
  IsUncached = 1 << 3,
  /// It is an atomic or volatile read whose result is used.
  Observes = 1 << 4,
  /// It is the write of an update such as +=.
  AlsoReads = 1 << 5,
  HasValue = 1 << 6,
  IsOnCpu = 1 << 7,
  /// From here on, the number of its AccessSite.
  NumberShift = 8,
};

/// A kernel has a table of these, and a module has one for its other functions.
/// The first Site in a kernel's table is the address of the module's.
struct AccessSite {
  static constexpr uint32_t MaxCount = 256;
  /// Added to the numbers of the module's table.
  static constexpr uint32_t InFunction = MaxCount;
  const Descriptor *Site;
  /// For an access to a device variable.
  const Descriptor *Variable;
  const void *Start;
  uint64_t Length;
};

enum class Scope : uint32_t { None, Block, Cluster, Device };

/// What is known of a read or a write that may synchronise. The low bits are
/// the Scope at which it acquires or releases.
enum SignalBits : uint32_t {
  ScopeMask = 3,
  /// The thread may repeat the read until its result changes.
  Spins = 1 << 2,
  /// It takes or gives back a lock that orders only its critical sections.
  IsLock = 1 << 3,
};

enum class Distance : uint32_t { Thread, Lanes, Warps, Blocks };

/// Which order two accesses lack.
enum class Lack : uint32_t {
  Nothing,
  AnyOrder,
  /// The later thread has read an atomic or a flag, but no fence came first.
  Release,
  WideRelease,
  /// The earlier thread has fenced, but the later one did not wait for that.
  Signal,
  Acquire,
  /// One of the two took a lock without a wide enough fence after it.
  LockFence,
  WideAtomic,
};

/// What Query::Scope holds for a GlobalRace. Query::Freed is the other site.
struct Rival {
  /// The block's number is above the RankBits of the thread's rank.
  uint64_t Thread : 32;
  uint64_t RankBits : 4;
  uint64_t IsKnown : 1;
  /// The upper bits of the block's number are lost.
  uint64_t IsPartial : 1;
  uint64_t Kind : 3;
  uint64_t Apart : 2;
  uint64_t Lacks : 3;
  /// The AccessKind of the access that found the race.
  uint64_t OwnKind : 3;
  /// The number of its AccessSite.
  uint64_t Site : 9;
  uint64_t Unused : 6;
};

/// The sizes of two structs of the device runtime that kernels make room for.
constexpr uint64_t RacerBytes = 56;
constexpr uint64_t KnowledgeBytes = 48;

//===-- Warp masks --------------------------------------------------------===//

/// A value from an absent lane is tagged with the offset of its shuffle's
/// descriptor, and above that the lane.
constexpr unsigned AbsentLaneShift = 27;

/// The findings of a warp function, as offsets among the module's descriptors.
struct WarpFindings {
  uint32_t LeavesOutCaller, WaitsAtBarrier, WaitsElsewhere, GoesPast;
};
/// In the place of the number of a warp function.
constexpr uint32_t BlockBarrier = 0;

//===-- __restrict__ ------------------------------------------------------===//

constexpr uint32_t MaxRestricted = 15;

} // namespace cucheck::abi::conflicts

#endif
