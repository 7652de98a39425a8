// Building a module from libtenure's exchange format.

#ifndef TENURE_DECODER_H
#define TENURE_DECODER_H

#include "HostHandles.h"
#include "tenure.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace tenure {

/// Builds the module that libtenure returned, or returns null after an error. The input must still exist.
mlir::OwningOpRef<mlir::ModuleOp> decodeModule(const TenureEncodedModule &encoded, HostHandles &handles,
                                               mlir::Location moduleLocation);

} // namespace tenure

#endif // TENURE_DECODER_H
