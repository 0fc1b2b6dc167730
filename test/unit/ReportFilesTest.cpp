#include "report/Outputs.h"
#include "report/Suppressions.h"
#include "report/Symbolizer.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fnmatch.h>
#include <fstream>
#include <random>
#include <unistd.h>

using namespace cucheck;
using namespace std::string_literals;

namespace {

std::string rulesOf(const std::string &Text) {
  Suppressions Parsed;
  if (std::string Problem = Parsed.parse(Text); !Problem.empty())
    return Problem;
  std::string Rules;
  for (const Suppression &Rule : Parsed.Rules)
    Rules += Rule.text() + "\n";
  return Rules;
}

std::string randomText(std::mt19937 &Random,
                       const std::vector<std::string> &Pieces) {
  std::string Text;
  for (size_t Length = Random() % 8; Length > 0; --Length)
    Text += Pieces[Random() % Pieces.size()];
  return Text;
}

TEST(SuppressionsTest, ReadsTheSameHoweverItIsSaved) {
  for (const char *Text :
       {"leak:a::b c\n*:d", "\xef\xbb\xbfleak:a::b c\r\n*:d\r\n",
        "leak:a::b c\r*:d\r",
        "# why\n\n \tleak : a::b c \t# why\n  # more\n\xc2\xa0*:d\xc2\xa0\n\n",
        "cucheck-leak:a::b c\n\xef\xbb\xbf*:d\n"})
    EXPECT_EQ(rulesOf(Text), "leak:a::b c\n*:d\n") << Text;
}

TEST(SuppressionsTest, SaysWhatIsWrongAndWhere) {
  const std::pair<std::string, const char *> Cases[] = {
      {"leak:a\r\n\r\n  main", "3:3: expected KIND:PATTERN, not 'main'"},
      {"race:a", "1:1: unknown kind 'race'"},
      {"leak: # why", "1:6: the pattern is missing"},
      {"leak: \"a\"", "1:7: write the pattern without quotes"},
      {"device-pointer-on-host:a", "1:1: device-pointer-on-host cannot be"},
      {"\xff\xfel\0e\0"s, "1:4: this is not text; if it is UTF-16"}};
  for (const auto &[Text, Expected] : Cases)
    EXPECT_EQ(rulesOf(Text).rfind(Expected, 0), 0U) << rulesOf(Text);
}

TEST(SuppressionsTest, RefusesWhatIsNoSmallFile) {
  EXPECT_EQ(Suppressions().load("/dev/zero"),
            "/dev/zero: the file is larger than the limit of 1 MiB");
  EXPECT_EQ(Suppressions().load("/"), "/: Is a directory");
  EXPECT_EQ(Suppressions().load("/no/file"),
            "/no/file: No such file or directory");
}

TEST(SuppressionsTest, MatchesTheCodeThatRanAndNotTheNotes) {
  Report R(Kind::Leak,
           {{"/no/a.cu", 12, 1, "void grow<int>(int)"}, {"/no/b.cu", 3, 1}},
           "m");
  R.note(Location{"/no/c.cu", 1, 1}, "allocated here");
  auto Matches = [&](const char *Rule) {
    Suppressions Parsed;
    EXPECT_EQ(Parsed.parse(Rule), "");
    return Parsed.find(R) != nullptr;
  };
  for (const char *Rule :
       {"leak:a.cu$", "leak:a.cu:12", "*:^/no/*.cu:3", "leak:^grow$", "*:*",
        "leak:a.cu:12:1", "leak:a.cu:12:1:", "leak:b.cu:3: note: here",
        "[cucheck-leak]: a.cu:12:1: warning: 4 bytes [cucheck-leak]"})
    EXPECT_TRUE(Matches(Rule)) << Rule;
  for (const char *Rule :
       {"leak:c.cu", "leak:a.cu:1", "leak:^row", "misaligned:*",
        "leak:a.cu:12:2", "leak:a.cu:1:1", "leak:a.cu:12:11"})
    EXPECT_FALSE(Matches(Rule)) << Rule;
  R.IsFatal = true;
  EXPECT_FALSE(Matches("*:*"));
}

TEST(SuppressionsTest, AnyTextIsRefusedWithAPositionOrSurvivesARoundTrip) {
  const std::vector<std::string> Pieces = {
      "leak:", "*:", ":",  "#",   " ",        "\t",
      "\n",    "\r", "a$", "\0"s, "\xc2\xa0", "\xef\xbb\xbf"};
  std::mt19937 Random(1);
  for (int I = 0; I < 10000; ++I) {
    std::string Text = randomText(Random, Pieces);
    std::string Rules = rulesOf(Text);
    if (Suppressions().parse(Text).empty())
      ASSERT_EQ(rulesOf(Rules), Rules) << Text;
    else
      ASSERT_EQ(fnmatch("[1-8]:[1-9]*: *", Rules.c_str(), 0), 0) << Rules;
  }
}

TEST(SuppressionsTest, PatternsAgreeWithTheShell) {
  std::mt19937 Random(2);
  for (int I = 0; I < 20000; ++I) {
    std::string Body = randomText(Random, {"a", "b", "*"});
    std::string Text = randomText(Random, {"a", "b"});
    std::string Glob = cat(I & 1 ? "" : "*", Body, I & 2 ? "" : "*");
    std::string Pattern = cat(I & 1 ? "^" : "", Body, I & 2 ? "$" : "");
    ASSERT_EQ(matchesPattern(Pattern, Text),
              fnmatch(Glob.c_str(), Text.c_str(), 0) == 0)
        << Pattern << " on " << Text;
  }
}

TEST(LogFileTest, LeavesTheFileOfAnotherProcessWithTheSameIdAlone) {
  std::string Stem = testing::TempDir() + "cucheck-log";
  std::string Taken = cat(Stem, ".", getpid(), ".x");
  std::string Own = cat(Stem, ".", getpid(), "-2.x");
  std::ofstream(Taken) << "theirs";
  LogFile File("log_path", Stem, ".x");
  EXPECT_TRUE(File.append("old") && File.replace("a") && File.append("b"));
  for (const auto &[Name, Expected] :
       {std::pair(Taken, "theirs"), std::pair(Own, "ab")}) {
    std::string Text;
    std::ifstream(Name) >> Text;
    EXPECT_EQ(Text, Expected);
    std::filesystem::remove(Name);
  }
}

TEST(ShortNameTest, LeavesOutTheInnermostArgumentsFirst) {
  std::string Long(100, 'x');
  EXPECT_EQ(shortName("f<a<b<c>>>(int)"), "f<a<b<c>>>(int)");
  EXPECT_EQ(shortName("f<a<" + Long + ">, 2>(int)"), "f<a<...>, 2>(int)");
  EXPECT_EQ(shortName("f<" + Long + ">(int)"), "f<...>(int)");
  EXPECT_EQ(shortName("f(" + Long + ")"), "f(...)");
}

} // namespace
