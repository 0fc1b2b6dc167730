// One end of a copy, and the memory that it turns out to be in.

#ifndef CUCHECK_HOST_CORE_COPY_COPYSIDE_H
#define CUCHECK_HOST_CORE_COPY_COPYSIDE_H

#include "core/ApiCall.h"
#include "core/copy/CopyRequest.h"
#include "core/memory/Allocation.h"
#include "core/memory/Region.h"

namespace cucheck {

/// What a copy would find at \p Address, or null. Needs the state lock.
AllocationRef findCopyObject(uintptr_t Address);

/// The variable \p Symbol, at its address on the device or else at that of the
/// host's placeholder. Null if it is none, which the program's call will say.
AllocationRef findSymbol(const ApiCall &C, const void *Symbol, bool OnDevice);

struct CopySide {
  CopyEnd::Form Form;
  bool IsWritten;
  abi::Argument Source;
  /// For a symbol, relative to the host's placeholder for it.
  Region Bytes;
  size_t Span = 0;
  /// Null if nothing is known.
  AllocationRef Object;

  /// \p Graph is the one that the copy goes into, if any. Call it without the
  /// state lock.
  CopySide(const ApiCall &C, const CopyEnd &End, const CopyShape &Shape,
           bool IsWritten, cudaGraph_t Graph);

  size_t offset() const { return Bytes.Address - Object->Base; }
  bool isOnDevice() const {
    return Object ? Object->isDeviceOnly() : Form == CopyEnd::Form::Array;
  }
  /// The argument's name, or "" where that of Object, which is not null, is
  /// better.
  const char *sourceName() const;
  /// In quotes, if it has a name.
  std::string name() const;
  ElementType element() const;
};

/// A request with both ends looked up.
struct Transfer {
  CopyRequest Request;
  CopySide To;
  CopySide From;
  /// A check has found it wrong, and the report was suppressed.
  bool IsMisuse = false;

  Transfer(const ApiCall &C, const CopyRequest &Request, cudaGraph_t Graph)
      : Request(Request),
        To(C, Request.To, Request.Shape, /*IsWritten=*/true, Graph),
        From(C, Request.From, Request.Shape, /*IsWritten=*/false, Graph) {}
};

} // namespace cucheck

#endif
