// RUN: --bufferize

// A loop whose fill and empty tensor are defined outside it runs in two buffers.
// CHECK: scf.for
// CHECK-NOT: memref.alloc
// CHECK-NOT: memref.copy
// CHECK: scf.yield
func.func @recurrence(%a: tensor<8x8xf32>, %w: tensor<8x8xf32>, %zero: f32, %n: index, %one: index) -> tensor<8x8xf32> {
  %e = tensor.empty() : tensor<8x8xf32>
  %f = linalg.fill ins(%zero : f32) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32>
  %r = scf.for %i = %one to %n step %one iter_args(%x = %a) -> tensor<8x8xf32> {
    %0 = linalg.matmul ins(%x, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%f : tensor<8x8xf32>) -> tensor<8x8xf32>
    %1 = linalg.tanh ins(%0 : tensor<8x8xf32>) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32>
    scf.yield %1 : tensor<8x8xf32>
  }
  return %r : tensor<8x8xf32>
}

// -----

// Both halves are computed in the destination, although both are defined before the first insertion, and the last
// op could overwrite the second half.
// CHECK-NOT: memref.copy
// CHECK-NOT: linalg.copy
// CHECK: return
func.func @sources_with_second_readers(%x: tensor<8x2xf32>) -> (tensor<8x4xf32>, tensor<8x2xf32>) {
  %e = tensor.empty() : tensor<8x2xf32>
  %low = linalg.exp ins(%x : tensor<8x2xf32>) outs(%e : tensor<8x2xf32>) -> tensor<8x2xf32>
  %high = linalg.log ins(%low : tensor<8x2xf32>) outs(%e : tensor<8x2xf32>) -> tensor<8x2xf32>
  %whole = tensor.empty() : tensor<8x4xf32>
  %0 = tensor.insert_slice %high into %whole[0, 2] [8, 2] [1, 1] : tensor<8x2xf32> into tensor<8x4xf32>
  %1 = tensor.insert_slice %low into %0[0, 0] [8, 2] [1, 1] : tensor<8x2xf32> into tensor<8x4xf32>
  %init = tensor.empty() : tensor<8xf32>
  %sums = linalg.reduce { arith.addf } ins(%1 : tensor<8x4xf32>) outs(%init : tensor<8xf32>) dimensions = [1]
  %wide = linalg.broadcast ins(%sums : tensor<8xf32>) outs(%e : tensor<8x2xf32>) dimensions = [1]
  %2 = linalg.add ins(%wide, %high : tensor<8x2xf32>, tensor<8x2xf32>) outs(%e : tensor<8x2xf32>) -> tensor<8x2xf32>
  return %1, %2 : tensor<8x4xf32>, tensor<8x2xf32>
}

// -----

// A cache that is split, reshaped, updated and concatenated is updated in place, and its rows can be read later.
// CHECK-NOT: memref.alloc
// CHECK-NOT: memref.copy
// CHECK-NOT: linalg.copy
// CHECK: return %arg0
func.func @rejoin(%cache: tensor<2x8xf32> {bufferization.writable = true}, %x: f32, %i: index) -> (tensor<2x8xf32>, f32) {
  %slice0 = tensor.extract_slice %cache[0, 0] [1, 8] [1, 1] : tensor<2x8xf32> to tensor<1x8xf32>
  %row0 = tensor.collapse_shape %slice0 [[0, 1]] : tensor<1x8xf32> into tensor<8xf32>
  %new0 = tensor.insert %x into %row0[%i] : tensor<8xf32>
  %source0 = tensor.expand_shape %new0 [[0, 1]] output_shape [1, 8] : tensor<8xf32> into tensor<1x8xf32>
  %slice1 = tensor.extract_slice %cache[1, 0] [1, 8] [1, 1] : tensor<2x8xf32> to tensor<1x8xf32>
  %row1 = tensor.collapse_shape %slice1 [[0, 1]] : tensor<1x8xf32> into tensor<8xf32>
  %new1 = tensor.insert %x into %row1[%i] : tensor<8xf32>
  %source1 = tensor.expand_shape %new1 [[0, 1]] output_shape [1, 8] : tensor<8xf32> into tensor<1x8xf32>
  %r = tensor.concat dim(0) %source0, %source1 : (tensor<1x8xf32>, tensor<1x8xf32>) -> tensor<2x8xf32>
  %element = tensor.extract %new0[%i] : tensor<8xf32>
  return %r, %element : tensor<2x8xf32>, f32
}

// -----

// One half of the cache is kept, and the other is computed from its old elements.
// CHECK-NOT: memref.alloc
// CHECK-NOT: memref.copy
// CHECK-NOT: linalg.copy
// CHECK: return %arg0
func.func @rejoin_computed_half(%cache: tensor<?x4xf32> {bufferization.writable = true}) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %cache, %c0 : tensor<?x4xf32>
  %low = tensor.extract_slice %cache[0, 0] [%n, 2] [1, 1] : tensor<?x4xf32> to tensor<?x2xf32>
  %high = tensor.extract_slice %cache[0, 2] [%n, 2] [1, 1] : tensor<?x4xf32> to tensor<?x2xf32>
  %e = tensor.empty(%n) : tensor<?x2xf32>
  %new = linalg.exp ins(%high : tensor<?x2xf32>) outs(%e : tensor<?x2xf32>) -> tensor<?x2xf32>
  %r = tensor.concat dim(1) %low, %new : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}

// -----

// The activation is computed in its pad and kept for later, although its border raises the peak: the reuse of the
// large temporary has saved more.
// CHECK-NOT: memref.copy
// CHECK-NOT: linalg.copy
// CHECK: return
func.func @kept_activation(%x: tensor<8x8xf32>, %i: index, %zero: f32) -> f32 {
  %e = tensor.empty() : tensor<8x8xf32>
  %activation = linalg.exp ins(%x : tensor<8x8xf32>) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32>
  %padded = tensor.pad %activation low[1, 1] high[1, 1] {
  ^bb0(%row: index, %column: index):
    tensor.yield %zero : f32
  } : tensor<8x8xf32> to tensor<10x10xf32>
  %element = tensor.extract %padded[%i, %i] : tensor<10x10xf32>
  %large = tensor.splat %element : tensor<1000xf32>
  %init = tensor.empty() : tensor<1000xf32>
  %logarithm = linalg.log ins(%large : tensor<1000xf32>) outs(%init : tensor<1000xf32>) -> tensor<1000xf32>
  %value = tensor.extract %logarithm[%i] : tensor<1000xf32>
  %integer = arith.fptosi %value : f32 to i64
  %j = arith.index_cast %integer : i64 to index
  %result = tensor.extract %activation[%j, %j] : tensor<8x8xf32>
  return %result : f32
}
