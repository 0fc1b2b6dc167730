// The kernel that carries out a RangeJob: it updates or examines the shadow for
// an allocation or a copy. Each thread takes one granule at a time.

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

/// The unwritten bytes among those that \p S copies. A copy that moves bytes to
/// another place in a word no longer matches the pattern, so it has none.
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

/// Sets \p Flag if \p Holds in any thread. All threads of the block must call
/// it.
CUCHECK_INLINE void setIfAny(uint32_t &Flag, bool Holds) {
  if (__nvvm_bar0_or(Holds) && !__nvvm_read_ptx_sreg_tid_x())
    storeNow(Flag, 1U);
}

CUCHECK_INLINE void conclude(const RangeJob &Job) {
  __nvvm_membar_sys();
  storeNow(globalAt<Examination>(Job.Answer)->IsComplete, 1U);
}

CUCHECK_INLINE void examine(const RangeJob &Job) {
  // The answer is in host memory, where stores are slow, so each thread lists
  // only a few partly written words.
  constexpr uint32_t MaxListed = GranuleBytes / 4;
  Examination &Answer = *globalAt<Examination>(Job.Answer);
  uint64_t Threads = __nvvm_read_ptx_sreg_ntid_x();
  bool HasWords = false, HasLookalike = false, HasPartialLookalike = false;
  uint32_t Listed = 0;
#pragma nounroll
  for (uint64_t I = __nvvm_read_ptx_sreg_ctaid_x() * Threads +
                    __nvvm_read_ptx_sreg_tid_x();
       I < countShares(Job); I += __nvvm_read_ptx_sreg_nctaid_x() * Threads) {
    Share S = shareOf(Job, I);
    uint32_t Unwritten = S.Bytes ? S.Bytes & Granule(S.Start).unwritten() : 0;
#pragma nounroll
    for (uint32_t At = 0; At < GranuleBytes; At += 4) {
      uint64_t Nibble = Unwritten >> At & 15;
      HasWords |= Nibble == 15;
      if (Nibble == 15 || !(S.Bytes >> At & 15))
        continue;
      uint32_t Word = *reinterpret_cast<const uint32_t *>(S.Start + At);
      HasLookalike |= Word == Pattern && !Nibble;
      HasPartialLookalike |= Word == Pattern && Nibble != (S.Bytes >> At & 15);
      uint64_t Index = (S.Start + At) / 4 - Job.Target.Address / 4;
      if (!Nibble || Listed == MaxListed ||
          Index >> (64 - Examination::IndexShift))
        continue;
      ++Listed;
      storeNow(
          Answer.Parts[static_cast<uint32_t>(Index) % Examination::NumParts],
          Index << Examination::IndexShift | Nibble << Examination::BytesShift |
              Word);
    }
  }
  if (Listed)
    __nvvm_membar_sys();
  setIfAny(Answer.HasWords, HasWords);
  setIfAny(Answer.HasLookalike, HasLookalike);
  setIfAny(Answer.HasPartialLookalike, HasPartialLookalike);
  setIfAny(Answer.HasParts, Listed);
  if (__nvvm_read_ptx_sreg_nctaid_x() == 1 && !__nvvm_read_ptx_sreg_tid_x())
    conclude(Job);
}

} // namespace cucheck::device

#endif
