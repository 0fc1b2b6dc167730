// Which source files are the user's, where they are, and what they say.

#ifndef CUCHECK_HOST_REPORT_SOURCES_H
#define CUCHECK_HOST_REPORT_SOURCES_H

#include "report/Place.h"

namespace cucheck {

/// Learns the library folders and the relative paths of \p Module.
void addSourcePaths(const abi::Module &Module);

bool isLibraryFile(const std::string &Path);

/// A line table's \p Path without dots, and absolute if it is the user's.
std::string completePath(const std::string &Path);

/// Without its line ending. Empty if it cannot be read.
std::string sourceLine(const Location &Where);

/// In bytes, from 1. A line table has no columns: the statement's start stands
/// in.
size_t columnOf(const Location &Where);

/// \p File, relative to the working folder if it lies below that.
std::string shownPath(const std::string &File);

/// Whether \p Byte continues a character of UTF-8.
inline bool isContinuation(char Byte) { return (Byte & 0xc0) == 0x80; }

} // namespace cucheck

#endif
