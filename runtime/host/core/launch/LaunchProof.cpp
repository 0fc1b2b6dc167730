#include "core/launch/LaunchProof.h"

#include <cstring>

using namespace cucheck::abi::proof;

namespace cucheck {

static constexpr size_t MaxRecent = 16;
/// After this many evaluations with new inputs, the proof is evaluated only for
/// launches with enough threads, for each of its nodes, to repay the time.
static constexpr size_t FreeComputations = 2 * MaxRecent;
static constexpr uint64_t ThreadsPerNode = 64;

LaunchProof::LaunchProof(std::vector<Node> Nodes,
                         std::vector<Obligation> Obligations, size_t NumSlots)
    : Nodes(std::move(Nodes)), Obligations(std::move(Obligations)),
      NumSlots(NumSlots) {
  for (const Node &N : this->Nodes)
    if (isInput(N))
      InputNodes.push_back(N);
}

void LaunchProof::compute(Result &Into) {
  Into = {Inputs, true, {}, std::vector<Footprint>(NumSlots)};
  std::vector<Range> Ranges;
  Ranges.reserve(Nodes.size());
  auto Input = Inputs.begin();
  for (const Node &N : Nodes)
    Ranges.push_back(
        isInput(N) ? rangeOfInput(N, *Input++)
                   : abi::proof::evaluate(N, Nodes.data(), Ranges.data()));
  for (const Obligation &C : Obligations) {
    if (C.Slot == Obligation::Variable)
      Into.Holds &= holds(C, Ranges.data(), C.Length);
    else
      (C.Slot == Obligation::DynamicShared ? Into.Shared : Into.Slots[C.Slot])
          .add(C, Ranges.data());
  }
}

const LaunchProof::Result *LaunchProof::evaluate(const dim3 &Grid,
                                                 const dim3 &Block,
                                                 void *const *Arguments) {
  const uint32_t Shape[] = {Grid.x, Grid.y, Grid.z, Block.x, Block.y, Block.z};
  Inputs.clear();
  for (const Node &N : InputNodes) {
    uint64_t Value = 0;
    if (N.What == Op::Shape)
      Value = Shape[N.A];
    else
      std::memcpy(&Value, static_cast<const char *>(Arguments[N.A]) + N.B,
                  (N.Width + 7) / 8);
    Inputs.push_back(Value);
  }
  for (const Result &Known : Recent)
    if (Known.Inputs == Inputs)
      return &Known;

  double Threads = 1;
  for (uint32_t Extent : Shape)
    Threads *= Extent;
  if (Computed >= FreeComputations && Threads < Nodes.size() * ThreadsPerNode)
    return nullptr;
  if (Recent.size() < MaxRecent)
    Recent.emplace_back();
  Result &Oldest = Recent[Computed++ % MaxRecent];
  compute(Oldest);
  return &Oldest;
}

} // namespace cucheck
