// A constant launch shape that no GPU accepts: launch-config.
//
//   kernel<<<1, dim3(64, 64)>>>();
//   kernel<<<100 / 256, 256>>>();

#include "ast/warnings/Checks.h"

using namespace clang;

namespace cucheck::warnings {

static constexpr uint64_t MaxBlockThreads = 1024;
static constexpr uint64_t MaxBlock[] = {1024, 1024, 64};
static constexpr uint64_t MaxGrid[] = {INT32_MAX, 65535, 65535};
static constexpr uint64_t MaxSharedWithoutOptIn = 48 * 1024;

namespace {

/// Each check returns whether it has warned.
struct Shape {
  const ApiCall &Launch;
  const Scope &In;

  /// Warns, unless the program provides for \p Amount being wrong.
  bool fails(const Expr *At, uint64_t Amount, const Twine &Why,
             const Twine &Hint) const {
    if (mayBeGuarded(*Launch.Node, Amount, In) ||
        mayBeHandled(*Launch.Node, In))
      return false;
    In.Out.report(Finding(Kind::LaunchConfig, *Launch.Node, *At,
                          "this launch will fail: " + Why, Hint));
    return true;
  }

  bool checkAxes(bool IsGrid) const {
    const Expr *Size = IsGrid ? Launch.Grid : Launch.Block;
    for (auto [Axis, Limit] : llvm::enumerate(IsGrid ? MaxGrid : MaxBlock)) {
      std::optional<uint64_t> Length = In.Values.dimension(Size, Axis);
      std::string Name = (IsGrid ? "the grid's " : "the block's ") +
                         std::string(1, "xyz"[Axis]) + " dimension is ";
      if (Length == 0U)
        return fails(Size, *Length, Name + "0",
                     "round a division up, as in (n + size - 1) / size, "
                     "and skip a launch that has no work");
      if (Length > Limit)
        return fails(Size, *Length,
                     Name + Twine(*Length) + ", and the limit is " +
                         Twine(Limit),
                     IsGrid ? "put the long dimension in x, or let each "
                              "block do more of the work"
                            : "use more blocks of fewer threads");
    }
    return false;
  }

  bool checkThreads() const {
    uint64_t Threads = 1;
    for (unsigned Axis : {0, 1, 2})
      Threads = llvm::SaturatingMultiply(
          Threads, In.Values.dimension(Launch.Block, Axis).value_or(1));
    return Threads > MaxBlockThreads &&
           fails(Launch.Block, Threads,
                 "a block has " + Twine(Threads) +
                     " threads, and the limit is " + Twine(MaxBlockThreads),
                 "use more blocks of fewer threads; the number of blocks comes "
                 "first");
  }

  static bool mayOptIn(const ValueDecl &D) {
    return isOrCalls(D,
                     {"cudaFuncSetAttribute", "cudaKernelSetAttributeForDevice",
                      "cuFuncSetAttribute", "cuKernelSetAttribute"}) ||
           isUnseenFunction(D);
  }

  bool checkSharedBytes() const {
    std::optional<uint64_t> Bytes = In.Values.amount(Launch.SharedBytes);
    return Bytes > MaxSharedWithoutOptIn && In.Unit.hasMain() &&
           !In.Unit.mentions(mayOptIn) &&
           fails(Launch.SharedBytes, *Bytes,
                 "it asks for " + Twine(*Bytes) +
                     " bytes of shared memory, and the limit is " +
                     Twine(MaxSharedWithoutOptIn),
                 "raise the limit with cudaFuncSetAttribute and "
                 "cudaFuncAttributeMaxDynamicSharedMemorySize");
  }
};

} // namespace

void checkLaunchShape(const ApiCall &Call, const Scope &In) {
  Shape Launch{Call, In};
  if (Call.Grid && !Launch.checkThreads() &&
      !Launch.checkAxes(/*IsGrid=*/false) && !Launch.checkAxes(/*IsGrid=*/true))
    Launch.checkSharedBytes();
}

} // namespace cucheck::warnings
