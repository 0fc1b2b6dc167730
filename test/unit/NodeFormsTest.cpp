// Each way to make or change a node that copies, or to instantiate its graph.

#include "ApiTest.h"

namespace cucheck::test {
namespace {

constexpr size_t Size = 100;
constexpr auto Any = cudaMemcpyDefault;
char Symbol[Size];

/// Everything is a symbol of Size bytes.
cudaError_t symbolSize(size_t *Out, const void *) {
  *Out = Size;
  return cudaSuccess;
}

/// Each test is given a function that sets a node to move Bytes bytes to or
/// from Buffer.
class NodeFormsTest : public ApiTest {
protected:
  enum class Form { Adds, Changes, ChangesExecutable };

  /// The node's size is checked at once, and its buffer at each launch.
  template <typename Function> void check(Form How, Function Set) {
    Graph = newHandle<cudaGraph_t>();
    Node = newHandle<cudaGraphNode_t>();
    Exec = newHandle<cudaGraphExec_t>();
    char *Former = allocate(Size);
    if (How != Form::Adds)
      IDLE(cudaGraphAddMemcpyNode1D, &Node, Graph, nullptr, 0, Former,
           allocate(Size), Size, Any);
    if (How == Form::ChangesExecutable)
      IDLE(cudaGraphInstantiate, &Exec, Graph, 0);

    char *Buffer = allocate(Size);
    EXPECT_NE(Set(Buffer, Size + 1), cudaSuccess);
    EXPECT_TRUE(reported({"1 byte past the end", "copy-out-of-bounds"}));
    EXPECT_EQ(Set(Buffer, Size), cudaSuccess);
    if (How != Form::ChangesExecutable)
      IDLE(cudaGraphInstantiate, &Exec, Graph, 0);
    CALL(cudaFree, Former);
    checkLaunch(Buffer);
  }

  void checkLaunch(char *Buffer) {
    // A site is reported only once, so each launch has its own.
    abi::Site Site = makeSite(__FILE__, 1000 + ++Launches, "cudaGraphLaunch");
    abi::Call Launch{
        &Site,
        reinterpret_cast<void *>(
            &Answer<cudaSuccess, decltype(&cudaGraphLaunch)>::give),
        CudartFunctions, 0, nullptr};
    EXPECT_EQ(__cucheck_cudaGraphLaunch(Exec, nullptr, &Launch), cudaSuccess);
    CALL(cudaFree, Buffer);
    EXPECT_NE(__cucheck_cudaGraphLaunch(Exec, nullptr, &Launch), cudaSuccess);
    EXPECT_TRUE(reported({"the graph", "use-after-free"}));
  }

  static cudaMemcpy3DParms copyInto(char *Buffer, size_t Bytes) {
    cudaMemcpy3DParms Copy{};
    Copy.dstPtr = {Buffer, Bytes, Bytes, 1};
    Copy.srcPtr = {allocate(Bytes), Bytes, Bytes, 1};
    Copy.extent = {Bytes, 1, 1};
    Copy.kind = Any;
    return Copy;
  }

  static cudaGraphNodeParams fill(char *Buffer, size_t Bytes) {
    cudaGraphNodeParams Fill{};
    Fill.type = cudaGraphNodeTypeMemset;
    Fill.memset = {Buffer, Bytes, 0, 1, Bytes, 1};
    return Fill;
  }

  static inline const auto WithSymbols =
      cudartWith(abi::Cudart::cudaGetSymbolSize, symbolSize);
  static inline void *const *const CudartFunctions = WithSymbols.data();
  static inline unsigned Launches = 0;
  cudaGraph_t Graph = nullptr;
  cudaGraphNode_t Node = nullptr;
  cudaGraphExec_t Exec = nullptr;
};

TEST_F(NodeFormsTest, NewNodes) {
  check(Form::Adds, [&](char *Buffer, size_t Bytes) {
    cudaMemcpy3DParms Copy = copyInto(Buffer, Bytes);
    return IDLE(cudaGraphAddMemcpyNode, &Node, Graph, nullptr, 0, &Copy);
  });
  check(Form::Adds, [&](char *Buffer, size_t Bytes) {
    return IDLE(cudaGraphAddMemcpyNodeToSymbol, &Node, Graph, nullptr, 0,
                Symbol, Buffer, Size, Bytes - Size, Any);
  });
  check(Form::Adds, [&](char *Buffer, size_t Bytes) {
    return IDLE(cudaGraphAddMemcpyNodeFromSymbol, &Node, Graph, nullptr, 0,
                Buffer, Symbol, Size, Bytes - Size, Any);
  });
#if CUDART_VERSION >= 13000
  check(Form::Adds, [&](char *Buffer, size_t Bytes) {
    cudaGraphNodeParams Fill = fill(Buffer, Bytes);
    return IDLE(cudaGraphAddNode, &Node, Graph, nullptr, nullptr, 0, &Fill);
  });
#endif
}

TEST_F(NodeFormsTest, ChangesToAGraph) {
  check(Form::Changes, [&](char *Buffer, size_t Bytes) {
    cudaMemcpy3DParms Copy = copyInto(Buffer, Bytes);
    return IDLE(cudaGraphMemcpyNodeSetParams, Node, &Copy);
  });
  check(Form::Changes, [&](char *Buffer, size_t Bytes) {
    return IDLE(cudaGraphMemcpyNodeSetParamsToSymbol, Node, Symbol, Buffer,
                Size, Bytes - Size, Any);
  });
  check(Form::Changes, [&](char *Buffer, size_t Bytes) {
    return IDLE(cudaGraphMemcpyNodeSetParamsFromSymbol, Node, Buffer, Symbol,
                Size, Bytes - Size, Any);
  });
}

TEST_F(NodeFormsTest, ChangesToAnExecutableGraph) {
  check(Form::ChangesExecutable, [&](char *Buffer, size_t Bytes) {
    cudaMemcpy3DParms Copy = copyInto(Buffer, Bytes);
    return IDLE(cudaGraphExecMemcpyNodeSetParams, Exec, Node, &Copy);
  });
  check(Form::ChangesExecutable, [&](char *Buffer, size_t Bytes) {
    return IDLE(cudaGraphExecMemcpyNodeSetParamsToSymbol, Exec, Node, Symbol,
                Buffer, Size, Bytes - Size, Any);
  });
  check(Form::ChangesExecutable, [&](char *Buffer, size_t Bytes) {
    return IDLE(cudaGraphExecMemcpyNodeSetParamsFromSymbol, Exec, Node, Buffer,
                Symbol, Size, Bytes - Size, Any);
  });
  check(Form::ChangesExecutable, [&](char *Buffer, size_t Bytes) {
    cudaMemsetParams Fill{Buffer, Bytes, 0, 1, Bytes, 1};
    return IDLE(cudaGraphExecMemsetNodeSetParams, Exec, Node, &Fill);
  });
  check(Form::ChangesExecutable, [&](char *Buffer, size_t Bytes) {
    cudaGraphNodeParams Fill = fill(Buffer, Bytes);
    return IDLE(cudaGraphExecNodeSetParams, Exec, Node, &Fill);
  });
}

TEST_F(NodeFormsTest, EachFormOfInstantiationKeepsTheNodes) {
  for (bool HasParameters : {false, true}) {
    Graph = newHandle<cudaGraph_t>();
    Exec = newHandle<cudaGraphExec_t>();
    char *Buffer = allocate(Size);
    IDLE(cudaGraphAddMemcpyNode1D, &Node, Graph, nullptr, 0, Buffer,
         allocate(Size), Size, Any);
    cudaGraphInstantiateParams Parameters{};
    if (HasParameters)
      IDLE(cudaGraphInstantiateWithParams, &Exec, Graph, &Parameters);
    else
      IDLE(cudaGraphInstantiateWithFlags, &Exec, Graph, 0);
    checkLaunch(Buffer);
  }
}

TEST_F(NodeFormsTest, AReplacedChildNoLongerHoldsItsBuffers) {
  auto *Child = newHandle<cudaGraph_t>();
  auto *Holder = newHandle<cudaGraphNode_t>();
  Graph = newHandle<cudaGraph_t>();
  Node = newHandle<cudaGraphNode_t>();
  Exec = newHandle<cudaGraphExec_t>();
  char *Buffer = allocate(Size);
  IDLE(cudaGraphAddMemcpyNode1D, &Node, Child, nullptr, 0, Buffer,
       allocate(Size), Size, Any);
  IDLE(cudaGraphAddChildGraphNode, &Holder, Graph, nullptr, 0, Child);
  IDLE(cudaGraphInstantiate, &Exec, Graph, 0);
  checkLaunch(Buffer);
  IDLE(cudaGraphExecChildGraphNodeSetParams, Exec, Holder,
       newHandle<cudaGraph_t>());
  EXPECT_EQ(IDLE(cudaGraphLaunch, Exec, nullptr), cudaSuccess);
}

} // namespace
} // namespace cucheck::test
