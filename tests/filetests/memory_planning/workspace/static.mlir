// RUN: --bufferize=workspace

// The callee's workspace is a part of its caller's.
func.func private @square(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %e = tensor.empty() : tensor<4x4xf32>
  %t = linalg.transpose ins(%a : tensor<4x4xf32>) outs(%e : tensor<4x4xf32>) permutation = [1, 0]
  %r = linalg.matmul ins(%t, %t : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
// CHECK: @calls(
// CHECK-SAME: {bufferize.result}
// CHECK-SAME: {tenure.workspace = 64 : i64}
// CHECK-NOT: memref.alloc
func.func @calls(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %b = call @square(%a) : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %b : tensor<4x4xf32>
}

// -----

// Each iteration gets its own range.
// CHECK: @threads(
// CHECK-SAME: {tenure.workspace = 192 : i64}
func.func @threads(%out: memref<8xf32>) {
  scf.forall (%i) = (2) to (8) step (2) {
    %t = memref.alloc() : memref<8xf32>
    %x = memref.load %t[%i] : memref<8xf32>
    memref.store %x, %out[%i] : memref<8xf32>
  }
  return
}

// -----

// The previous iteration's buffer may be live, so the new one takes the other slot.
// CHECK: @carried(
// CHECK-SAME: {tenure.workspace = 128 : i64}
// CHECK: arith.select
func.func @carried(%in: memref<8xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %in) -> memref<8xf32> {
    %new = memref.alloc() : memref<8xf32>
    memref.copy %old, %new : memref<8xf32> to memref<8xf32>
    scf.yield %new : memref<8xf32>
  }
  return
}

// -----

// The stored buffer keeps its range until it is read through the cell, in each iteration.
// CHECK: @stored(
// CHECK-SAME: {tenure.workspace = 128 : i64}
func.func @stored(%input: memref<8xf32>, %output: memref<8xf32>) {
  affine.for %i = 0 to 4 {
    %cell = memref.alloca() : memref<memref<8xf32>>
    %buffer = memref.alloc() : memref<8xf32>
    memref.copy %input, %buffer : memref<8xf32> to memref<8xf32>
    memref.store %buffer, %cell[] : memref<memref<8xf32>>
    %other = memref.alloc() : memref<8xf32>
    memref.copy %output, %other : memref<8xf32> to memref<8xf32>
    %loaded = memref.load %cell[] : memref<memref<8xf32>>
    memref.copy %loaded, %output : memref<8xf32> to memref<8xf32>
  }
  return
}
