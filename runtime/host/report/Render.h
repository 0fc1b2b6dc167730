// Reports as text: in the format of a compiler's diagnostics, and for programs.

#ifndef CUCHECK_HOST_REPORT_RENDER_H
#define CUCHECK_HOST_REPORT_RENDER_H

#include "report/Report.h"

namespace cucheck {

enum class Style { Plain, Colored };

std::string render(const Report &R, Style Look = Style::Plain);
std::string render(const Note &N, Style Look = Style::Plain);
/// One line.
std::string render(const Summary &All, Style Look = Style::Plain);

/// \p Text with its control characters, other than tabs, spelled out, so that a
/// name can neither begin a line nor command a terminal.
std::string printable(std::string_view Text);

/// Raised only if a field is removed or changes its meaning.
constexpr int JsonVersion = 1;

/// Lines of JSON, and a whole log in SARIF 2.1.0. docs/ci.md describes both,
/// and later releases may only add to them.
std::string toJsonLine(const Report &R);
std::string toJsonLine(const Summary &All);
std::string toSarif(const Summary &All);

} // namespace cucheck

#endif
