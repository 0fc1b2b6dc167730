#include "ast/warnings/ApiCall.h"

#include "ast/Syntax.h"
#include "host/ApiRows.h"

using namespace clang;

namespace cucheck::warnings {

using Role = const Expr *ApiCall::*;

/// The leading parameters of each function. Its Async form has the same ones.
static const llvm::StringMap<std::vector<Role>> &signatures() {
  using A = ApiCall;
  constexpr Role Other = nullptr;
  static const llvm::StringMap<std::vector<Role>> Rows = {
      {"cudaMalloc", {&A::Out, &A::Size}},
      {"cudaMallocFromPool", {&A::Out, &A::Size}},
      {"cudaMallocHost", {&A::Out, &A::Size}},
      {"cudaMallocManaged", {&A::Out, &A::Size}},
      {"cudaMallocPitch", {&A::Out, Other, &A::Size}},
      {"cudaHostAlloc", {&A::Out, &A::Size}},
      {"cudaMemcpy", {&A::To, &A::From, &A::Size, &A::Direction}},
      {"cudaMemcpy2D",
       {&A::To, Other, &A::From, Other, &A::Size, Other, &A::Direction}},
      {"cudaMemcpyPeer", {&A::To, Other, &A::From, Other, &A::Size}},
      {"cudaMemcpyToSymbol",
       {&A::Symbol, &A::From, &A::Size, &A::Offset, &A::Direction}},
      {"cudaMemcpyFromSymbol",
       {&A::To, &A::Symbol, &A::Size, &A::Offset, &A::Direction}},
      {"cudaGetSymbolAddress", {Other, &A::Symbol}},
      {"cudaGetSymbolSize", {Other, &A::Symbol}},
      {"cudaMemset", {&A::To, &A::Value, &A::Size}},
      {"cudaMemset2D", {&A::To, Other, &A::Value, &A::Size}},
      {"cudaMemset3D", {Other, &A::Value}},
      {"cudaLaunchKernel",
       {Other, &A::Grid, &A::Block, Other, &A::SharedBytes}},
      {"cudaLaunchCooperativeKernel",
       {Other, &A::Grid, &A::Block, Other, &A::SharedBytes}},
  };
  return Rows;
}

static StringRef familyOf(StringRef Name) {
  Name = plainName(Name);
  Name.consume_back("Async");
  return Name;
}

bool ApiCall::isAllocator(StringRef Name) {
  auto Row = signatures().find(familyOf(Name));
  return Row != signatures().end() && Row->second.front() == &ApiCall::Out;
}

std::optional<ApiCall> ApiCall::match(const Stmt &S) {
  const auto *Call = dyn_cast<CallExpr>(&S);
  if (!Call)
    return std::nullopt;
  ApiCall Found{Call, plainName(libraryCallee(*Call))};
  StringRef Family = familyOf(Found.Name);
  auto Row = signatures().find(Family);
  if (Row == signatures().end() || Call->getNumArgs() < Row->second.size())
    return std::nullopt;

  for (auto [Member, Argument] : zip(Row->second, Call->arguments()))
    if (Member)
      Found.*Member = Argument;
  Found.IsPitched =
      is_contained({"cudaMallocPitch", "cudaMemcpy2D", "cudaMemset2D"}, Family);
  return Found;
}

} // namespace cucheck::warnings
