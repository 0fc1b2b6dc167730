// Feeds the parsers text that is stitched at random from their own words. The
// sanitized builds of these tests watch the memory accesses.

#include "report/Suppressions.h"
#include "support/Options.h"

#include <fnmatch.h>
#include <gtest/gtest.h>
#include <random>
#include <sstream>

using namespace cucheck;
using namespace std::string_view_literals;

namespace {

constexpr int Rounds = 20000;

std::string stitch(std::mt19937 &Random,
                   std::initializer_list<std::string_view> Words,
                   bool WithNoise = true) {
  std::string Text;
  for (unsigned Count = Random() % 9; Count; --Count)
    if (WithNoise && Random() % 12 == 0)
      Text += static_cast<char>(Random());
    else
      Text += Words.begin()[Random() % Words.size()];
  return Text;
}

TEST(ParserFuzzTest, OptionsAreAcceptedAlikeAmongSeparators) {
  std::mt19937 Random(1);
  int Accepted = 0;
  for (int I = 0; I < Rounds; ++I) {
    std::string Text = stitch(
        Random, {"halt_on_error=", "exitcode=", "log_path=", "color=", "=", ":",
                 ",", " ", "'", "\"", "0", "1", "-", "99999999999999999999"});
    bool IsValid = Options().parse(Text).empty();
    ASSERT_EQ(Options().parse(": " + Text + " :").empty(), IsValid) << Text;
    Accepted += IsValid && Text.find('=') != Text.npos;
  }
  EXPECT_GT(Accepted, 100);
}

TEST(ParserFuzzTest, SuppressionsReadBackOrNameAPosition) {
  std::mt19937 Random(2);
  int Rules = 0;
  for (int I = 0; I < Rounds; ++I) {
    std::string Text =
        stitch(Random,
               {"leak:", "*:", "misaligned", ":", "*", "^", "$", "#", " ", "\t",
                "\r", "\n", "\xef\xbb\xbf", "\xc3\xa9", "\xc3", "\0"sv, "f"});
    Suppressions Read;
    if (std::string Problem = Read.parse(Text); !Problem.empty()) {
      std::istringstream Words(Problem);
      unsigned Line = 0;
      unsigned Column = 0;
      char Colon = 0;
      ASSERT_TRUE(Words >> Line >> Colon >> Column && Line && Column)
          << Problem;
      continue;
    }
    for (const Suppression &Rule : Read.Rules) {
      Suppressions Again;
      ASSERT_EQ(Again.parse(Rule.text()), "") << Text;
      ASSERT_EQ(Again.Rules.size(), 1U) << Text;
      ASSERT_EQ(Again.Rules.front().text(), Rule.text());
      ++Rules;
    }
  }
  EXPECT_GT(Rules, 100);
}

TEST(ParserFuzzTest, PatternsMatchAsTheShellsDo) {
  std::mt19937 Random(3);
  for (int I = 0; I < Rounds; ++I) {
    std::string Body = "a" + stitch(Random, {"a", "b", "*"}, false);
    std::string Text = stitch(Random, {"a", "b", "ab"}, false);
    bool AtStart = Random() % 2;
    bool AtEnd = Random() % 2;
    std::string Pattern = cat(AtStart ? "^" : "", Body, AtEnd ? "$" : "");
    std::string Glob = cat(AtStart ? "" : "*", Body, AtEnd ? "" : "*");
    ASSERT_EQ(matchesPattern(Pattern, Text),
              fnmatch(Glob.c_str(), Text.c_str(), 0) == 0)
        << Pattern << " in " << Text;
  }
}

} // namespace
