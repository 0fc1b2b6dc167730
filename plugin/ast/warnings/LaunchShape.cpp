// A constant launch shape that no GPU accepts: launch-config.
//
//   kernel<<<1, dim3(64, 64)>>>();
//   kernel<<<100 / 256, 256>>>();

#include "ast/warnings/Handling.h"

using namespace clang;

namespace cucheck::warnings {

static constexpr uint64_t MaxBlockThreads = 1024;
static constexpr uint64_t MaxBlock[] = {1024, 1024, 64};
static constexpr uint64_t MaxGrid[] = {INT32_MAX, 65535, 65535};
static constexpr uint64_t MaxSharedWithoutOptIn = 48 * 1024;

namespace {

struct Shape {
  const CallExpr &Launch;
  const Expr &Grid, &Block, &SharedBytes;
  const Scope &In;

  /// Nothing, if the program provides for \p Amount being wrong.
  std::optional<Finding> fails(const Expr &At, uint64_t Amount,
                               const Twine &Why, const Twine &Hint) const {
    if (mayBeGuarded(Launch, Amount, In) || mayBeHandled(Launch, In))
      return std::nullopt;
    return Finding(Kind::LaunchConfig, Launch, At,
                   "this launch will fail: " + Why, Hint);
  }
};

} // namespace

static std::optional<Finding> checkAxes(const Shape &Launch, bool IsGrid) {
  const Expr &Size = IsGrid ? Launch.Grid : Launch.Block;
  for (auto [Axis, Limit] : llvm::enumerate(IsGrid ? MaxGrid : MaxBlock)) {
    std::optional<uint64_t> Length = Launch.In.Values.dimension(&Size, Axis);
    std::string Name = (IsGrid ? "the grid's " : "the block's ") +
                       std::string(1, "xyz"[Axis]) + " dimension is ";
    if (Length == 0U)
      return Launch.fails(Size, *Length, Name + "0",
                          "round a division up, as in (n + size - 1) / size, "
                          "and skip a launch that has no work");
    if (Length > Limit)
      return Launch.fails(Size, *Length,
                          Name + Twine(*Length) + ", and the limit is " +
                              Twine(Limit),
                          IsGrid ? "put the long dimension in x, or let each "
                                   "block do more of the work"
                                 : "use more blocks of fewer threads");
  }
  return std::nullopt;
}

static std::optional<Finding> checkThreads(const Shape &Launch) {
  uint64_t Threads = 1;
  for (unsigned Axis : {0, 1, 2})
    Threads = llvm::SaturatingMultiply(
        Threads, Launch.In.Values.dimension(&Launch.Block, Axis).value_or(1));
  if (Threads > MaxBlockThreads)
    return Launch.fails(
        Launch.Block, Threads,
        "a block has " + Twine(Threads) + " threads, and the limit is " +
            Twine(MaxBlockThreads),
        "use more blocks of fewer threads; the number of blocks comes first");
  return std::nullopt;
}

static std::optional<Finding> checkSharedBytes(const Shape &Launch) {
  auto MayOptIn = [](const ValueDecl &D) {
    return is_contained({"cudaFuncSetAttribute",
                         "cudaKernelSetAttributeForDevice",
                         "cuFuncSetAttribute", "cuKernelSetAttribute"},
                        identifierOf(&D)) ||
           isUnseenFunction(D);
  };
  std::optional<uint64_t> Bytes = Launch.In.Values.amount(&Launch.SharedBytes);
  if (Bytes <= MaxSharedWithoutOptIn || !Launch.In.Unit.hasMain() ||
      Launch.In.Unit.mentions(MayOptIn))
    return std::nullopt;
  return Launch.fails(Launch.SharedBytes, *Bytes,
                      "it asks for " + Twine(*Bytes) +
                          " bytes of shared memory, and the limit is " +
                          Twine(MaxSharedWithoutOptIn),
                      "raise the limit with cudaFuncSetAttribute and "
                      "cudaFuncAttributeMaxDynamicSharedMemorySize");
}

static void checkShape(const Shape &Launch) {
  for (const std::optional<Finding> &Found :
       {checkThreads(Launch), checkAxes(Launch, /*IsGrid=*/false),
        checkAxes(Launch, /*IsGrid=*/true), checkSharedBytes(Launch)})
    if (Found)
      return Launch.In.Out.report(*Found);
}

void checkLaunchShape(const CUDAKernelCallExpr &Launch, const Scope &In) {
  const CallExpr *Config = Launch.getConfig();
  if (Config && Config->getNumArgs() >= 3)
    checkShape({Launch, *Config->getArg(0), *Config->getArg(1),
                *Config->getArg(2), In});
}

void checkLaunchShape(const ApiCall &Call, const Scope &In) {
  if (Call.Grid)
    checkShape({*Call.Node, *Call.Grid, *Call.Block, *Call.SharedBytes, In});
}

} // namespace cucheck::warnings
