// Where cucheck's passes go in LLVM's pipeline.

#ifndef CUCHECK_COMMON_PIPELINE_H
#define CUCHECK_COMMON_PIPELINE_H

#include "common/SourceFacts.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace cucheck {

/// These two must be added first.
void addArgumentOrderPasses(llvm::PassBuilder &Builder);
void addDialectPasses(llvm::PassBuilder &Builder, const SourceFacts &Facts,
                      bool IsDevice, bool IsChecked);
/// For code that clang emits with saturating conversions from floating point.
void addConversionPasses(llvm::PassBuilder &Builder);

void addHostPasses(llvm::PassBuilder &Builder, const SourceFacts &Facts);
void addDevicePasses(llvm::PassBuilder &Builder, const SourceFacts &Facts,
                     bool Optimized);
/// These must be added last, for a GPU or for the CPU device.
void addPtxPasses(llvm::PassBuilder &Builder);
void addCpuPasses(llvm::PassBuilder &Builder, const SourceFacts &Facts,
                  bool IsDevice, bool IsChecked);

} // namespace cucheck

#endif
