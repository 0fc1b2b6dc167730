// Reads ignore lists. LLVM's reader takes any line with a colon, and one that
// is mistyped would then match nothing in silence.

#include "Options.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace llvm;

namespace cucheck {

static StringRef trimBlanks(StringRef Text) {
  // A no-break space comes with pasted text, and a byte order mark with each
  // of the files that were joined.
  for (size_t Before = 0; Before != Text.size();) {
    Before = Text.size();
    for (StringRef Blank : {"\xc2\xa0", "\xef\xbb\xbf"}) {
      Text.consume_front(Blank);
      Text.consume_back(Blank);
    }
    Text = Text.trim();
  }
  return Text;
}

namespace {

/// Rewrites a list, line for line, in the one spelling that LLVM understands.
class ListReader {
public:
  ListReader(StringRef Path, std::vector<std::string> &Warnings)
      : Path(Path), Warnings(Warnings) {}

  Expected<std::string> read(StringRef Text) {
    std::string Result;
    while (!Text.empty()) {
      ++Number;
      StringRef Line = Text.substr(0, Text.find_first_of("\r\n"));
      Text = Text.drop_front(Line.size());
      if (!Text.consume_front("\r\n"))
        Text = Text.substr(1);
      Expected<std::string> Plain = readLine(trimBlanks(Line));
      if (!Plain)
        return Plain;
      Result += *Plain + "\n";
    }
    if (!HasEntries && FirstSkipped)
      Warnings.push_back(at(FirstSkipped, "nothing is ignored, because this "
                                          "section is not [cucheck]"));
    return Result;
  }

private:
  std::string at(unsigned Line, const Twine &Message) const {
    return (Path + ":" + Twine(Line) + ": " + Message).str();
  }
  Error refuse(const Twine &Message) const {
    return createStringError(at(Number, Message));
  }

  Expected<std::string> readLine(StringRef Line) {
    if (Line.contains('\0'))
      return refuse("this is not text; save the file as UTF-8");
    if (Number == 1)
      UsesGlobs = Line != "#!special-case-list-v1";
    if (Line.empty() || Line.starts_with("#"))
      return Line.str();
    Line = trimBlanks(Line.split(" #").first.split("\t#").first);
    return Line.starts_with("[") ? readSection(Line) : readEntry(Line);
  }

  Expected<std::string> readSection(StringRef Line) {
    if (!Line.consume_back("]"))
      return refuse("expected a section, such as [cucheck], not '" + Line +
                    "'");
    std::string Name = trimBlanks(Line.drop_front()).lower();
    std::string Section = "[" + Name + "]";
    std::string Problem;
    std::string Probe =
        (UsesGlobs ? "" : "#!special-case-list-v1\n") + Section + "\nfun:*\n";
    auto Parsed = SpecialCaseList::create(
        MemoryBuffer::getMemBuffer(Probe).get(), Problem);
    if (!Parsed)
      return refuse("'" + Name + "' is not a pattern for a section");
    Applies = Parsed->inSection("cucheck", "fun", "f");
    if (!Applies && !FirstSkipped)
      FirstSkipped = Number;
    return Section;
  }

  Expected<std::string> readEntry(StringRef Line) {
    auto [Written, Rest] = Line.split(':');
    std::string Kind = trimBlanks(Written).lower();
    StringRef Pattern = trimBlanks(Rest);
    if (!Line.contains(':') || Rest.starts_with(":"))
      return refuse("expected fun:NAME or src:PATH, not '" + Line + "'");
    if (!Applies)
      return "";
    if (is_contained({"global", "type", "mainfile"}, Kind) ||
        (!Pattern.contains("operator") && Pattern.contains('='))) {
      Warnings.push_back(at(Number, "'" + Line +
                                        "' ignores nothing; if it is for "
                                        "another tool, put it in its section"));
      return "";
    }
    if (Kind != "fun" && Kind != "src")
      return refuse("unknown prefix '" + Written + ":'; write fun: or src:");
    if (Pattern.empty())
      return refuse("the pattern is missing; * matches everything");
    if (Pattern.starts_with("\"") || Pattern.starts_with("'"))
      return refuse("write the pattern without quotes");
    if (Kind == "src" && Regex(":[0-9]+:?$").match(Pattern))
      return refuse("src: takes a whole file; drop the line number, or name "
                    "the function with fun:");
    // To LLVM, an equals sign begins a category.
    std::string Glob =
        join(to_vector(split(Pattern, '=')), UsesGlobs ? "?" : ".");
    if (UsesGlobs)
      if (Error Problem = GlobPattern::create(Glob, 1024).takeError())
        return refuse(toString(std::move(Problem)));
    HasEntries = true;
    return Kind + ":" + Glob;
  }

  StringRef Path;
  std::vector<std::string> &Warnings;
  unsigned Number = 0;
  bool UsesGlobs = true;
  /// Whether the current section is for cucheck.
  bool Applies = true;
  bool HasEntries = false;
  /// The line of the first section that is not.
  unsigned FirstSkipped = 0;
};

} // namespace

Error Options::readIgnoreLists(ArrayRef<std::string> Paths) {
  vfs::InMemoryFileSystem Rewritten;
  for (const std::string &Path : Paths) {
    auto File = MemoryBuffer::getFile(Path);
    if (!File)
      return createStringError(Path + ": " + File.getError().message());
    StringRef Bytes = (*File)->getBuffer();
    std::string Text;
    if (ArrayRef Raw(Bytes.data(), Bytes.size());
        !hasUTF16ByteOrderMark(Raw) || !convertUTF16ToUTF8String(Raw, Text))
      Text = Bytes;
    if (Error Problem = ListReader(Path, Warnings).read(Text).moveInto(Text))
      return Problem;
    Rewritten.addFile(Path, 0, MemoryBuffer::getMemBufferCopy(Text));
  }
  std::string Problem;
  IgnoreList = SpecialCaseList::create(Paths, Rewritten, Problem);
  return IgnoreList ? Error::success() : createStringError(Problem);
}

} // namespace cucheck
