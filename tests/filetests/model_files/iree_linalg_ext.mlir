// RUN: --models iree_linalg_ext --bufferize

// CHECK: memref.copy %arg1, $(real=$V)
// CHECK: "iree_linalg_ext.fft"(%arg0, $real, %arg2)
func.func @fft(%stage: index, %real: tensor<8xf32>, %imaginary: tensor<8xf32> {bufferization.writable = true})
    -> (tensor<8xf32>, tensor<8xf32>) {
  %0:2 = "iree_linalg_ext.fft"(%stage, %real, %imaginary) <{operandSegmentSizes = array<i32: 1, 0, 0, 1, 1>}>
    : (index, tensor<8xf32>, tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>)
  return %0#0, %0#1 : tensor<8xf32>, tensor<8xf32>
}
// -----
// The accumulator is copied; the output is overwritten, so it is not.
// CHECK-NOT: memref.copy %arg0
// CHECK: memref.copy %arg1, $(accumulator=$V)
// CHECK: "iree_linalg_ext.scan"(%arg0, $V, $accumulator)
func.func @scan(%t: tensor<8xf32>, %start: tensor<f32>) -> tensor<8xf32> {
  %0:2 = "iree_linalg_ext.scan"(%t, %t, %start) <{dimension = 0 : i64, inclusive = false}> ({
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    "iree_linalg_ext.yield"(%sum) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<8xf32>, tensor<f32>) -> (tensor<8xf32>, tensor<f32>)
  return %0#0 : tensor<8xf32>
}
// -----
// CHECK: memref.copy %arg2, $(copy=$V)
// CHECK-NEXT: "iree_linalg_ext.scatter"(%arg0, %arg1, $copy)
func.func @scatter(%updates: tensor<2xf32>, %indices: tensor<2x1xi32>, %into: tensor<8xf32>) -> tensor<8xf32> {
  %0 = "iree_linalg_ext.scatter"(%updates, %indices, %into) <{dimension_map = array<i64: 0>, unique_indices = true}> ({
  ^bb0(%new: f32, %old: f32):
    "iree_linalg_ext.yield"(%new) : (f32) -> ()
  }) : (tensor<2xf32>, tensor<2x1xi32>, tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
// -----
// CHECK: $(output=$V) = memref.alloc
// CHECK: "iree_linalg_ext.sort"(%arg0, $output)
func.func @sort(%t: tensor<8xf32>) -> tensor<8xf32> {
  %0 = "iree_linalg_ext.sort"(%t, %t) <{dimension = 0 : i64, operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    "iree_linalg_ext.yield"(%less) : (i1) -> ()
  }) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
// -----
// CHECK: memref.copy %arg1, $(values=$V)
// CHECK: memref.copy %arg2, $(indices=$V)
// CHECK: "iree_linalg_ext.topk"(%arg0, $values, $indices)
func.func @topk(%t: tensor<8xf32>, %values: tensor<2xf32>, %indices: tensor<2xi32>) -> (tensor<2xf32>, tensor<2xi32>) {
  %0:2 = "iree_linalg_ext.topk"(%t, %values, %indices) <{dimension = 0 : i64}> ({
  ^bb0(%a: f32, %b: f32):
    %greater = arith.cmpf ogt, %a, %b : f32
    "iree_linalg_ext.yield"(%greater) : (i1) -> ()
  }) : (tensor<8xf32>, tensor<2xf32>, tensor<2xi32>) -> (tensor<2xf32>, tensor<2xi32>)
  return %0#0, %0#1 : tensor<2xf32>, tensor<2xi32>
}
