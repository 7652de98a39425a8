// RUN: --lower-memory-pressure=target=3000

// The weight is transposed one panel at a time, and the panel is as large as the target allows.
// CHECK: scf.for
// CHECK: linalg.transpose
// CHECK-SAME: outs($V : tensor<32x16xf32>)
// CHECK: linalg.matmul
// CHECK: tensor.insert_slice
func.func @weight_panels(%x: tensor<2x32xf32>, %weight: tensor<64x32xf32>) -> tensor<2x64xf32> {
  %zero = arith.constant 0.0 : f32
  %e0 = tensor.empty() : tensor<32x64xf32>
  %transposed = linalg.transpose ins(%weight : tensor<64x32xf32>) outs(%e0 : tensor<32x64xf32>) permutation = [1, 0]
  %e1 = tensor.empty() : tensor<2x64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%e1 : tensor<2x64xf32>) -> tensor<2x64xf32>
  %y = linalg.matmul ins(%x, %transposed : tensor<2x32xf32>, tensor<32x64xf32>) outs(%init : tensor<2x64xf32>) -> tensor<2x64xf32>
  return %y : tensor<2x64xf32>
}

// -----

// The outermost reduction carries its accumulator, and indices stay those of the whole tensor.
// CHECK: scf.for
// CHECK-SAME: iter_args($(sum=$V) = %arg1)
// CHECK: $(local=$V) = linalg.index 0
// CHECK-NEXT: arith.addi $local,
// CHECK: linalg.reduce
// CHECK-SAME: outs($sum :
func.func @reduction(%x: tensor<64x32xf32>, %init: tensor<f32>) -> tensor<f32> {
  %e = tensor.empty() : tensor<64x32xf32>
  %scaled = linalg.map ins(%x : tensor<64x32xf32>) outs(%e : tensor<64x32xf32>) (%element: f32, %old: f32) {
    %row = linalg.index 0 : index
    %integer = arith.index_cast %row : index to i32
    %factor = arith.sitofp %integer : i32 to f32
    %product = arith.mulf %element, %factor : f32
    linalg.yield %product : f32
  }
  %sum = linalg.reduce { arith.addf } ins(%scaled : tensor<64x32xf32>) outs(%init : tensor<f32>) dimensions = [0, 1]
  return %sum : tensor<f32>
}

// -----

// The inner reduction is tiled only within one row, since it would otherwise reorder the additions.
// CHECK-NOT: tensor<3x1024xf32> to tensor<3x
// CHECK: tensor<3x1024xf32> to tensor<1x1024xf32>
// CHECK-NOT: tensor<3x1024xf32> to tensor<3x
func.func @inner_reduction(%x: tensor<3x1024xf32>, %init: tensor<f32>) -> tensor<f32> {
  %e = tensor.empty() : tensor<3x1024xf32>
  %exp = linalg.exp ins(%x : tensor<3x1024xf32>) outs(%e : tensor<3x1024xf32>) -> tensor<3x1024xf32>
  %sum = linalg.reduce { arith.addf } ins(%exp : tensor<3x1024xf32>) outs(%init : tensor<f32>) dimensions = [0, 1]
  return %sum : tensor<f32>
}

// -----

// A padded input is built one tile at a time, with a static type.
// CHECK: scf.for
// CHECK: tensor.pad
// CHECK: to tensor<514xf32>
// CHECK: linalg.conv_1d
func.func @padded_tiles(%x: tensor<1024xf32>, %filter: tensor<3xf32>, %y: tensor<1024xf32> {bufferization.writable = true})
    -> tensor<1024xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<1024xf32> to tensor<1026xf32>
  %result = linalg.conv_1d ins(%padded, %filter : tensor<1026xf32>, tensor<3xf32>) outs(%y : tensor<1024xf32>) -> tensor<1024xf32>
  return %result : tensor<1024xf32>
}

// -----

// The tiles pass through a reshape.
// CHECK: scf.for
// CHECK: linalg.exp
// CHECK: tensor.expand_shape
// CHECK-SAME: tensor<512xf32> into tensor<4x128xf32>
// CHECK: linalg.reduce
func.func @reshape(%x: tensor<2048xf32>, %init: tensor<16xf32>) -> tensor<16xf32> {
  %e = tensor.empty() : tensor<2048xf32>
  %exp = linalg.exp ins(%x : tensor<2048xf32>) outs(%e : tensor<2048xf32>) -> tensor<2048xf32>
  %rows = tensor.expand_shape %exp [[0, 1]] output_shape [16, 128] : tensor<2048xf32> into tensor<16x128xf32>
  %sum = linalg.reduce { arith.addf } ins(%rows : tensor<16x128xf32>) outs(%init : tensor<16xf32>) dimensions = [1]
  return %sum : tensor<16xf32>
}

// -----

// A dynamic dimension has tiles of size one, so the temporary gets a static size.
// CHECK: scf.for
// CHECK: linalg.exp
// CHECK-SAME: -> tensor<1x127xf32>
func.func @dynamic_rows(%x: tensor<?x127xf32>, %init: tensor<?xf32> {bufferization.writable = true}) -> tensor<?xf32> {
  %exp = linalg.exp ins(%x : tensor<?x127xf32>) outs(%x : tensor<?x127xf32>) -> tensor<?x127xf32>
  %sum = linalg.reduce { arith.addf } ins(%exp : tensor<?x127xf32>) outs(%init : tensor<?xf32>) dimensions = [1]
  return %sum : tensor<?xf32>
}

// -----

// In a program that is already tiled, each slice of the transposition is computed where it is used.
// CHECK-NOT: linalg.transpose
// CHECK: scf.for
// CHECK: linalg.transpose
// CHECK-SAME: outs($V : tensor<32x8xf32>)
func.func @already_tiled(%x: tensor<2x32xf32>, %weight: tensor<64x32xf32>, %y: tensor<2x64xf32>) -> tensor<2x64xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %e = tensor.empty() : tensor<32x64xf32>
  %transposed = linalg.transpose ins(%weight : tensor<64x32xf32>) outs(%e : tensor<32x64xf32>) permutation = [1, 0]
  %result = scf.for %i = %c0 to %c64 step %c8 iter_args(%carried = %y) -> tensor<2x64xf32> {
    %panel = tensor.extract_slice %transposed[0, %i] [32, 8] [1, 1] : tensor<32x64xf32> to tensor<32x8xf32>
    %init = tensor.extract_slice %carried[0, %i] [2, 8] [1, 1] : tensor<2x64xf32> to tensor<2x8xf32>
    %tile = linalg.matmul ins(%x, %panel : tensor<2x32xf32>, tensor<32x8xf32>) outs(%init : tensor<2x8xf32>) -> tensor<2x8xf32>
    %next = tensor.insert_slice %tile into %carried[0, %i] [2, 8] [1, 1] : tensor<2x8xf32> into tensor<2x64xf32>
    scf.yield %next : tensor<2x64xf32>
  }
  return %result : tensor<2x64xf32>
}

// -----

// The read of the buffer does not move past the store.
// CHECK-NOT: scf.for
func.func @store_between(%m: memref<2048xf32>, %init: tensor<f32>, %x: f32, %i: index) -> tensor<f32> {
  %t = bufferization.to_tensor %m restrict : memref<2048xf32> to tensor<2048xf32>
  %e = tensor.empty() : tensor<2048xf32>
  %exp = linalg.exp ins(%t : tensor<2048xf32>) outs(%e : tensor<2048xf32>) -> tensor<2048xf32>
  memref.store %x, %m[%i] : memref<2048xf32>
  %sum = linalg.reduce { arith.addf } ins(%exp : tensor<2048xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

// -----

// A tensor with no elements cannot be sliced, so its insertion is not tiled.
// CHECK: tensor.insert_slice %arg1 into %arg0[0, 0] [0, 32] [1, 1]
func.func @empty_source(%t: tensor<32x32xf32>, %none: tensor<0x32xf32>, %x: f32) -> tensor<34x34xf32> {
  %inserted = tensor.insert_slice %none into %t[0, 0] [0, 32] [1, 1] : tensor<0x32xf32> into tensor<32x32xf32>
  %once = tensor.pad %inserted low[0, 0] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<32x32xf32> to tensor<33x33xf32>
  %twice = tensor.pad %once low[0, 0] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<33x33xf32> to tensor<34x34xf32>
  return %twice : tensor<34x34xf32>
}
