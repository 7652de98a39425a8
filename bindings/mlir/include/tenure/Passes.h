// Tenure's passes, for tools that link them instead of loading the plugin.

#ifndef TENURE_PASSES_H
#define TENURE_PASSES_H

#include "llvm/ADT/StringRef.h"

#include <memory>

namespace mlir {
class Pass;
} // namespace mlir

namespace tenure {

/// Creates the pass `tenure-bufferize` with its default options.
std::unique_ptr<mlir::Pass> createBufferizePass();

/// Creates the pass `tenure-pipeline`, which runs Tenure's passes, such as "bufferize{workspace},cse".
std::unique_ptr<mlir::Pass> createPipelinePass(llvm::StringRef pipeline);

/// Adds both passes to MLIR's global pass registry.
void registerPasses();

} // namespace tenure

#endif // TENURE_PASSES_H
