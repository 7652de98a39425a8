// One call of libtenure on a module.

#ifndef TENURE_COMPILE_H
#define TENURE_COMPILE_H

#include "tenure.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace tenure {

inline llvm::StringRef toStringRef(TenureText text) { return {text.data, text.length}; }

/// Returns the result of the pipeline as a new module, or null after an error. Does not change `input`.
mlir::OwningOpRef<mlir::ModuleOp> compileModule(mlir::ModuleOp input, const TenureOptions &options);

} // namespace tenure

#endif // TENURE_COMPILE_H
