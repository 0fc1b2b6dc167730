// The meaning of PTX's opcodes and modifiers, after the PTX ISA.

#include "device/model/PtxEffects.h"

using namespace llvm;

namespace cucheck {

static MemoryScope scopeOf(const ptx::Statement &S) {
  if (S.has({"gl", "gpu", "sys"}))
    return MemoryScope::Device;
  if (S.has({"cluster"}))
    return MemoryScope::Cluster;
  if (S.has({"cta"}))
    return MemoryScope::Block;
  // A proxy fence orders one thread's accesses through different units.
  return S.has({"proxy"}) || S.is({"wgmma", "tcgen05"}) ? MemoryScope::Thread
                                                        : MemoryScope::Device;
}

static bool usesMbarrier(const ptx::Statement &S) {
  return (S.is({"mbarrier"}) && !S.has({"pending_count"})) ||
         S.has({"mbarrier"});
}

Sync syncOf(const ptx::Statement &S) {
  bool IsBarrier = S.is({"bar", "barrier"});
  if ((IsBarrier && !S.has({"warp"})) || usesMbarrier(S) || S.is({"call"}) ||
      (S.has({"acquire"}) && !S.has({"proxy"})) ||
      (S.is({"atom", "ld"}) && S.has({"acq_rel"})))
    return Sync::Other;
  return IsBarrier ||
                 S.is({"shfl", "vote", "match", "redux", "elect", "mma", "wmma",
                       "wgmma", "tcgen05", "ldmatrix", "stmatrix", "movmatrix"})
             ? Sync::Warp
             : Sync::None;
}

WarpOperation warpOperationOf(const ptx::Statement &S) {
  using enum WarpOperation;
  if (S.is({"shfl"}))
    return S.has({"up"})     ? ShuffleUp
           : S.has({"down"}) ? ShuffleDown
           : S.has({"bfly"}) ? ShuffleButterfly
                             : ShuffleIndex;
  return S.is({"vote"}) ? Vote : S.is({"match"}) ? Match : Sync;
}

bool movesOperands(const ptx::Statement &S) {
  return S.is({"shfl", "selp", "st", "sust"}) ||
         (S.is({"wmma"}) && S.has({"store"}));
}

/// An instruction that is not known counts as a writer. Surfaces, tensor maps
/// and mbarriers hold nothing that an ordinary load reads.
static bool mayWriteData(const ptx::Statement &S) {
  return !S.is({"ld", "ldu", "ldmatrix", "wgmma", "tex", "tld4", "txq",
                "texsurf", "suld", "sust", "sured", "suq", "mbarrier", "fence",
                "createpolicy", "applypriority"}) &&
         !(S.is({"wmma"}) && S.has({"load"}));
}

void addOpcodeEffects(const ptx::Statement &S, bool IsOpaque, Effects &Found) {
  bool Orders = S.has({"acquire", "release", "acq_rel"});
  bool IsAtomic = Orders || S.has({"volatile", "relaxed", "mmio"});
  if (S.is({"fence", "membar"}) || S.has({"fence"}))
    Found.Fence = std::max(Found.Fence, scopeOf(S));
  else if (Orders)
    Found.Ordering = std::max(Found.Ordering, scopeOf(S));
  Found.Barrier = std::max(Found.Barrier, syncOf(S));

  Found.IsOpaque |= IsOpaque;
  Found.HasOpaqueGlobalAccess |=
      IsOpaque &&
      (S.has({"global"}) || (S.is({"ld", "st", "atom", "red"}) &&
                             !S.has({"shared", "shared::cluster"})));
  Found.HasOpaqueWrite |= IsOpaque && mayWriteData(S);
  Found.HasOpaquePoll |= IsOpaque && !S.has({"shared"}) &&
                         (S.is({"atom"}) || (S.is({"ld"}) && IsAtomic));

  Found.IsAtomic |= IsAtomic;
  if (S.is({"atom", "red", "ld", "st"}))
    Found.AtomicScope = scopeOf(S);
  Found.BypassesCache |= S.is({"ld", "st"}) && S.has({"cv", "cg", "wt"});
  Found.Exchanges |= S.is({"atom"}) && S.has({"exch"});
  Found.ComparesAndSwaps |= S.is({"atom"}) && S.has({"cas"});
  Found.UsesMbarrier |= usesMbarrier(S);
  Found.MayExit |= S.is({"exit", "ret"});
  Found.MayTrap |= S.is({"trap"});
  Found.MapsToCluster |= S.is({"mapa"}) || S.has({"multicast", "cta_group::2"});
  Found.MultipliesMatrices |= S.is({"mma", "wgmma"});
  Found.MovesMatrix |= S.is({"ldmatrix", "stmatrix"});
  Found.WaitsForEarlierGrid |= S.is({"griddepcontrol"}) && S.has({"wait"});
  Found.StartsLaterGrid |= S.is({"griddepcontrol"}) && !S.has({"wait"});
  Found.ReadsActiveMask |= S.is({"activemask"});
  Found.SetsRegisterCount |= S.is({"setmaxnreg"});
  Found.IsWarpGroupMma |= S.is({"wgmma"});
}

} // namespace cucheck
