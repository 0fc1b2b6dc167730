// What the plugin, the host runtime and the device runtime agree on for the
// init and race checks of kernels. Not for users.
//
// They reuse two fields of a Fault. Query::Freed describes a second access: the
// read of an UnwrittenUse, or the other side of a race or a barrier.
// Query::Scope holds the other thread's rank, from bit 16 on a Cause, and from
// bit 32 on the size of its access.

#ifndef CUCHECK_ABI_SHADOW_H
#define CUCHECK_ABI_SHADOW_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cucheck::abi::shadow {

//===-- Unwritten memory --------------------------------------------------===//
//
// A byte is unwritten if its shadow bit is set and it still holds its byte of
// the Pattern. A kernel thus consults the shadow only on meeting the pattern,
// and what unchecked code writes counts as written.

/// What each aligned word of new memory is filled with.
constexpr uint32_t Pattern = 0x9db593a7;

/// The size of the pieces in which a word is compared with the pattern, as a
/// mask of each piece's lowest bit. The bitwise or of two grains is the finer.
enum Grain : uint32_t { Words = 1, Halves = 0x00010001, Bytes = 0x01010101 };

constexpr Grain grainOf(uint64_t Size) {
  return Size >= 4 ? Words : Size == 2 ? Halves : Bytes;
}

/// A granule of global memory has one word of shadow.
constexpr uint64_t GranuleBytes = 32;

/// ShadowState::Pages is a direct-mapped table. An entry is 0, or the address
/// of a page's shadow, its flags and the page's tag.
namespace pages {
constexpr unsigned Shift = 21;
constexpr unsigned IndexBits = 18;
constexpr unsigned TagShift = 48;
constexpr uint64_t Count = uint64_t{1} << IndexBits;
constexpr uint64_t Size = uint64_t{1} << Shift;
constexpr uint64_t ShadowBytes = Size / 8;
/// The host can write to the page without a copy.
constexpr uint64_t HostWrites = 1;
constexpr uint64_t AddressMask = (uint64_t{1} << TagShift) - 1 - HostWrites;

constexpr uint64_t indexOf(uint64_t Address) {
  return Address >> Shift & (Count - 1);
}
constexpr uint64_t tagOf(uint64_t Address) {
  return Address >> (Shift + IndexBits);
}
} // namespace pages

/// The kernel that updates the shadow for allocations and copies. Its parameter
/// is a RangeJob.
constexpr const char *RangeKernel = "__cucheck_shadow_range";

struct RangeJob {
  enum : uint32_t {
    /// Mark marks the bytes as unwritten. Fill also stores the pattern in them.
    Mark,
    Fill,
    Clear,
    Copy,
    /// Examine fills in the Answer for the target. If it runs as more than one
    /// block, a Conclude job must follow to set IsComplete.
    Examine,
    Conclude,
  };
  struct Rows {
    uint64_t Address, Pitch, SlicePitch;
  };
  uint32_t What;
  Rows Target, Source;
  uint64_t Width, Height, Depth;
  /// The address of an Examination.
  uint64_t Answer;
};

/// Which bytes of a download's source are unwritten. It is in host memory, and
/// starts as zeros.
struct Examination {
  static constexpr unsigned NumParts = 509;
  static constexpr unsigned BytesShift = 32, IndexShift = 36;
  uint32_t IsComplete;
  /// Some whole word is unwritten.
  uint32_t HasWords;
  /// Some word equals the pattern by chance, although it has been written: in
  /// full, or in part.
  uint32_t HasLookalike, HasPartialLookalike;
  uint32_t HasParts;
  /// A hash table of the words of which only some bytes are unwritten. An entry
  /// has the word's value, a bit for each such byte, and the word's index from
  /// the start of the source. Of those that collide, any one is kept.
  uint64_t Parts[NumParts];
};

/// Host code compares what it loads and stores with the pattern. It calls the
/// runtime if a byte matches and that byte's top bit is set in this variable,
/// which is EachTopBit while the host may hold unwritten bytes, and else 0.
constexpr const char *HostMaskSymbol = "__cucheck_unwritten_mask";
constexpr uint64_t EachTopBit = 0x8080808080808080;

//===-- Running blocks ----------------------------------------------------===//
//
// A block with shared memory or barriers keeps its state in shared memory, or
// else takes it from a pool, in which each multiprocessor has UnitsPerProcessor
// units. The pool starts with a word for each multiprocessor that says which
// are taken.

enum Pool : uint32_t { InitPool, RacePool };
constexpr uint32_t UnitsPerProcessor = 64;
/// Enough for all the blocks that a multiprocessor can hold.
constexpr uint64_t unitBytes(uint32_t Which) {
  return Which == RacePool ? 28 << 10 : 2 << 10;
}
constexpr uint64_t poolHeadBytes(uint32_t NumProcessors) {
  return (uint64_t{NumProcessors} * 8 + 255) / 256 * 256;
}
/// A module whose kernels use a pool has a variable of this name.
constexpr const char *poolSymbol(uint32_t Which) {
  return Which == RacePool ? "__cucheck_uses_race_pool"
                           : "__cucheck_uses_init_pool";
}

/// ShadowState::Directory is a hash table of these, by which the threads of a
/// block find its state.
struct DirectoryEntry {
  uint64_t Key;
  uint64_t Block;
};
constexpr uint32_t DirectorySize = 1 << 15;

/// Which parts of a block's state a kernel needs.
enum BlockFlags : uint32_t {
  TracksWrites = 1 << 0,
  TracksRaces = 1 << 1,
  /// It calls functions that must look up the calling thread's race state.
  ListsThreads = 1 << 2,
  /// Code that may be unchecked writes to its shared memory.
  HasUnseenWriters = 1 << 3,

  /// It has asynchronous copies, or barriers other than __syncthreads. Races
  /// are then found with vector clocks. The rest are only given with this one.
  TracksPipelines = 1 << 4,
  UsesMbarriers = 1 << 5,
  UsesNamedBarriers = 1 << 6,
  /// Other blocks may arrive at its mbarriers.
  SharesMbarriers = 1 << 7,
  /// It does something to an mbarrier that is not understood.
  HidesMbarriers = 1 << 8,
  /// Only the cluster's barrier can keep a block from ending while another
  /// accesses its shared memory.
  ChecksVisits = 1 << 9,
};

/// How a kernel with pipelines accesses shared memory.
enum class Usage : uint64_t {
  Read,
  Write,
  Update,
  /// By cp.async.
  CopyWrite,
  /// By a bulk copy that ends with its group, and one that ends on an mbarrier.
  BulkRead,
  CountedWrite,
  /// Through the asynchronous proxy, and it is not known for how long.
  AsyncRead,
};

enum class MbarrierAction : uint32_t {
  Initialize,
  Invalidate,
  Arrive,
  Drop,
  Complete,
  ArriveAfterCopies,
};

/// What a thread does when its test of an mbarrier fails.
enum class Patience : uint32_t {
  /// It goes on with other work.
  None,
  /// It tests again, but gives up in the end.
  Limited,
  Endless,
};

constexpr unsigned CauseShift = 16;
enum class Cause : uint8_t {
  None,
  // Of a SharedRace.
  NoBarrier,
  /// The other access is a copy that its thread has not waited for.
  NotWaitedFor,
  NoBarrierAfterWait,
  /// It is a copy that ends on an mbarrier.
  PhaseNotWaitedFor,
  NoProxyFence,
  // Of a BarrierMisuse. The other site is the mbarrier's initialisation.
  NotInitialized,
  RacesWithInitialization,
  TooManyArrivals,
  NeverCompletes,
  BytesNotExpected,
  /// The access is to another block's shared memory.
  OwnerMayHaveEnded,
};

/// What Query::Size holds for a BarrierMisuse.
struct MisuseNumbers {
  uint64_t Expected : 21;
  uint64_t Pending : 21;
  /// Expected, and not copied.
  int64_t Bytes : 22;
};

constexpr uint32_t MaxVariables = 32;
/// Accesses and barriers are numbered within a module, from 1 on. Those beyond
/// this limit all get 0.
constexpr uint32_t MaxSites = 1 << 12;

/// A write's digest is a short hash of its value, from FirstDigest on. The two
/// lower numbers stand for an atomic, and for a value that is not known.
enum Digest : uint32_t { OfAtomic, OfUnknownValue, FirstDigest };
/// Added to a digest if no read can race with the write.
constexpr uint32_t WithoutReaders = MaxSites;

/// A piece of a load, as passed to the slow-path check. That replaces Bits, the
/// loaded value, with a mask of the unwritten bytes.
struct alignas(16) LoadedPiece {
  uint64_t Address;
  uint32_t Bits;
};

/// A piece lies Distance bytes after the Address of the piece numbered Base.
struct PiecePlace {
  static constexpr unsigned DistanceBits = 23;
  uint32_t Size : 3;
  uint32_t Base : 6;
  int32_t Distance : DistanceBits;
};

/// The size of the marks for \p Bytes of shared memory.
constexpr uint32_t markBytes(uint32_t Bytes) {
  return (Bytes / 1024 + 1) * 128;
}

/// The sizes of structs of the device runtime that kernels make room for.
constexpr uint32_t BlockHeadBytes = 896;
constexpr uint32_t CellPairBytes = 16;
constexpr uint64_t ThreadBytes = 56;
constexpr uint64_t LastReadBytes = 24;

} // namespace cucheck::abi::shadow

#endif
