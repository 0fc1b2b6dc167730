// What the race check knows of a graph after it, or another, has been changed.

#include "ApiTest.h"

namespace cucheck::test {
namespace {

class GraphRaceTest : public ApiTest {
protected:
  /// A graph with two memsets that no edge orders.
  struct Branches {
    cudaGraph_t Graph = newHandle<cudaGraph_t>();
    cudaGraphNode_t First = newHandle<cudaGraphNode_t>();
    cudaGraphNode_t Second = newHandle<cudaGraphNode_t>();
  };

  void SetUp() override {
    ApiTest::SetUp();
    AnyRaceCheck = true;
    One = fillOf(allocate(Size));
    Other = fillOf(allocate(Size));
  }

  void TearDown() override {
    ApiTest::TearDown();
    AnyRaceCheck = false;
  }

  /// As in a file that is checked for races.
  static abi::Site makeSite(const char *File, uint32_t Line,
                            const char *Callee) {
    abi::Site Site = test::makeSite(File, Line, Callee);
    Site.Flags = abi::Site::ChecksRaces;
    return Site;
  }

  static cudaMemsetParams fillOf(char *Buffer) {
    return {Buffer, Size, 0, 1, Size, 1};
  }

  /// The first node fills One, and the second \p Fill.
  Branches build(const cudaMemsetParams &Fill) {
    Branches New;
    IDLE(cudaGraphCreate, &New.Graph, 0);
    IDLE(cudaGraphAddMemsetNode, &New.First, New.Graph, nullptr, 0, &One);
    // A race is reported once for each site, so each graph has its own.
    static uint32_t Line = 1000;
    abi::Call Add{
        &Sites.emplace_back(
            makeSite(__FILE__, ++Line, "cudaGraphAddMemsetNode")),
        reinterpret_cast<void *>(
            &Answer<cudaSuccess, decltype(&cudaGraphAddMemsetNode)>::give),
        CudartFunctions, 0, nullptr};
    __cucheck_cudaGraphAddMemsetNode(&New.Second, New.Graph, nullptr, 0, &Fill,
                                     &Add);
    return New;
  }

  static cudaGraphExec_t instantiate(cudaGraph_t From) {
    auto *Exec = newHandle<cudaGraphExec_t>();
    IDLE(cudaGraphInstantiate, &Exec, From, 0);
    return Exec;
  }

  static bool races(cudaGraphExec_t Exec) {
    IDLE(cudaGraphLaunch, Exec, nullptr);
    IDLE(cudaDeviceSynchronize);
    return reported({"branches of a graph", "[cucheck-async-race]"});
  }

  static constexpr size_t Size = 100;
  cudaMemsetParams One{}, Other{};
  /// Never destroyed: each holds the only pointer to its interned copy.
  static inline auto &Sites = *new std::deque<abi::Site>;
};

TEST_F(GraphRaceTest, EditingOneGraphLeavesTheOthersChecked) {
  Branches Edited = build(Other);
  cudaGraphExec_t EditedExec = instantiate(Edited.Graph);
  Branches Waiting = build(One);
  cudaGraphExec_t Ready = instantiate(build(One).Graph);

  IDLE(cudaGraphMemsetNodeSetParams, Edited.Second, &Other);
  IDLE(cudaGraphExecMemsetNodeSetParams, EditedExec, Edited.Second, &Other);
  IDLE(cudaGraphNodeSetEnabled, EditedExec, Edited.Second, 0);
  IDLE(cudaGraphDestroyNode, Edited.First);
  IDLE(cudaGraphAddChildGraphNode, &Edited.First, Edited.Graph, nullptr, 0,
       newHandle<cudaGraph_t>());

  EXPECT_TRUE(races(Ready));
  EXPECT_TRUE(races(instantiate(Waiting.Graph)));
}

TEST_F(GraphRaceTest, AnEditCanEndARace) {
  Branches Racy = build(One);
  cudaGraphExec_t Mended = instantiate(Racy.Graph);
  cudaGraphExec_t Unchanged = instantiate(Racy.Graph);
  IDLE(cudaGraphExecMemsetNodeSetParams, Mended, Racy.Second, &Other);
  EXPECT_FALSE(races(Mended));
  IDLE(cudaGraphMemsetNodeSetParams, Racy.Second, &Other);
  EXPECT_FALSE(races(instantiate(Racy.Graph)));
  EXPECT_TRUE(races(Unchanged));
}

TEST_F(GraphRaceTest, AnEditCanBeginARace) {
  Branches Sound = build(Other);
  cudaGraphExec_t Exec = instantiate(Sound.Graph);
  EXPECT_FALSE(races(Exec));
  IDLE(cudaGraphExecMemsetNodeSetParams, Exec, Sound.Second, &One);
  EXPECT_TRUE(races(Exec));
}

TEST_F(GraphRaceTest, ADisabledNodeRacesWithNothingEvenAfterAnUpdate) {
  Branches Racy = build(One);
  cudaGraphExec_t Exec = instantiate(Racy.Graph);
  IDLE(cudaGraphNodeSetEnabled, Exec, Racy.Second, 0);
  EXPECT_FALSE(races(Exec));
  IDLE(cudaGraphExecUpdate, Exec, Racy.Graph, nullptr);
  EXPECT_FALSE(races(Exec));
  IDLE(cudaGraphNodeSetEnabled, Exec, Racy.Second, 1);
  EXPECT_TRUE(races(Exec));
}

TEST_F(GraphRaceTest, AnUnknownNodeMayBeAnyClones) {
  Branches Racy = build(One);
  cudaGraphExec_t Earlier = instantiate(Racy.Graph);
  auto *Clone = newHandle<cudaGraph_t>();
  IDLE(cudaGraphClone, &Clone, Racy.Graph);
  IDLE(cudaGraphMemsetNodeSetParams, newHandle<cudaGraphNode_t>(), &Other);
  EXPECT_FALSE(races(instantiate(Clone)));
  EXPECT_TRUE(races(Earlier));
}

TEST_F(GraphRaceTest, ANewEdgeMayBeInAnyGraphThatIsNotYetExecutable) {
  Branches Racy = build(One);
  cudaGraphExec_t Earlier = instantiate(Racy.Graph);
  observe("cudaGraphAddDependencies");
  EXPECT_FALSE(races(instantiate(Racy.Graph)));
  EXPECT_TRUE(races(Earlier));
}

TEST_F(GraphRaceTest, AMemsetInTheCapturedDefaultStreamOfAThreadIsANode) {
  fake::CapturedStream = cudaStreamPerThread;
  fake::CapturedGraph = newHandle<cudaGraph_t>();
  IDLE(cudaStreamBeginCapture, cudaStreamPerThread,
       cudaStreamCaptureModeGlobal);

  abi::Site &Site =
      Sites.emplace_back(makeSite(__FILE__, __LINE__, "cudaMemset"));
  Site.Flags |= abi::Site::PerThreadStream;
  auto *AddNode = +[](void *, int, size_t) {
    fake::CapturedNode = newHandle<cudaGraphNode_t>();
    return cudaSuccess;
  };
  abi::Call Fill{&Site, reinterpret_cast<void *>(AddNode), CudartFunctions, 0,
                 nullptr};
  for (int Branch = 0; Branch < 2; ++Branch) {
    fake::CapturedNode = nullptr;
    __cucheck_cudaMemset(One.dst, 0, Size, &Fill);
  }
  fake::CapturedStream = nullptr;
  EXPECT_TRUE(races(instantiate(fake::CapturedGraph)));
}

TEST_F(GraphRaceTest, AFunctionWithNoRowMayHaveDoneAnything) {
  observe("cudaGetDevice");
  cudaGraphExec_t Exec = instantiate(build(One).Graph);
  observe("cudaGetSomethingNew");
  EXPECT_TRUE(reported({"what cudaGetSomethingNew does to streams"}));
  EXPECT_FALSE(races(Exec));
  EXPECT_TRUE(races(instantiate(build(One).Graph)));
}

} // namespace
} // namespace cucheck::test
