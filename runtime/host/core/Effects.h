// What a CUDA call may do to streams and graphs that no operation describes.

#ifndef CUCHECK_HOST_CORE_EFFECTS_H
#define CUCHECK_HOST_CORE_EFFECTS_H

#include <string_view>

namespace cucheck {

enum class Effect {
  None,
  /// It may put work into the legacy stream, which orders the blocking streams.
  UsesLegacyStream,
  /// It may wait for any work that is under way, and read or write any buffer.
  Synchronizes,
  /// It may also make a stream wait for something that has yet to happen.
  Blocks,
  /// It changes the edges or attributes of some graph that is not executable.
  EditsGraph,
  /// It may add nodes of any type to such a graph.
  ExtendsGraph,
  /// The function has no row, and so may do all of these.
  Unknown,
};

/// Looks a function that has no wrapper up in Effects.def.
Effect effectOf(std::string_view Function);

} // namespace cucheck

#endif
