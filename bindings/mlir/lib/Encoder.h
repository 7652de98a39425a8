// Writing a module in libtenure's exchange format.

#ifndef TENURE_ENCODER_H
#define TENURE_ENCODER_H

#include "HostHandles.h"
#include "tenure.h"

#include "mlir/IR/BuiltinOps.h"

namespace tenure {

/// The storage of a `TenureEncodedModule`.
struct EncodedArrays {
  TenureEncodedModule getView() const {
    return {nodes.data(), nodes.size(), ops.data(), ops.size(), strings.data(), strings.size(), valueCount};
  }

  std::vector<int64_t> nodes;
  std::vector<uint32_t> ops;
  std::string strings;
  uint32_t valueCount = 0;
};

/// Encodes `module`, and records in `handles` what each node and location index refers to.
EncodedArrays encodeModule(mlir::ModuleOp module, HostHandles &handles);

} // namespace tenure

#endif // TENURE_ENCODER_H
