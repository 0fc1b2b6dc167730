#include "support/Options.h"

#include <gtest/gtest.h>

#include <random>

using namespace cucheck;

namespace {

TEST(OptionsTest, TakesAnySeparatorAndTheLastValue) {
  Options Parsed;
  EXPECT_EQ(Parsed.parse(" exitcode=1:halt_on_error=no,,exitcode=255\n"
                         "report_handled_errors=true\tdetect_leaks=0:"),
            "");
  EXPECT_EQ(Parsed.ExitCode, 255U);
  EXPECT_FALSE(Parsed.HaltOnError);
  EXPECT_TRUE(Parsed.ReportHandledErrors);
  EXPECT_FALSE(Parsed.DetectLeaks);
  EXPECT_TRUE(Parsed.HandleSegv);
}

TEST(OptionsTest, QuotesProtectSeparators) {
  Options Parsed;
  EXPECT_EQ(Parsed.parse("log_path='a b:\"c':exitcode=\"3\""), "");
  EXPECT_EQ(Parsed.LogPath, "a b:\"c");
  EXPECT_EQ(Parsed.ExitCode, 3U);
}

TEST(OptionsTest, SaysWhatIsWrongAndWhere) {
  const std::pair<const char *, const char *> Cases[] = {
      {"help=0:halt=1", "at character 8: unknown option 'halt'"},
      {"help", "expected NAME=VALUE, not 'help'"},
      {"help:exitcode=1", "expected NAME=VALUE, not 'help'"},
      {"=1", "unknown option ''"},
      {"help=", "help must be 0 or 1, not ''"},
      {"help=2", "help must be 0 or 1, not '2'"},
      {"exitcode=-1", "must be a whole number"},
      {"exitcode=1x", "must be a whole number"},
      {"quarantine_size_mb=4294967296", "below 2^32"},
      {"help=0:exitcode=256", "at character 8: exitcode must be at most 255"},
      {"color=red", "color must be auto, always or never, not 'red'"},
      {"log_path='a", "not closed"}};
  for (const auto &[Text, Expected] : Cases) {
    std::string Problem = Options().parse(Text);
    EXPECT_NE(Problem.find(Expected), std::string::npos)
        << Text << " gives: " << Problem;
  }
}

TEST(OptionsTest, TheHelpListsEachOptionInAFormThatParses) {
  std::string Help = Options().describe();
#define CUCHECK_OPTION(Type, Member, Name, Default, Description)               \
  {                                                                            \
    size_t At = Help.find("  " Name "=");                                      \
    ASSERT_NE(At, std::string::npos);                                          \
    Options Parsed;                                                            \
    EXPECT_EQ(Parsed.parse(Help.substr(At, Help.find('\n', At) - At)), "");    \
    EXPECT_EQ(Parsed.Member, Options().Member);                                \
  }
#include "support/Options.def"
}

TEST(OptionsTest, AnyTextIsEitherRefusedOrGivesAnExitStatus) {
  const char *Pieces[] = {"exitcode", "log_path", "help", "=",  "=", ":",
                          "'",        "\"",       "1",    "99", " "};
  std::mt19937 Random(1);
  for (int I = 0; I < 20000; ++I) {
    std::string Text;
    for (size_t Length = Random() % 9; Length > 0; --Length)
      Text += Pieces[Random() % std::size(Pieces)];
    Options Parsed;
    ASSERT_TRUE(!Parsed.parse(Text).empty() || Parsed.ExitCode <= 255) << Text;
  }
}

} // namespace
