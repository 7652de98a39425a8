// RUN: --one-shot-bufferize="bufferize-function-boundaries test-analysis-only print-conflicts dump-alias-sets"

// CHECK: @annotated(
// CHECK: tensor.insert
// CHECK-SAME: "C_0[CONFL-WRITE: 1]", __inplace_operands_attr__ = ["none", "false", "none"]
// CHECK-NEXT: return {"C_0[READ: 0]", __equivalent_func_args__ = [0, -1]
func.func @annotated(%t: tensor<8xf32>, %x: f32, %i: index) -> (tensor<8xf32>, tensor<8xf32>) {
  %u = tensor.insert %x into %t[%i] : tensor<8xf32>
  return %t, %u : tensor<8xf32>, tensor<8xf32>
}
