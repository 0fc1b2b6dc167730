// Enters a framework's buffers in the allocation table, for the kernels that
// load their pointers from memory.
//
// That is done only when such a kernel is launched. An earlier one that is
// still queued may know the bytes of a new buffer as an older buffer's, so the
// launch waits for those.

#ifndef CUCHECK_HOST_CORE_FRAMEWORK_BUFFERTABLE_H
#define CUCHECK_HOST_CORE_FRAMEWORK_BUFFERTABLE_H

#include "core/Driver.h"

#include <map>
#include <unordered_set>

namespace cucheck {

struct Buffer;
struct Launch;

/// Needs the state lock.
class BufferTable {
public:
  void add(Buffer &New);
  void remove(Buffer &Old);

  /// Before and after a launch whose kernel may look pointers up.
  void prepare(const Launch &L);
  void follow(CUstream Stream);

private:
  bool awaitReaders();

  /// Whether there has been such a launch.
  bool IsInUse = false;
  /// Whether a buffer has ended since all such launches were last finished.
  bool HasRemovals = false;
  /// Whether such a kernel is in a graph, and so may run at any time.
  bool HasCapturedReaders = false;
  /// Whether an unfinished one may be waiting for later work.
  bool ReadersMayWait = false;
  std::unordered_set<Buffer *> Missing;
  /// By context and stream, an event behind the latest such launch.
  std::map<std::pair<uint64_t, CUstream>, CUevent> Readers;
};

} // namespace cucheck

#endif
