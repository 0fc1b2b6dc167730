// Clang's OpenMP code needs LLVM's library. With GCC's, clang would ignore the
// pragmas, and code that divides its work by thread number would do one share.

#include "Build.h"
#include "Config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cucheck::driver {

static bool clangHasOpenMP(const std::string &Clang) {
  return sys::fs::exists(joinPath(
      outputOf({Clang, "-print-resource-dir"}).value_or(""), "include/omp.h"));
}

static bool namesGccOpenMP(const Argument &A) {
  return A.Role == Kind::LinkerInput &&
         (is_contained({"-lgomp", "gomp", "-Wl,-lgomp"}, A.Words.back()) ||
          sys::path::stem(A.Words.back()) == "libgomp");
}

void provideOpenMP(Job &J) {
  std::vector<Argument> &List = J.Args.List;
  bool LinksGccs = any_of(List, namesGccOpenMP);
  if (!J.Args.UsesOpenMP && !LinksGccs)
    return;
  // A build folder has a copy, so that it works on any machine.
  std::string Copy = joinPath(J.Cucheck.LibraryFolder, "openmp");
  bool HasCopy = sys::fs::exists(joinPath(Copy, "libomp.so"));
  if (!HasCopy && !clangHasOpenMP(J.Clang)) {
    if (!J.Args.UsesOpenMP)
      return;
    fail("-fopenmp needs LLVM's OpenMP library, which is missing",
         Twine("install libomp-") + config::ClangMajor +
             "-dev, or conda's llvm-openmp");
  }
  if (HasCopy)
    List.push_back({Kind::Option,
                    {"-idirafter", Copy, "-L" + Copy, "-Xlinker", "-rpath",
                     "-Xlinker", Copy}});
  if (J.Args.UsesOpenMP)
    List.push_back({Kind::Option, {"-fopenmp=libomp"}});
  // It also serves GCC's code. One library must answer all the calls.
  if (auto Gccs = find_if(List, namesGccOpenMP); Gccs != List.end())
    List.insert(Gccs, {Kind::LinkerInput, {"-lomp"}});
}

} // namespace cucheck::driver
