// Hands faults to the host through the mailbox.

#ifndef CUCHECK_DEVICE_RECORD_H
#define CUCHECK_DEVICE_RECORD_H

#include "Device.h"
#include "cucheck/abi/Findings.h"

namespace cucheck::device {

/// Appends the strings of \p From, if any, and the end marker.
CUCHECK_INLINE char *appendDescriptor(char *To, const Descriptor *From) {
#pragma nounroll
  while (From && *++From) {
    const char *String = reinterpret_cast<const char *>(From) + *From;
#pragma nounroll
    while ((*To++ = *String++)) {
    }
  }
  *To++ = '\n';
  *To++ = 0;
  return To;
}

template <typename AnyQuery>
CUCHECK_INLINE void prepare(AnyQuery &A, const Descriptor *Site,
                            uint64_t Address, uint32_t Launch, uint64_t Scope) {
  A.Site = Site;
  A.Address = Address;
  A.Launch = Launch;
  A.Scope = Scope;
  A.Allocated = A.Freed = nullptr;
}

CUCHECK_INLINE void describeThread(Access &A) {
#define CUCHECK_READ(Field, Register)                                          \
  A.Field[0] = __nvvm_read_ptx_sreg_##Register##_x();                          \
  A.Field[1] = __nvvm_read_ptx_sreg_##Register##_y();                          \
  A.Field[2] = __nvvm_read_ptx_sreg_##Register##_z()
  CUCHECK_READ(Block, ctaid);
  CUCHECK_READ(Thread, tid);
  CUCHECK_READ(GridSize, nctaid);
  CUCHECK_READ(BlockSize, ntid);
#undef CUCHECK_READ
}

// Copies \p A and its strings into \p To. The loops stay rolled, because ptxas
// would give unrolled code many more registers.
CUCHECK_INLINE void fill(Fault &To, Access &A) {
#pragma nounroll
  for (unsigned I = 0; I < sizeof(Query) / 4; ++I)
    reinterpret_cast<volatile uint32_t *>(&To.Asked)[I] =
        reinterpret_cast<volatile uint32_t *>(&A)[I];
  char *Next = To.Strings;
#pragma nounroll
  for (unsigned I = 0; I < Fault::NumDescriptors; ++I) {
    uint64_t Origin = A.Object.Origin;
    const Descriptor *From =
        I > 1 ? (I == 2 ? A.Allocated : A.Freed)
        : I   ? A.Site
        : kindOf(Origin) == OriginKind::Variable
            ? reinterpret_cast<const Descriptor *>(Origin & PayloadMask)
            : nullptr;
    if (From)
      To.DescriptorFlags[I] = *global(From);
    Next = appendDescriptor(Next, From);
  }
}

/// Finds the slot of \p Key among \p Count slots from \p First on, and takes a
/// free one if it has none. Returns -1 if all those tried are taken. It tries
/// only every \p Step th slot.
CUCHECK_INLINE int findSlot(DeviceState &State, uint64_t Key, uint32_t First,
                            uint32_t Count, uint32_t Step, bool &IsNew) {
  constexpr uint32_t MaxProbes = 32;
  uint32_t Hash = static_cast<uint32_t>(Key ^ Key >> 32) * 0x9e3779b1U >> 16;
#pragma nounroll
  for (uint32_t I = 0; I < MaxProbes; ++I) {
    uint32_t Slot = First + (Hash + I) * Step % Count;
    uint64_t Seen = loadFresh(State.Keys[Slot]);
    IsNew = !Seen &&
            __atomic_compare_exchange_n(&State.Keys[Slot], &Seen, Key, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (IsNew || Seen == Key)
      return static_cast<int>(Slot);
  }
  return -1;
}

/// Writes \p What to the mailbox, once for each site. Then ends the kernel if
/// it is an error and halt_on_error is set, unless \p MayGoOn. Call
/// describeThread first.
CUCHECK_INLINE void recordDescribed(Problem What, Access &A,
                                    bool MayGoOn = false,
                                    Sequel Next = Sequel::Stops) {
  bool IsFault = What != Problem::Unknown;
  if (!__cucheck_state) {
    if (IsFault && Next != Sequel::Warns)
      __builtin_trap();
    return;
  }
  DeviceState *State = global(__cucheck_state);

  // When halting, all faults share one slot: only the first is worth knowing.
  // One that the kernel survives has a second slot. Warnings leave half the
  // slots to errors.
  uint64_t Key = reinterpret_cast<uint64_t>(A.Site);
  if (!IsFault)
    Key ^= A.Address >> 32 << 40;
  else if (State->HaltOnError && Next != Sequel::Warns)
    Key = Next == Sequel::Stops ? 1 : 2;
  static_assert(NumFaults == NumUnknownAccesses);
  bool IsNew = false;
  int Slot = findSlot(*State, Key, IsFault ? 0 : NumFaults, NumFaults,
                      Next == Sequel::Warns ? 2 : 1, IsNew);
  if (Slot < 0)
    return;

  if (IsNew) {
    Mailbox *Box = global(State->Mail);
    fill(Box->Slots[Slot], A);
    Box->Slots[Slot].Sequence =
        __atomic_fetch_add(&State->NextSequence, 1, __ATOMIC_RELAXED);
    __nvvm_membar_sys();
    storeNow(Box->Slots[Slot].What, What);
    __nvvm_membar_sys();
    // For an unknown access, read the address as a test. If that faults,
    // Survived stays 0, and the host knows that this access killed the kernel.
    // The stored value depends on the read, so that it cannot be stored early.
    if (IsFault)
      storeNow(Box->Flag, 1U);
    else
      storeNow(Box->Slots[Slot].Survived,
               0x100U | loadFresh(*reinterpret_cast<uint8_t *>(A.Address)));
    __nvvm_membar_sys();
    storeNow(State->Complete[Slot], 1U);
  }
  // Wait until the record is complete: a thread that went on to its trap would
  // end the kernel first.
  while (!loadFresh(State->Complete[Slot]))
    __nvvm_membar_gl();

  if (!IsFault)
    return;
  if (State->HaltOnError && !MayGoOn)
    __builtin_trap();
  // The mailbox is in the host's memory, and so is slow to read.
  constexpr uint64_t ErrorsPerLook = 256;
  if (__atomic_add_fetch(&State->Counts[Slot], 1, __ATOMIC_RELAXED) %
              ErrorsPerLook ==
          0 &&
      Next != Sequel::Warns &&
      loadFresh(global(State->Mail)->EndsErringThreads))
    asm volatile("exit;");
}

CUCHECK_INLINE void record(Problem What, Access &A, bool MayGoOn = false) {
  describeThread(A);
  recordDescribed(What, A, MayGoOn);
}

} // namespace cucheck::device

#endif
