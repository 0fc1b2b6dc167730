// Reads ignore lists. LLVM's reader takes any line with a colon, and one that
// is mistyped would then match nothing in silence.

#ifndef CUCHECK_IGNORELIST_H
#define CUCHECK_IGNORELIST_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SpecialCaseList.h"

namespace cucheck {

/// Errors and \p Warnings begin with the file and the line.
llvm::Expected<std::unique_ptr<llvm::SpecialCaseList>>
readIgnoreLists(llvm::ArrayRef<std::string> Paths,
                std::vector<std::string> &Warnings);

} // namespace cucheck

#endif
