// RUN: --convert-strided-copies
// RUN: --bufferize

// Only the copies that MLIR would not lower to memcpy are converted.
// CHECK: @layouts(
// CHECK: memref.copy %arg0, %arg1
// CHECK: linalg.copy ins(%arg0
// CHECK: linalg.copy ins(%arg3
// CHECK: memref.copy %arg0, %arg5
func.func @layouts(%dense: memref<2x4xf32>, %rows: memref<2x4xf32, strided<[4, 1], offset: ?>>,
    %columns: memref<2x4xf32, strided<[8, 1]>>, %dynamic: memref<?xcomplex<f32>, strided<[2]>>,
    %vector: memref<?xcomplex<f32>>, %device: memref<2x4xf32, strided<[8, 1]>, 1>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%dense : memref<2x4xf32>)
  memref.copy %dense, %rows : memref<2x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>
  memref.copy %dense, %columns : memref<2x4xf32> to memref<2x4xf32, strided<[8, 1]>>
  memref.copy %dynamic, %vector : memref<?xcomplex<f32>, strided<[2]>> to memref<?xcomplex<f32>>
  memref.copy %dense, %device : memref<2x4xf32> to memref<2x4xf32, strided<[8, 1]>, 1>
  return
}

// -----

// The copies of a model and of a return are converted too.
// CHECK2: @emitted_copies(
// CHECK2-NOT: memref.copy
// CHECK2: linalg.copy
// CHECK2-NOT: memref.copy
// CHECK2: return
func.func @emitted_copies(%t: tensor<4x4xf32>) -> (tensor<4x8xf32>, tensor<4x2xf32>) {
  %empty = tensor.empty() : tensor<4x4xf32>
  %exp = linalg.exp ins(%t : tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  %joined = tensor.concat dim(1) %exp, %t : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x8xf32>
  %slice = tensor.extract_slice %t[0, 1] [4, 2] [1, 1] : tensor<4x4xf32> to tensor<4x2xf32>
  return %joined, %slice : tensor<4x8xf32>, tensor<4x2xf32>
}

// -----

// A module without linalg ops gets none.
// CHECK: memref.copy
// CHECK2: memref.copy
func.func @without_linalg(%dense: memref<2x4xf32>, %columns: memref<2x4xf32, strided<[8, 1]>>) {
  memref.copy %dense, %columns : memref<2x4xf32> to memref<2x4xf32, strided<[8, 1]>>
  return
}
