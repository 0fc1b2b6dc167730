// Carries out the host's RangeJobs. A thread takes one granule at a time.

#ifndef CUCHECK_DEVICE_SHADOW_RANGES_H
#define CUCHECK_DEVICE_SHADOW_RANGES_H

#include "GlobalShadow.h"

namespace cucheck::device {

/// The part of one row of a job's target that lies in one granule.
struct Share {
  uint64_t Start;
  uint32_t Bytes;
  /// Where the granule's first byte would be copied from.
  uint64_t Source;
};

CUCHECK_INLINE uint64_t granulesPerRow(const RangeJob &Job) {
  return Job.Width / GranuleBytes + 2;
}

CUCHECK_INLINE uint64_t countShares(const RangeJob &Job) {
  return granulesPerRow(Job) * Job.Height * Job.Depth;
}

CUCHECK_INLINE Share shareOf(const RangeJob &Job, uint64_t Number) {
  uint64_t Lo = Job.Target.Address;
  uint64_t From = Job.Source.Address;
  if (Job.Height * Job.Depth > 1) {
    uint64_t Row = Number / granulesPerRow(Job);
    uint64_t Slice = Row / Job.Height;
    Number -= Row * granulesPerRow(Job);
    Row -= Slice * Job.Height;
    Lo += Row * Job.Target.Pitch + Slice * Job.Target.SlicePitch;
    From += Row * Job.Source.Pitch + Slice * Job.Source.SlicePitch;
  }
  uint64_t Start = (Lo & -GranuleBytes) + Number * GranuleBytes;
  return {Start, bytesWithin(Start, Lo, Lo + Job.Width), From + (Start - Lo)};
}

/// The unwritten bytes among those that \p S copies. The pattern survives a
/// copy only at the same place in a word.
CUCHECK_INLINE uint32_t unwrittenSource(const Share &S) {
  if (S.Source % 4)
    return 0;
  uint32_t Skew = S.Source % GranuleBytes;
  uint64_t Wanted = uint64_t{S.Bytes} << Skew;
  uint64_t Found = 0;
#pragma nounroll
  for (uint32_t Shift = 0; Shift < 64; Shift += GranuleBytes)
    if (static_cast<uint32_t>(Wanted >> Shift))
      Found |= uint64_t{Granule(S.Source + Shift).unwritten()} << Shift;
  return static_cast<uint32_t>((Found & Wanted) >> Skew);
}

CUCHECK_INLINE void fill(const Share &S) {
  using Quad = __attribute__((ext_vector_type(4))) uint32_t;
  if (S.Bytes == ~0U) {
    auto *Quads = reinterpret_cast<Quad *>(S.Start);
    Quads[0] = Quads[1] = Pattern;
    return;
  }
#pragma nounroll
  for (uint32_t I = 0; I < GranuleBytes; ++I)
    if (S.Bytes >> I & 1)
      reinterpret_cast<uint8_t *>(S.Start)[I] = Pattern >> I % 4 * 8;
}

CUCHECK_INLINE void update(const RangeJob &Job) {
  uint64_t Threads = __nvvm_read_ptx_sreg_ntid_x();
#pragma nounroll
  for (uint64_t I = __nvvm_read_ptx_sreg_ctaid_x() * Threads +
                    __nvvm_read_ptx_sreg_tid_x();
       I < countShares(Job); I += __nvvm_read_ptx_sreg_nctaid_x() * Threads) {
    Share S = shareOf(Job, I);
    if (!S.Bytes)
      continue;
    if (Job.What == RangeJob::Fill)
      fill(S);
    if (Job.What <= RangeJob::Fill)
      Granule(S.Start).assign(S.Bytes, S.Bytes);
    else
      Granule(S.Start).write(
          S.Bytes, Job.What == RangeJob::Copy ? unwrittenSource(S) : 0);
  }
}

CUCHECK_INLINE void examine(const RangeJob &Job) {
  uint32_t Rank = __nvvm_read_ptx_sreg_tid_x();
  bool AnyWritten = false;
#pragma nounroll
  for (uint64_t First = 0; First < countShares(Job) && !AnyWritten;
       First += __nvvm_read_ptx_sreg_ntid_x()) {
    Share S =
        First + Rank < countShares(Job) ? shareOf(Job, First + Rank) : Share{};
    AnyWritten =
        __nvvm_bar0_or(S.Bytes && S.Bytes & ~Granule(S.Start).unwritten());
  }
  if (Rank || !__cucheck_state)
    return;
  Mailbox *Mail = global(global(__cucheck_state)->Mail);
  storeNow<uint8_t>(Mail->TailWritten[Job.Watch],
                    AnyWritten ? RangeJob::SomethingWritten
                               : RangeJob::NothingWritten);
  if (AnyWritten)
    return;
  __nvvm_membar_sys();
  storeNow(Mail->Flag, 1U);
}

} // namespace cucheck::device

#endif
