// What checked device code, the device runtime and the host runtime agree on.
// Not for users. It is also compiled as device code, so it is freestanding.

#ifndef CUCHECK_ABI_DEVICE_H
#define CUCHECK_ABI_DEVICE_H

#include "cucheck/abi/Bias.h"

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cucheck::abi {

/// How a pointer's Bounds were found, which decides whether an access outside
/// them is an error. It is the top byte of Bounds::Origin; the rest is a
/// payload.
enum class OriginKind : uint8_t {
  /// Looked up by the address in the payload. They may be the wrong object's,
  /// if that address is a biased pointer.
  Pointer,
  /// Like Pointer, but the address came from integer arithmetic, and so may
  /// belong to any object.
  Computed,
  /// Like Pointer, but the allocation table may lack the objects around it, so
  /// an access outside the bounds is not an error by itself.
  Lenient,
  /// Like Pointer, and the address is in memory that the device cannot reach.
  Unreachable,
  /// The bounds are certain.
  Exact,
  /// Exact, but one byte short, so that a write of the last byte reaches the
  /// slow-path check, which sets Mailbox::TailWritten[payload].
  TailTracked,
  /// The payload is the address of the variable's Descriptor.
  Variable,
  /// Exact, for a fast clone that sets Mailbox::TailWritten[payload] itself.
  TailWatched,
};

constexpr unsigned OriginShift = 56;
constexpr uint64_t PayloadMask = (uint64_t{1} << OriginShift) - 1;
constexpr uint64_t makeOrigin(OriginKind Kind, uint64_t Payload) {
  return uint64_t{static_cast<uint8_t>(Kind)} << OriginShift |
         (Payload & PayloadMask);
}
constexpr OriginKind kindOf(uint64_t Origin) {
  return static_cast<OriginKind>(Origin >> OriginShift);
}

/// An access is in bounds if it lies in [Lo, Lo + Length).
struct Bounds {
  uint64_t Lo;
  uint64_t Length;
  uint64_t Origin;
};
constexpr Bounds Unbounded = {0, ~uint64_t{0}, 0};

/// A site descriptor, for an access or a variable. It is an array in device
/// memory: a word of flags, the byte offset to each of its strings, and a 0. A
/// faulting thread copies the strings to the mailbox, because nothing can be
/// read from a GPU after a trap.
using Descriptor = int32_t;
/// One of several accesses that are checked by one call. A list of them ends
/// with a Site of 0.
struct BatchedAccess {
  /// The offset in bytes from this field to the access's Descriptor.
  int32_t Site;
  /// The access's offset from the address that the call is given.
  int32_t Offset;
  /// The access's size, or 0 for the size that the call is given.
  int32_t Size;
};
/// The most that the strings of one Descriptor add up to.
constexpr unsigned MaxDescriptorBytes = 1500;

/// The flags of an access's Descriptor. The low byte is log2 of its alignment.
enum AccessFlags : int32_t {
  AlignmentMask = 0xff,
  Reads = 1 << 8,
  Writes = 1 << 9,
  Atomic = 1 << 10,
  /// It is a call of free.
  Frees = 1 << 11,
};
// The strings of an access are a file, "LINE:COLUMN" and a function for each
// inlined frame, innermost first. One more may follow, with four lines for each
// access that the source has at that position:
//   the pointer, without offsets     m->data
//   the array that holds its index   keys
//   the test that limits the index   i <= n
//   letters: d if the index is read from memory, or else t if it is computed
//   from threadIdx or blockIdx; i if the test lets the limit itself pass
// Those of a variable are its name, element type, element size, file,
// "LINE:COLUMN" and each array dimension but the first; its flags are its
// Space.
enum class Space : int32_t {
  Global,
  Constant,
  Shared,
  DynamicShared,
  Local,
  Parameter,
};

/// A variable whose address is stored in memory, so that a loaded pointer to it
/// has to be looked up.
struct KnownVariable {
  const void *Address;
  /// As in a TableRecord. It counts as freed while it is out of scope.
  uint64_t LengthAndFlags;
  const Descriptor *Description;
};

/// The head of a list of Count KnownVariables. A function has one in its stack
/// frame for its local and shared variables, and a module has one for globals.
struct Frame {
  /// The caller's scope.
  uint64_t Outer;
  uint64_t Count;
};
constexpr const char *GlobalsSymbol = "__cucheck_globals";
/// A scope is the address of the innermost Frame, or 0. This flag is added if
/// the Frames leave out a variable.
constexpr uint64_t IncompleteScope = 1;

enum class Problem : uint32_t {
  None,
  OutOfBounds,
  Misaligned,
  OutOfScope,
  DoubleFree,
  InvalidFree,
  /// Not an error: the access is to unknown memory, and was carried out.
  Unknown,
  /// For these, see Shadow.h.
  UnwrittenUse,
  SharedRace,
  OtherBarrier,
  MissedBarrier,
  /// In the place of a variable's descriptor is a finding's; see Findings.h.
  UnmetRequirement,
  /// See Shadow.h.
  BarrierMisuse,
  /// See Conflicts.h.
  GlobalRace,
};

/// The arguments of the slow-path check. They are kept in local memory and read
/// as needed, because a kernel gets as many registers as its most demanding
/// path needs, however rarely that path runs.
struct Query {
  const Descriptor *Site;
  uint64_t Address;
  uint64_t Size;
  Bounds Object;
  uint32_t Launch;
  uint64_t Scope;
  /// The device runtime fills in the rest. These two are the sites of the
  /// malloc and the free, for a block of the device heap.
  const Descriptor *Allocated, *Freed;
  uint32_t Block[3], Thread[3], GridSize[3], BlockSize[3];
};

/// The allocation table is a radix tree of 32-bit cells in one array. A cell
/// is 0, a node's index times 2 plus 1, or a TableRecord's index times 2.
namespace table {
constexpr unsigned AddressBits = 48;
constexpr unsigned NumLevels = 5;
/// A cell of \p Level covers 2^shift(Level) bytes.
constexpr unsigned shift(unsigned Level) {
  return Level < 3 ? 33 - 12 * Level : Level == 3 ? 4 : 0;
}
constexpr uint32_t fanOut(unsigned Level) {
  return 1U << ((Level ? shift(Level - 1) : AddressBits) - shift(Level));
}

/// The root is followed by a hash table of shortcuts, which find a pointer to
/// an object's start in one load. Each is all 0, or a live object's TableRecord
/// without flags. A pool's slices are recorded only here.
constexpr uint32_t NumShortcuts = 1 << 12;
constexpr uint32_t shortcut(uint64_t Address) {
  // Written with a rotation, the arithmetic is not widened to 64 bits.
  auto Low = static_cast<uint32_t>(Address);
  uint32_t Key = (Low >> 8 | Low << 24) ^ static_cast<uint32_t>(Address >> 32)
                                              << 24;
  return fanOut(0) + 4 * (Key * 0x9e3779b1U >> 20);
}
/// Then come the entries that Tensors.h describes.
constexpr uint32_t NumTensorMaps = 1 << 12;
constexpr uint32_t FirstTensorMap = fanOut(0) + 4 * NumShortcuts;
constexpr uint32_t FixedWords = FirstTensorMap + 4 * NumTensorMaps;
} // namespace table

struct alignas(16) TableRecord {
  static constexpr uint64_t Freed = uint64_t{1} << 63;
  /// The padding up to the next multiple of TailAlignment is no other object's.
  static constexpr uint64_t OwnsTail = uint64_t{1} << 62;
  /// The object may continue in its neighbour, so crossing its end is legal.
  static constexpr uint64_t Open = uint64_t{1} << 61;
  static constexpr uint64_t LengthMask = Open - 1;
  static constexpr uint64_t TailAlignment = 256;
  uint64_t Lo;
  uint64_t LengthAndFlags;
};

/// A block from malloc in a kernel.
struct HeapSlot {
  enum : uint64_t { NeverUsed, Vacated, Busy };
  /// The block's address, or one of the above.
  uint64_t Lo;
  uint64_t LengthAndFlags;
  const Descriptor *Allocated, *Freed;
};

/// Followed by SlotMask + 1 HeapSlots. All of it starts as zero but for the
/// first two fields.
struct DeviceHeap {
  static constexpr uint32_t RingSize = 4096;
  uint64_t QuarantineLimit;
  uint32_t SlotMask;
  /// A bit for each class of sizes that has been used.
  uint32_t Classes;
  uint64_t QuarantinedBytes;
  /// The freed blocks that are held back, as slot numbers plus 1.
  uint32_t Head, Tail;
  uint32_t Ring[RingSize];
};

struct Fault {
  static constexpr unsigned NumDescriptors = 4;
  static constexpr unsigned StringBytes =
      NumDescriptors * (MaxDescriptorBytes + 2);
  /// Written last.
  Problem What;
  /// For an unknown access: nonzero once a test read of it has not faulted.
  uint32_t Survived;
  /// Orders the slots by when they were taken.
  uint32_t Sequence;
  /// The flags of the variable's Descriptor, if any, and of the access's.
  int32_t DescriptorFlags[NumDescriptors];
  Query Asked;
  /// The strings of the variable, the access, the malloc and the free, each
  /// list ended by "\n".
  char Strings[StringBytes];

  Space variableSpace() const { return static_cast<Space>(DescriptorFlags[0]); }
  int32_t accessFlags() const { return DescriptorFlags[1]; }
};

constexpr unsigned NumFaults = 128;
constexpr unsigned NumUnknownAccesses = 128;
constexpr unsigned NumTailFlags = 4096;

/// The first assert that has failed.
struct AssertRecord {
  /// Written last.
  uint32_t Line;
  uint32_t Block[3], Thread[3];
  char File[1024];
};

/// The mapped host memory through which kernels report to the host runtime.
struct Mailbox {
  /// Set after a Fault is complete; the host clears it.
  uint32_t Flag;
  uint8_t TailWritten[NumTailFlags];
  AssertRecord Assert;
  /// Errors, then accesses to unknown memory.
  Fault Slots[NumFaults + NumUnknownAccesses];
  /// Set by the host once a launch may race with another stream. A use of an
  /// unwritten value then does not end the kernel: the host needs its complete
  /// trace to tell whether a race was the cause.
  uint32_t HasSuspects;
  bias::Makers BiasMakers;
  /// An error about which a kernel asks whether it is suppressed; see Answers.
  /// The host clears Question.What and sets Answer. The kernel clears Answer.
  Fault Question;
  uint32_t Answer;
  /// Set by the host if a kernel may be stuck in a loop because its bad
  /// accesses are skipped. The threads that go on erring then exit.
  uint32_t EndsErringThreads;
  /// Set if an access was not checked for races, for lack of room.
  uint32_t LacksCells;
};

/// What the host has told kernels about which errors are suppressed.
struct Answers {
  /// An answer is NotSuppressed, or FirstRule plus a number for the rule.
  enum : uint64_t { NotSuppressed = 1, FirstRule, Mask = 0xff };
  static constexpr uint32_t indexOf(uint64_t Key) { return Key >> 54; }

  /// Whether there are suppressions for kernels. If not, kernels do not ask.
  uint32_t AreGiven;
  /// A lock on Mailbox::Question.
  uint32_t IsAsking;
  /// A cache. An entry is a question's hash, with the answer in its low bits.
  uint64_t Known[1 << 10];
  /// How often each answer has been taken from the cache.
  uint64_t Counts[Mask + 1];
};

/// What the init and race checks keep on a device, as Shadow.h describes it.
/// An address is 0 until there is a need for it.
struct ShadowState {
  uint64_t Pages;
  uint64_t Directory;
  uint64_t Pools[2];
  uint32_t NumProcessors;
  /// The Grain of the smallest pieces that a word has been written in.
  uint32_t Splits;
  /// The latest escape of an unwritten value, into a shuffle or a call.
  uint64_t Escape[4];
};

/// Device memory, one per context. The allocation table follows it.
struct alignas(256) DeviceState {
  Mailbox *Mail;
  /// Null until a kernel that calls malloc is loaded.
  DeviceHeap *Heap;
  uint32_t HaltOnError;
  uint32_t NextSequence;
  /// For each of Mailbox::Slots, the key of the report that has taken it, and
  /// whether it is filled in.
  uint64_t Keys[NumFaults + NumUnknownAccesses];
  uint32_t Complete[NumFaults + NumUnknownAccesses];
  uint64_t Counts[NumFaults];
  /// How many threads have failed an assert, and whether the first has finished
  /// writing Mailbox::Assert.
  uint32_t FailedAsserts, AssertIsOut;
  ShadowState Shadow;
  /// The address of the Tables and the CellPool of Conflicts.h, or 0; and a
  /// copy of Mailbox::LacksCells.
  uint64_t Tables, Cells;
  uint32_t LacksCells;
  /// The biased pointers that the host has made, and that kernels have.
  bias::HostRecords HostBias;
  bias::Filter KernelBias;
  Answers Suppressed;
};

} // namespace cucheck::abi

#endif
