#include "ApiTest.h"

#include "core/graph/Graphs.h"

namespace cucheck::test {
namespace {

/// A graph with one node, which copies Old to Target.
class GraphTest : public ApiTest {
protected:
  void SetUp() override {
    ApiTest::SetUp();
    Target = allocate(Size);
    Old = allocate(Size);
    New = allocate(Size);
    addCopy(Graph, Node, Old);
  }

  void addCopy(cudaGraph_t Into, cudaGraphNode_t Handle, const void *From) {
    IDLE(cudaGraphAddMemcpyNode1D, &Handle, Into, nullptr, 0, Target, From,
         Size, cudaMemcpyDefault);
  }

  static cudaGraphExec_t instantiate(cudaGraph_t From) {
    auto *Exec = newHandle<cudaGraphExec_t>();
    IDLE(cudaGraphInstantiate, &Exec, From, 0);
    return Exec;
  }

  cudaStream_t beginCapture() {
    fake::CapturedGraph = Graph;
    fake::CapturedNode = newHandle<cudaGraphNode_t>();
    fake::CapturedStream = newHandle<cudaStream_t>();
    IDLE(cudaStreamBeginCapture, fake::CapturedStream,
         cudaStreamCaptureModeGlobal);
    return fake::CapturedStream;
  }

  static constexpr size_t Size = 100;
  cudaGraph_t Graph = newHandle<cudaGraph_t>();
  cudaGraphNode_t Node = newHandle<cudaGraphNode_t>();
  char *Target = nullptr;
  char *Old = nullptr;
  char *New = nullptr;
};

#define LAUNCHES(Exec) (IDLE(cudaGraphLaunch, Exec, nullptr) == cudaSuccess)

TEST_F(GraphTest, NodesAreCheckedWhenTheyAreMade) {
  cudaMemsetParams Fill{Target, 0, 0x12345678, 4, Size / 4, 1};
  EXPECT_EQ(IDLE(cudaGraphAddMemsetNode, &Node, Graph, nullptr, 0, &Fill),
            cudaSuccess);
  ++Fill.width;
  IDLE(cudaGraphMemsetNodeSetParams, Node, &Fill);
  EXPECT_TRUE(reported({"4 bytes past the end"}));

  cudaGraphNodeParams Any{};
  Any.type = cudaGraphNodeTypeMemset;
  Any.memset = {Target, 60, 0, 1, 50, 2};
  IDLE(cudaGraphNodeSetParams, Node, &Any);
  EXPECT_TRUE(reported({"10 bytes past the end"}));
}

TEST_F(GraphTest, AnExecutableGraphOutlivesItsGraphButNotItsBuffers) {
  cudaGraphExec_t Exec = instantiate(Graph);
  IDLE(cudaGraphDestroy, Graph);
  EXPECT_TRUE(LAUNCHES(Exec));
  CALL(cudaFree, Old);
  EXPECT_FALSE(LAUNCHES(Exec));
  EXPECT_TRUE(reported({"the graph reads", "this cudaGraphAddMemcpyNode1D"}));
}

TEST_F(GraphTest, ChangingAGraphLeavesItsExecutablesAlone) {
  cudaGraphExec_t Before = instantiate(Graph);
  IDLE(cudaGraphMemcpyNodeSetParams1D, Node, Target, New, Size,
       cudaMemcpyDefault);
  CALL(cudaFree, Old);
  EXPECT_TRUE(LAUNCHES(instantiate(Graph)));
  EXPECT_FALSE(LAUNCHES(Before));
  EXPECT_TRUE(reported({"use-after-free"}));
  IDLE(cudaGraphExecMemcpyNodeSetParams1D, Before, Node, Target, New, Size,
       cudaMemcpyDefault);
  EXPECT_TRUE(LAUNCHES(Before));
}

TEST_F(GraphTest, AnUpdateReplacesAllNodes) {
  cudaGraphExec_t Exec = instantiate(Graph);
  auto *Other = newHandle<cudaGraph_t>();
  addCopy(Other, newHandle<cudaGraphNode_t>(), New);
  IDLE(cudaGraphExecUpdate, Exec, Other, nullptr);
  CALL(cudaFree, Old);
  EXPECT_TRUE(LAUNCHES(Exec));
  CALL(cudaFree, New);
  EXPECT_FALSE(LAUNCHES(Exec));
  EXPECT_TRUE(reported({"use-after-free"}));
  IDLE(cudaGraphExecMemcpyNodeSetParams1D, Exec, Node, Target, allocate(Size),
       Size, cudaMemcpyDefault);
  EXPECT_TRUE(LAUNCHES(Exec));
}

TEST_F(GraphTest, DisabledAndDestroyedNodesTouchNothing) {
  cudaGraphExec_t Exec = instantiate(Graph);
  CALL(cudaFree, Old);
  IDLE(cudaGraphNodeSetEnabled, Exec, Node, 0);
  EXPECT_TRUE(LAUNCHES(Exec));
  IDLE(cudaGraphNodeSetEnabled, Exec, Node, 1);
  EXPECT_FALSE(LAUNCHES(Exec));
  EXPECT_TRUE(reported({"use-after-free"}));
  IDLE(cudaGraphDestroyNode, Node);
  EXPECT_TRUE(LAUNCHES(instantiate(Graph)));
}

TEST_F(GraphTest, ClonesAndChildrenInheritUntilAnUnknownNodeChanges) {
  auto *Clone = newHandle<cudaGraph_t>();
  auto *Parent = newHandle<cudaGraph_t>();
  auto *Child = newHandle<cudaGraphNode_t>();
  IDLE(cudaGraphClone, &Clone, Graph);
  IDLE(cudaGraphAddChildGraphNode, &Child, Parent, nullptr, 0, Clone);
  CALL(cudaFree, Old);
  EXPECT_FALSE(LAUNCHES(instantiate(Parent)));
  EXPECT_TRUE(reported({"use-after-free"}));
  IDLE(cudaGraphMemcpyNodeSetParams1D, newHandle<cudaGraphNode_t>(), Target,
       New, Size, cudaMemcpyDefault);
  EXPECT_TRUE(LAUNCHES(instantiate(Clone)));
  EXPECT_TRUE(LAUNCHES(instantiate(Parent)));
}

TEST_F(GraphTest, TheDriversGraphCallsMayChangeAnything) {
  cudaGraphExec_t Exec = instantiate(Graph);
  forgetGraphs();
  CALL(cudaFree, Old);
  EXPECT_TRUE(LAUNCHES(Exec));
}

TEST_F(GraphTest, AFunctionOfALaterCudaMayChangeAnything) {
  cudaGraphExec_t Exec = instantiate(Graph);
  observe("cudaFunctionOfALaterVersion");
  CALL(cudaFree, Old);
  EXPECT_TRUE(LAUNCHES(Exec));
}

TEST_F(GraphTest, ACaptureStartsAfreshAndRecordsItsCopies) {
  IDLE(cudaMemsetAsync, New, 0, Size, beginCapture());
  cudaGraphExec_t Exec = instantiate(Graph);
  CALL(cudaFree, Old);
  EXPECT_TRUE(LAUNCHES(Exec));
  CALL(cudaFree, New);
  EXPECT_FALSE(LAUNCHES(Exec));
  EXPECT_TRUE(reported({"the graph writes", "this cudaMemsetAsync"}));
}

TEST_F(GraphTest, CapturedCopiesAreHeldToTheGraphsOwnAllocations) {
  // The address was another buffer's, and is not mapped until a launch.
  char *Huge = allocate(size_t{256} << 20);
  CALL(cudaFree, Huge);
  void *Own = Huge;
  cudaStream_t Stream = beginCapture();
  IDLE(cudaMallocAsync, &Own, Size, Stream);
  EXPECT_EQ(IDLE(cudaMemsetAsync, Own, 0, Size, Stream), cudaSuccess);
  IDLE(cudaMemsetAsync, Own, 0, Size + 1, Stream);
  EXPECT_TRUE(reported({"1 byte past the end", "by cudaMallocAsync"}));
  EXPECT_EQ(IDLE(cudaFreeAsync, Own, Stream), cudaSuccess);
  IDLE(cudaMemsetAsync, Own, 0, Size, Stream);
  EXPECT_TRUE(reported({"use-after-free"}));
  IDLE(cudaFreeAsync, Own, Stream);
  EXPECT_TRUE(reported({"double-free"}));

  IDLE(cudaMallocAsync, &Own, 2 * Size, Stream);
  EXPECT_EQ(IDLE(cudaMemsetAsync, Own, 0, 2 * Size, Stream), cudaSuccess);
  EXPECT_TRUE(LAUNCHES(instantiate(Graph)));
}

TEST_F(GraphTest, AFreeNodeMayBeAddedBeforeTheNodesThatItFollows) {
  cudaMemAllocNodeParams Block{};
  Block.bytesize = Size - 1;
  Block.dptr = newHandle<void *>();
  IDLE(cudaGraphAddMemAllocNode, &Node, Graph, nullptr, 0, &Block);
  addCopy(Graph, Node, Block.dptr);
  EXPECT_TRUE(reported({"1 byte past the end", "by cudaGraphAddMemAllocNode"}));
  IDLE(cudaGraphAddMemFreeNode, &Node, Graph, nullptr, 0, Block.dptr);
  EXPECT_EQ(IDLE(cudaGraphAddMemcpyNode1D, &Node, Graph, nullptr, 0, Target,
                 Block.dptr, 1, cudaMemcpyDefault),
            cudaSuccess);
}

} // namespace
} // namespace cucheck::test
