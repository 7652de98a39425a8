// The last step in bufferizing an op that Tenure does not declare.

#ifndef TENURE_HOSTOPREWRITE_H
#define TENURE_HOSTOPREWRITE_H

#include "mlir/IR/Operation.h"

namespace tenure {

/// Tenure bufferizes `original` into `op`: the same op on buffers, without its destination results. If the op
/// implements BufferizableOpInterface, this replaces `op` by what its own `bufferize` method builds for those
/// buffers. Otherwise it verifies `op`. It does nothing if `op` was not bufferized.
mlir::LogicalResult finishHostOp(mlir::Operation *op, mlir::Operation *original);

} // namespace tenure

#endif // TENURE_HOSTOPREWRITE_H
