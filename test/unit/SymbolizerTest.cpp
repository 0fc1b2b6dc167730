// These tests read their own line table, so they need debug information.

#include "report/Symbolizer.h"

#include <gtest/gtest.h>

#include <csetjmp>
#include <csignal>
#include <future>
#include <sys/mman.h>

using namespace cucheck;

namespace {

CallStack Captured;
sigjmp_buf AfterFault;

void expectFrame(const Location &Frame, const char *Function, unsigned Line) {
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "SymbolizerTest.cpp", Frame.File);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, Function, Frame.Function);
  EXPECT_EQ(Frame.Line, Line);
}

constexpr unsigned InlinedLine = __LINE__ + 2;
[[gnu::always_inline]] inline void captureInlined() {
  Captured = captureStack();
}

constexpr unsigned OuterLine = __LINE__ + 1;
[[gnu::noinline]] void captureOuter() { captureInlined(); }

constexpr unsigned LoadLine = __LINE__ + 1;
[[gnu::noinline]] int load(const volatile int *Pointer) { return *Pointer; }

[[gnu::noinline]] void captureBelow(unsigned Depth) {
  if (Depth == 0)
    captureOuter();
  else
    captureBelow(Depth - 1);
  // Keeps the calls above from becoming jumps.
  asm volatile("");
}

TEST(Symbolizer, NamesInlinedCallsInnermostFirst) {
  captureOuter();
  std::vector<Location> Frames = symbolize(Captured);
  ASSERT_GT(Frames.size(), Captured.Depth);
  expectFrame(Frames[0], "captureInlined", InlinedLine);
  expectFrame(Frames[1], "captureOuter()", OuterLine);
}

TEST(Symbolizer, KeepsTheInnermostFramesOfADeepStack) {
  captureBelow(100);
  ASSERT_EQ(Captured.Depth, Captured.Addresses.size());
  expectFrame(symbolize(Captured).front(), "captureInlined", InlinedLine);
}

TEST(Symbolizer, StartsAtTheInterruptedInstruction) {
  void *Page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(Page, MAP_FAILED);
  struct sigaction Handler{};
  struct sigaction Previous{};
  Handler.sa_handler = [](int) {
    Captured = captureStack();
    siglongjmp(AfterFault, 1);
  };
  ASSERT_EQ(sigaction(SIGSEGV, &Handler, &Previous), 0);
  if (sigsetjmp(AfterFault, 1) == 0) {
    int Value = load(static_cast<int *>(Page));
    ADD_FAILURE() << "read " << Value << " without a fault";
  }
  sigaction(SIGSEGV, &Previous, nullptr);
  munmap(Page, 1);

  ASSERT_GT(Captured.Depth, 1U);
  expectFrame(symbolize(Captured).front(), "load", LoadLine);
}

TEST(Symbolizer, GivesAnUnknownAddressOneEmptyFrame) {
  std::vector<Location> Frames = symbolize({{16}, 1});
  ASSERT_EQ(Frames.size(), 1U);
  EXPECT_EQ(Frames[0].File + Frames[0].Function, "");
  EXPECT_TRUE(symbolize({}).empty());
}

TEST(Symbolizer, ServesSeveralThreads) {
  captureOuter();
  std::array<std::future<std::vector<Location>>, 4> Results;
  for (auto &Result : Results)
    Result = std::async(std::launch::async, symbolize, Captured);
  for (auto &Result : Results)
    expectFrame(Result.get().at(1), "captureOuter", OuterLine);
}

TEST(Symbolizer, DemanglesOnlyMangledNames) {
  EXPECT_EQ(demangle("_Z5scalePfi"), "scale(float*, int)");
  for (const char *Name : {"", "f", "main", "_Z", "_Z99x"})
    EXPECT_EQ(demangle(Name), Name);
}

} // namespace
