// RUN: --bufferize

// CHECK: @poison_destination(
// CHECK-NEXT: $(buffer=$V) = memref.alloc()
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: return $buffer
func.func @poison_destination(%x: tensor<4xf32>) -> tensor<4xf32> {
  %poison = ub.poison : tensor<4xf32>
  %result = linalg.exp ins(%x : tensor<4xf32>) outs(%poison : tensor<4xf32>) -> tensor<4xf32>
  return %result : tensor<4xf32>
}

// Dynamic sizes are zero, and an unknown rank too.
// CHECK: @unknown_shapes(
// CHECK: $(zero=$V) = arith.constant 0 : index
// CHECK: memref.alloc($zero)
// CHECK: memref<f32> to memref<*xf32>
func.func @unknown_shapes() -> (tensor<?x2xf32>, tensor<*xf32>) {
  %dynamic = ub.poison : tensor<?x2xf32>
  %unranked = ub.poison : tensor<*xf32>
  return %dynamic, %unranked : tensor<?x2xf32>, tensor<*xf32>
}

// CHECK: @scalar_stays(
// CHECK-NEXT: ub.poison : f32
func.func @scalar_stays() -> f32 {
  %poison = ub.poison : f32
  return %poison : f32
}
