// What an instruction does. This is the only reader of inline PTX and of NVVM's
// intrinsics: a check asks effectsOf, and never looks at their text or names.

#ifndef CUCHECK_DEVICE_MODEL_EFFECTS_H
#define CUCHECK_DEVICE_MODEL_EFFECTS_H

#include "cucheck/abi/Device.h"
#include "cucheck/abi/Findings.h"

#include "llvm/IR/InstrTypes.h"

#include <optional>

namespace cucheck {

/// The flags of an atomic read-modify-write.
constexpr int32_t Updates = abi::Reads | abi::Writes | abi::Atomic;

/// What an access is part of. For an asynchronous one, that says when it ends.
enum class AccessRole {
  Plain,
  /// The word of an mbarrier.
  Barrier,
  /// cp.async, which ends with its group, or with a later ArriveAfterCopies.
  Copy,
  /// A bulk copy that ends with its group.
  BulkCopy,
  /// A bulk copy, or st.async, that counts its bytes on an mbarrier.
  CountedCopy,
  /// An operand of wgmma.
  Multiplication,
};

/// Memory that an instruction reads or writes, in terms of its operands.
/// Accesses.h computes a pointer and a size from this.
struct MemoryOperand {
  /// A pointer. For inline PTX it may be an integer, and Offset is added.
  llvm::Value *Address;
  /// In bytes; an integer of any width.
  llvm::Value *Size;
  llvm::Align Alignment;
  /// abi::Reads, abi::Writes and abi::Atomic.
  int32_t Flags;

  int64_t Offset = 0;
  /// The address space that an integer Address is in.
  unsigned Space = 0;

  /// A comparison of the low Bits of two integers.
  struct Predicate {
    llvm::CmpInst::Predicate Holds;
    llvm::Value *Left, *Right;
    unsigned Bits;
    bool IsNegated = false;
  };
  /// The access happens only if this holds.
  std::optional<Predicate> Guard = std::nullopt;

  /// Rows of Width elements of Bits each, whose starts are Stride elements
  /// apart.
  struct Matrix {
    llvm::Value *Stride;
    unsigned Rows, Width, Bits;
  };
  /// If this is set, Size is null.
  std::optional<Matrix> Shape = std::nullopt;

  /// An operand of wgmma, which has 32 bytes for each of its Rows.
  struct Tile {
    unsigned Rows;
    bool IsTransposed;
  };
  /// If this is set, Address is the tile's matrix descriptor, and Size is null.
  std::optional<Tile> Described = std::nullopt;

  AccessRole Role = AccessRole::Plain;
  /// For a tensor copy, the address of its map. Size is then only the least
  /// that its box can have.
  llvm::Value *Map = nullptr;
  /// The lanes from this one on give an address that is ignored.
  unsigned Lanes = 32;
  /// It goes to this place in the shared memory of other blocks of the cluster.
  bool IsMapped = false;
  /// The instruction also takes the addresses of other blocks.
  bool IsInCluster = false;
};

/// A step in the order of a block's accesses, other than Sync::Block and the
/// syncs of a warp.
struct SyncStep {
  enum Kind {
    /// It may synchronise in any way.
    Unknown,

    // These act on the mbarrier that is Effects::Accesses[Object].
    /// Each phase is to have Count arrivals.
    Initialize,
    Invalidate,
    /// It adds Bytes to those that are expected, and then arrives Count times.
    /// With Drops, later phases have that many arrivals fewer.
    Arrive,
    /// It counts Bytes as copied. They are null for a tensor copy.
    Complete,
    /// It holds the phase open until the thread's cp.async are done, and then
    /// arrives Count times.
    ArriveAfterCopies,
    /// It tests whether the phase with the parity Count is over. Without a
    /// Count, that is the phase in which the thread has arrived.
    Wait,

    /// At the named barrier Number, for Count threads, or else for all.
    ArriveAtNamed,
    SyncAtNamed,
    ArriveInCluster,
    WaitInCluster,
    /// A warp's wgmma ends only after all four warps have come to its fence.
    ArriveInWarpGroup,
    WaitInWarpGroup,

    /// It closes a group of the accesses that have the role Of.
    Commit,
    /// It waits for all those groups but the last Count.
    WaitForGroups,
    /// It orders plain writes before the reads of bulk copies and wgmma.
    ProxyFence,
  };
  Kind What;
  std::optional<MemoryOperand::Predicate> Guard = std::nullopt;
  unsigned Object = 0;
  llvm::Value *Count = nullptr, *Bytes = nullptr, *Number = nullptr;
  bool Drops = false;
  AccessRole Of = AccessRole::Plain;

  /// For a Wait: the output that is not 0 if the phase is over.
  std::optional<unsigned> Outcome = std::nullopt;
  /// For a Wait: it is repeated until then.
  bool Blocks = false;

  bool isOnMbarrier() const { return What >= Initialize && What <= Wait; }
  /// Whether the thread learns from it of what others have done.
  bool acquires() const {
    return llvm::is_contained({Unknown, Wait, SyncAtNamed, WaitInCluster,
                               WaitInWarpGroup, WaitForGroups},
                              What);
  }
};

/// How an instruction synchronises threads.
enum class Sync {
  None,
  /// The lanes of a warp that the first operand names, as in a shuffle.
  MaskedWarp,
  /// Lanes of a warp, and it is not known which.
  Warp,
  /// A barrier for all threads of the block, as __syncthreads is.
  Block,
  /// Named and asynchronous barriers, acquiring loads, and the like.
  Other,
};

/// The threads for which a fence orders memory, or an access is atomic.
enum class MemoryScope { None, Thread, Block, Cluster, Device };

/// The functions that wait for the lanes of a mask.
enum class WarpOperation {
  None,
  Sync,
  Vote,
  Match,
  Reduce,
  ShuffleUp,
  ShuffleDown,
  ShuffleButterfly,
  ShuffleIndex
};

/// Inline PTX that computes a floating-point value, which may be held in an
/// integer.
struct FloatOperation {
  /// Its main opcode.
  std::string Name;
  abi::FloatFormat Result;
  /// That of its operands of 16 bits and of 32; Unknown if they are integers.
  abi::FloatFormat Short, Pair;
};

struct Effects {
  llvm::SmallVector<MemoryOperand, 2> Accesses;
  /// It also touches memory in a way that Accesses does not describe.
  bool IsOpaque = false;
  /// That may be a write, or a read of a flag that another block sets.
  bool HasOpaqueWrite = false, HasOpaquePoll = false;
  /// It says that this memory is global, or has a generic address for it.
  bool HasOpaqueGlobalAccess = false;

  /// Other threads may access the memory at the same time: the access is
  /// atomic, or PTX calls it volatile, relaxed, acquiring or releasing.
  bool IsAtomic = false;
  MemoryScope AtomicScope = MemoryScope::Device;
  /// It goes past the L1 cache, as __ldcg does, and so sees other blocks' data.
  bool BypassesCache = false;
  /// An atomic update that replaces the value, always or if it is as expected.
  bool Exchanges = false, ComparesAndSwaps = false;
  bool UsesMbarrier = false;

  Sync Barrier = Sync::None;
  /// For an intrinsic with a mask of lanes, and for PTX that is one such
  /// shuffle.
  WarpOperation InWarp = WarpOperation::None;
  llvm::Value *LaneMask = nullptr;
  struct {
    llvm::Value *Given, *Lane, *Clamp;
  } Shuffle = {};
  /// In their order. There is at least one if Barrier is Sync::Other.
  llvm::SmallVector<SyncStep, 0> Steps;
  /// All threads of the block must execute this very barrier instruction.
  bool IsAligned = false;
  /// For a fence instruction, and for an access that acquires or releases.
  MemoryScope Fence = MemoryScope::None, Ordering = MemoryScope::None;

  /// It may end the thread, or the whole kernel.
  bool MayExit = false, MayTrap = false;
  /// It ends the thread, and does nothing else.
  bool IsExit = false;
  /// It is inline PTX whose scopes or branches reach into other asm statements,
  /// so that the IR does not show the real control flow.
  bool IsFragment = false;
  /// It is inline PTX with a loop, in which a thread may wait for another.
  bool HasLoop = false;

  /// For inline PTX and intrinsics: it computes with its operands, and does not
  /// merely move their bits.
  bool Computes = false;
  std::optional<FloatOperation> Arithmetic;
  /// The bits of a 32-bit operand that it computes with. __low2float, for one,
  /// unpacks two halves and converts only the first.
  uint32_t UsedBits = ~0U;
  /// For a shuffle intrinsic: the operand that goes to another lane.
  std::optional<unsigned> Shuffled;
  /// It is one PTX ld, which yields what it reads.
  bool IsSingleLoad = false;
  /// It only converts its operand to a 32-bit address in shared memory.
  bool ConvertsToShared = false;
  /// It makes or uses an address in the shared memory of another block.
  bool MapsToCluster = false;
  /// It only maps this address to the same place in another block.
  llvm::Value *Mapped = nullptr;
  /// It is ldmatrix or stmatrix, to which each lane gives its own address.
  bool MovesMatrix = false;
  /// It is mma or wgmma.
  bool MultipliesMatrices = false;

  /// It waits until the launch ahead of its own has finished.
  bool WaitsForEarlierGrid = false;
  /// It lets the launch after its own start.
  bool StartsLaterGrid = false;

  bool ReadsActiveMask = false;
  /// It yields that mask, and does nothing else.
  bool IsActiveMask = false;
  /// It reads the address of the grid's barrier, which a cooperative launch
  /// passes in special registers.
  bool ReadsGridBarrier = false;
  /// It yields the same value in all threads of a block, as blockIdx.x does.
  bool IsBlockUniform = false;
  /// These two constrain the number of registers that a kernel may have.
  bool SetsRegisterCount = false, IsWarpGroupMma = false;

  bool hasAsynchronousAccess() const {
    return llvm::any_of(Accesses, [](const MemoryOperand &A) {
      return A.Role != AccessRole::Plain && A.Role != AccessRole::Barrier;
    });
  }
};

/// Leaves the IR as it is.
Effects effectsOf(const llvm::Instruction &I);

inline bool isFence(const llvm::Instruction &I) {
  return effectsOf(I).Fence != MemoryScope::None;
}

/// Whether \p I is inline PTX that only computes a value, as most functions of
/// half and bfloat16 are. Clang calls it convergent, like all inline PTX.
bool isPureAssembly(const llvm::Instruction &I);

/// Whether \p I is inline PTX, or an intrinsic that stands for PTX.
bool isPtx(const llvm::Instruction &I);

} // namespace cucheck

#endif
