// What an op's traits and interfaces say about it, for the ops that Tenure does not declare.

#ifndef TENURE_OPSUMMARY_H
#define TENURE_OPSUMMARY_H

#include "tenure.h"

#include "mlir/IR/Operation.h"

#include <string>

namespace tenure {

struct ResultSummary {
  TenureResultKind kind = TenureResultKind_Unknown;
  unsigned operandIndex = 0;
};

struct OpSummary {
  /// Bits of `TenureOpFlag`.
  uint32_t opFlags = 0;
  /// For each operand, bits of `TenureOperandFlag`.
  llvm::SmallVector<uint32_t> operandFlags;
  llvm::SmallVector<ResultSummary> results;
  /// If the op has tensors but not `TenureOpFlag_Bufferizable`: why.
  std::string unsupportedReason;
};

OpSummary summarizeOp(mlir::Operation *op);

/// Whether an operand or a result of `op` is a tensor.
bool hasTensors(mlir::Operation *op);

} // namespace tenure

#endif // TENURE_OPSUMMARY_H
