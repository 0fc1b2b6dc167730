// Where cucheck's passes go in LLVM's pipeline.

#ifndef CUCHECK_COMMON_PIPELINE_H
#define CUCHECK_COMMON_PIPELINE_H

#include "common/SourceFacts.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace cucheck {

/// This must be added first.
void addArgumentOrderPasses(llvm::PassBuilder &Builder);
/// For code that clang emits with saturating conversions from floating point.
void addConversionPasses(llvm::PassBuilder &Builder);

/// Each adds the passes of nvcc's dialect, then those of the checks that
/// \p Facts asks for, then those of the GPU or of the CPU device.
void addDevicePasses(llvm::PassBuilder &Builder, const SourceFacts &Facts,
                     bool Optimized);
void addHostPasses(llvm::PassBuilder &Builder, const SourceFacts &Facts,
                   bool Optimized);

} // namespace cucheck

#endif
