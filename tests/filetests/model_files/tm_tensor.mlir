// RUN: --models tm_tensor --bufferize

// One copy of the read-only argument serves both updates.
// CHECK: memref.copy %arg2, $(copy=$V)
// CHECK-NEXT: "tm_tensor.scatter"(%arg0, %arg1, $copy)
// CHECK-NOT: memref.copy
// CHECK: "tm_tensor.sort"($copy)
func.func @scatter_then_sort(%updates: tensor<2xf32>, %indices: tensor<2x1xi32>, %into: tensor<8xf32>) -> tensor<8xf32> {
  %0 = "tm_tensor.scatter"(%updates, %indices, %into) <{dimension_map = array<i64: 0>, operandSegmentSizes = array<i32: 2, 1>, unique_indices = true}> ({
  ^bb0(%new: f32, %old: f32):
    "tm_tensor.yield"(%new) : (f32) -> ()
  }) : (tensor<2xf32>, tensor<2x1xi32>, tensor<8xf32>) -> tensor<8xf32>
  %1 = "tm_tensor.sort"(%0) <{dimension = 0 : i64, operandSegmentSizes = array<i32: 0, 1>}> ({
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    "tm_tensor.yield"(%less) : (i1) -> ()
  }) : (tensor<8xf32>) -> tensor<8xf32>
  return %1 : tensor<8xf32>
}
// -----
// The accumulator is copied; the output is overwritten, so it is not.
// CHECK-NOT: memref.copy %arg0
// CHECK: memref.copy %arg1, $(accumulator=$V)
// CHECK: "tm_tensor.scan"(%arg0, $V, $accumulator)
func.func @scan(%t: tensor<8xf32>, %start: tensor<f32>) -> tensor<8xf32> {
  %0:2 = "tm_tensor.scan"(%t, %t, %start) <{dimension = 0 : i64, inclusive = false, operandSegmentSizes = array<i32: 1, 2>}> ({
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    "tm_tensor.yield"(%sum) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<8xf32>, tensor<f32>) -> (tensor<8xf32>, tensor<f32>)
  return %0#0 : tensor<8xf32>
}
// -----
// CHECK: $(output=$V) = memref.alloc
// CHECK: "tm_tensor.attention"(%arg0, %arg0, %arg0, $output)
// CHECK: return $output
func.func @attention(%x: tensor<1x4x8xf32>) -> tensor<1x4x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x4x8xf32>
  %0 = "tm_tensor.attention"(%x, %x, %x, %zero) <{operandSegmentSizes = array<i32: 3, 1>}>
    : (tensor<1x4x8xf32>, tensor<1x4x8xf32>, tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  return %0 : tensor<1x4x8xf32>
}
