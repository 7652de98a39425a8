// Running a pipeline on any op that a pass manager can be anchored on.

#ifndef TENURE_ANCHORS_H
#define TENURE_ANCHORS_H

#include "tenure.h"

#include "mlir/IR/Operation.h"

namespace tenure {

/// Runs the pipeline on `anchor`, and changes nothing outside it. On failure, changes nothing at all.
mlir::LogicalResult compileAnchor(mlir::Operation *anchor, const TenureOptions &options);

} // namespace tenure

#endif // TENURE_ANCHORS_H
