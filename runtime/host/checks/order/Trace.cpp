#include "checks/order/Trace.h"

#include "core/Context.h"
#include "cucheck/abi/Order.h"
#include "report/Sink.h"

namespace cucheck::order {

using abi::order::EndBuckets;
using abi::order::Table;

static constexpr size_t PoolBytes = 32 << 20;
/// No trace starts at offset 0, which in a key slot means that there is none.
static constexpr size_t TraceAlignment = 256;

size_t Trace::Tables::bytes() const {
  return LogBuckets ? 8 * (2 * size_t{EndBuckets} + (size_t{1} << LogBuckets))
                    : 0;
}

CUdeviceptr Trace::address() const { return Pool->Base + Offset; }

std::vector<uint64_t> Trace::descriptors() const {
  std::vector<uint64_t> Words;
  Words.reserve(AccessGroups.size());
  CUdeviceptr Next = address();
  for (const Tables &Each : AccessGroups) {
    Words.push_back(Each.LogBuckets ? Next + Each.LogBuckets : 0);
    Next += Each.bytes();
  }
  return Words;
}

void Trace::begin(CUstream Stream) const {
  RelaxedCapture Relaxed;
  driver().cuMemsetD32Async(address(), 0, Size / 4, Stream);
}

void Trace::end(CUstream Stream) {
  RelaxedCapture Relaxed;
  // If the stream is bad, begin() has not cleared the tables, and they still
  // hold an older trace.
  if (driver().cuEventRecord(Done, Stream) != CUDA_SUCCESS)
    AccessGroups.clear();
  HasEnded = true;
}

bool Trace::isFinished() {
  if (IsFinished || !Pool)
    return true;
  if (!HasEnded)
    return false;
  RelaxedCapture Relaxed;
  CUresult State = Pool->isAlive() ? driver().cuEventQuery(Done)
                                   : CUDA_ERROR_CONTEXT_IS_DESTROYED;
  // CUDA does not permit the query in a host function.
  if (State == CUDA_ERROR_NOT_READY || State == CUDA_ERROR_NOT_PERMITTED)
    return false;
  if (State != CUDA_SUCCESS)
    AccessGroups.clear();
  return IsFinished = true;
}

static Footprint decode(const uint64_t *Words, const Trace::Tables &Shape) {
  using namespace abi::order;
  std::vector<Piece> Pieces;
  for (size_t I = 0; I < Shape.bytes() / 8; ++I) {
    uint64_t Word = Words[I];
    if (!Word)
      continue;
    auto In = static_cast<Table>(std::min<size_t>(I / EndBuckets, 2));
    uintptr_t Lo = Shape.Base + addressOfRank(In, Word >> RankShift);
    Pieces.push_back({{Lo, Lo + (1U << (Word >> SizeShift & 3))},
                      static_cast<unsigned>(Word % (1U << SizeShift))});
  }
  return Footprint(std::move(Pieces));
}

void Trace::fetch() {
  if (isSettled())
    return;
  std::vector<uint64_t> Words(Size / 8);
  if (AccessGroups.empty() || !Pool->read(Words.data(), address(), Size))
    return Footprints.resize(1);
  const uint64_t *Next = Words.data();
  for (const Tables &Each : AccessGroups) {
    Footprints.push_back(decode(Next, Each));
    Next += Each.bytes() / 8;
  }
}

const Footprint &Trace::footprintOf(unsigned AccessGroup) const {
  return AccessGroup < Footprints.size() ? Footprints[AccessGroup] : Empty;
}

TracePool::TracePool() {
  const Driver &D = driver();
  RelaxedCapture Relaxed;
  if (D.cuCtxGetCurrent(&Handle) != CUDA_SUCCESS ||
      D.cuCtxGetId(Handle, &Id) != CUDA_SUCCESS ||
      D.cuStreamCreate(&Own, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS ||
      D.cuMemAlloc(&Base, PoolBytes) != CUDA_SUCCESS) {
    Base = 0;
    announce("the device has no room for the traces of launches; kernels are "
             "not checked for races with other streams or the host");
  }
}

TracePool::~TracePool() {
  for (const TraceRef &Each : Held)
    Each->Pool = nullptr;
}

/// Makes \p Copy, which uses the pool's stream, and waits for it.
bool TracePool::transfer(FunctionRef<CUresult()> Copy) const {
  ContextScope Scope(Handle);
  return Scope && Copy() == CUDA_SUCCESS &&
         driver().cuStreamSynchronize(Own) == CUDA_SUCCESS;
}

bool TracePool::write(CUdeviceptr To, const void *From, size_t Size) const {
  return transfer(
      [&] { return driver().cuMemcpyHtoDAsync(To, From, Size, Own); });
}

bool TracePool::read(void *To, CUdeviceptr From, size_t Size) const {
  auto Copy = [&] { return driver().cuMemcpyDtoHAsync(To, From, Size, Own); };
  return isAlive() && transfer(Copy);
}

std::optional<size_t> TracePool::findRoom(size_t Size) const {
  size_t Oldest = Held.empty() ? PoolBytes : Held.front()->Offset;
  size_t Next =
      Held.empty() ? TraceAlignment : Held.back()->Offset + Held.back()->Size;
  if (Next > Oldest && Next + Size <= PoolBytes)
    return Next;
  if (Next > Oldest)
    Next = TraceAlignment;
  return Next + Size <= Oldest ? std::optional(Next) : std::nullopt;
}

void TracePool::dropOldest() {
  Trace &Oldest = *Held.front();
  SpareEvents.push_back(Oldest.Done);
  HeldBytes -= Oldest.Size;
  Oldest.Pool = nullptr;
  Held.pop_front();
}

void TracePool::dropUnused() {
  while (!Held.empty() &&
         (Held.front().use_count() == 1 || Held.front()->isSettled()) &&
         Held.front()->isFinished())
    dropOldest();
}

bool TracePool::hasPlentyFor(size_t Size) {
  dropUnused();
  return HeldBytes + Size <= PoolBytes / 8 * 7 && findRoom(Size);
}

TraceRef TracePool::allocate(std::vector<Trace::Tables> AccessGroups,
                             size_t Extra, FunctionRef<void(Trace &)> Save) {
  size_t Size = (Extra + TraceAlignment - 1) & -TraceAlignment;
  for (const Trace::Tables &Each : AccessGroups)
    Size += Each.bytes();
  if (!Base || !Size)
    return nullptr;
  dropUnused();
  std::optional<size_t> Offset;
  while (!(Offset = findRoom(Size))) {
    if (Held.empty() || !Held.front()->isFinished())
      return nullptr;
    Save(*Held.front());
    dropOldest();
  }
  CUevent Done = nullptr;
  if (!SpareEvents.empty()) {
    Done = SpareEvents.back();
    SpareEvents.pop_back();
  } else if (RelaxedCapture Relaxed;
             driver().cuEventCreate(&Done, CU_EVENT_DISABLE_TIMING) !=
             CUDA_SUCCESS) {
    return nullptr;
  }
  HeldBytes += Size;
  return Held.emplace_back(std::make_shared<Trace>(
      *this, std::move(AccessGroups), *Offset, Size, Done));
}

} // namespace cucheck::order
