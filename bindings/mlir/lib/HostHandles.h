// The MLIR objects that the indices in an encoded module refer to.

#ifndef TENURE_HOSTHANDLES_H
#define TENURE_HOSTHANDLES_H

#include "mlir/IR/Operation.h"

#include <string>
#include <vector>

namespace tenure {

/// The value of an optional field of a node that is absent.
constexpr int64_t absentField = -1;

/// What a node represents. Only the members for its kind are set.
struct Node {
  mlir::Type type = {};
  mlir::Attribute attribute = {};
  /// For a header: an op with its name, properties and attributes, once there is one.
  mlir::Operation *prototype = nullptr;
  /// For a header of the output: its fields.
  const int64_t *headerFields = nullptr;
  /// For the summary of a bufferizable op, and for a header that has one: that op in the input.
  mlir::Operation *originalOp = nullptr;
};

struct HostHandles {
  mlir::Location getLocation(uint32_t index, mlir::Location fallback) const {
    return index < locations.size() ? locations[index] : fallback;
  }

  std::vector<Node> nodes;
  std::vector<mlir::Location> locations;
  /// By location index: why the interfaces of the op there do not tell how to bufferize it.
  llvm::DenseMap<uint32_t, std::string> unsupportedReasons;
};

} // namespace tenure

#endif // TENURE_HOSTHANDLES_H
