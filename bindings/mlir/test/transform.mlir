// RUN: %plugin-opt %s --pass-pipeline='builtin.module(transform-interpreter)' | FileCheck %s

module attributes {transform.with_named_sequence} {
  // CHECK: func.func @identity(%arg0: memref<4xf32>
  // CHECK-NEXT: return %arg0
  module attributes {acme.payload} {
    func.func @identity(%t: tensor<4xf32>) -> tensor<4xf32> {
      return %t : tensor<4xf32>
    }
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %payload = transform.structured.match attributes {acme.payload} in %root : (!transform.any_op) -> !transform.any_op
    %bufferized = transform.apply_registered_pass "tenure-bufferize" with options = {"writable-arguments" = "all"}
      to %payload : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
