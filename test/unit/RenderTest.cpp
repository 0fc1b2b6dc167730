#include "report/Render.h"
#include "core/memory/Describe.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <unistd.h>

using namespace cucheck;

namespace {

class RenderTest : public testing::Test {
protected:
  ~RenderTest() override { std::filesystem::remove(File); }

  /// What follows the headline of a report on the second line of \p Source.
  std::string excerptOf(const std::string &Source, unsigned Column) {
    std::ofstream(File) << Source;
    std::string Text = render(Report(Kind::Leak, {{File, 2, Column}}, "m"));
    return Text.substr(Text.find('\n') + 1);
  }

  std::string File = cat(testing::TempDir(), "cucheck-render-", getpid());
};

TEST_F(RenderTest, PartsComeInAFixedOrder) {
  Report R(Kind::OutOfBounds, {{"/no/a.cu", 3, 5}, {"/no/b.cu", 9, 0}}, "what");
  R.hint("fix").note(Location{"/no/c.cu", 1, 2}, "history").detail("numbers");
  R.note(Location(), "nowhere");
  EXPECT_EQ(render(R), "/no/a.cu:3:5: error: what [cucheck-out-of-bounds]\n"
                       "  numbers\n"
                       "/no/b.cu:9:1: note: called from here\n"
                       "/no/c.cu:1:2: note: history\n"
                       "  hint: fix\n");
}

TEST_F(RenderTest, AReportWithoutAPlaceKeepsTheFormat) {
  Report R(Kind::ApiError, Place(), "what");
  R.Level = Severity::Warning;
  EXPECT_EQ(render(R), "<unknown>:0:0: warning: what [cucheck-api-error]\n");
}

TEST_F(RenderTest, PathsBelowTheWorkingFolderAreRelative) {
  std::string Below = std::filesystem::current_path() / "no/a.cu";
  EXPECT_EQ(render(Note{{Below, 1, 1}, "n"}), "no/a.cu:1:1: note: n\n");
}

TEST_F(RenderTest, TheCaretFollowsTabsAndWideCharacters) {
  EXPECT_EQ(excerptOf("\n\t\xc3\xa9 = x;\r\n", 7), "    2 | \t\xc3\xa9 = x;\n"
                                                   "      | \t    ^\n");
}

TEST_F(RenderTest, WithoutAColumnTheCaretMarksTheStatement) {
  EXPECT_EQ(excerptOf("\n  f();", 0), "    2 |   f();\n"
                                      "      |   ^\n");
}

TEST_F(RenderTest, ASourceThatHasChangedDoesNoHarm) {
  EXPECT_EQ(excerptOf("one line\n", 1), "");
  EXPECT_EQ(excerptOf("\n" + std::string(1000, 'x'), 1), "");
  EXPECT_EQ(excerptOf("\nab", 50), "    2 | ab\n"
                                   "      |   ^\n");
}

TEST(WordingTest, ExtentsAreInElementsWhereTheyDivide) {
  EXPECT_EQ(extent(4, {"float", 4}), "1 float (4 bytes)");
  EXPECT_EQ(extent(6, {"float", 4}), "6 bytes");
  EXPECT_EQ(extent(1, {"char", 1}), "1 byte");
  EXPECT_EQ(extent(16, {"Node *", 8}),
            "2 elements of type 'Node *' (16 bytes)");
}

} // namespace
