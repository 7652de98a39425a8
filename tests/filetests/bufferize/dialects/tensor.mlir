// RUN: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// CHECK: @pad_writes_only_its_border(
// CHECK: memref.store
// CHECK-NOT: memref.store
// CHECK: memref.copy %arg0
func.func @pad_writes_only_its_border(%t: tensor<2x3xindex>, %n: index) -> tensor<?x6xindex> {
  %r = tensor.pad %t low[1, 2] high[%n, 1] {
  ^bb0(%i: index, %j: index):
    %sum = arith.addi %i, %j : index
    tensor.yield %sum : index
  } : tensor<2x3xindex> to tensor<?x6xindex>
  return %r : tensor<?x6xindex>
}

// CHECK: @pad_of_empty_has_no_copy(
// CHECK: memref.store
// CHECK-NOT: memref.copy
// CHECK: return
func.func @pad_of_empty_has_no_copy(%x: f32) -> tensor<5xf32> {
  %e = tensor.empty() : tensor<3xf32>
  %r = tensor.pad %e low[0] high[2] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<3xf32> to tensor<5xf32>
  return %r : tensor<5xf32>
}

// CHECK: @concat(
// CHECK: memref.copy %arg0
// CHECK: memref.copy
// CHECK-NOT: memref.copy
// CHECK: return
func.func @concat(%a: tensor<?xf32>, %none: tensor<0xf32>, %x: f32) -> tensor<?xf32> {
  %pair = tensor.from_elements %x, %x : tensor<2xf32>
  %r = tensor.concat dim(0) %a, %pair, %none : (tensor<?xf32>, tensor<2xf32>, tensor<0xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK: @collapse_copies_only_strided_slice(
// CHECK-NOT: memref.copy
// CHECK: memref.collapse_shape
// CHECK: memref.copy
// CHECK: memref.collapse_shape
func.func @collapse_copies_only_strided_slice(%t: tensor<4x6xf32>, %i: index) -> (f32, f32) {
  %rows = tensor.extract_slice %t[1, 0] [2, 6] [1, 1] : tensor<4x6xf32> to tensor<2x6xf32>
  %box = tensor.extract_slice %t[1, 0] [2, 3] [1, 1] : tensor<4x6xf32> to tensor<2x3xf32>
  %view = tensor.collapse_shape %rows [[0, 1]] : tensor<2x6xf32> into tensor<12xf32>
  %copy = tensor.collapse_shape %box [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %x = tensor.extract %view[%i] : tensor<12xf32>
  %y = tensor.extract %copy[%i] : tensor<6xf32>
  return %x, %y : f32, f32
}

// CHECK: @rank_zero(
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @rank_zero(%t: tensor<?xf32>, %n: index) -> tensor<?x1xf32> {
  %scalar = tensor.collapse_shape %t [] : tensor<?xf32> into tensor<f32>
  %r = tensor.expand_shape %scalar [] output_shape [%n, 1] : tensor<f32> into tensor<?x1xf32>
  return %r : tensor<?x1xf32>
}

// CHECK: @gather_and_scatter(
// CHECK: memref.load %arg0[
// CHECK: memref.store $V, %arg0[
// CHECK: return %arg0
func.func @gather_and_scatter(%t: tensor<4x6xf32>, %rows: tensor<3x1xi32>) -> tensor<4x6xf32> {
  %some = tensor.gather %t[%rows] gather_dims([0]) : (tensor<4x6xf32>, tensor<3x1xi32>) -> tensor<3x6xf32>
  %r = tensor.scatter %some into %t[%rows] scatter_dims([0]) unique : (tensor<3x6xf32>, tensor<4x6xf32>, tensor<3x1xi32>) -> tensor<4x6xf32>
  return %r : tensor<4x6xf32>
}

// CHECK: @pad_fills_static_result_size(
// CHECK: $(size=$V) = arith.constant 9
// CHECK: arith.subi $size,
func.func @pad_fills_static_result_size(%t: tensor<?xf32>, %n: index, %x: f32) -> tensor<9xf32> {
  %r = tensor.pad %t low[0] high[%n] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<9xf32>
  return %r : tensor<9xf32>
}

// A stride of one from offset zero is the identity layout.
// CHECK: @expand_prefix(
// CHECK-NOT: memref.copy
// CHECK: into memref<2x3xf32>
func.func @expand_prefix(%t: tensor<9xf32>, %i: index) -> f32 {
  %prefix = tensor.extract_slice %t[0] [6] [1] : tensor<9xf32> to tensor<6xf32>
  %box = tensor.expand_shape %prefix [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %x = tensor.extract %box[%i, %i] : tensor<2x3xf32>
  return %x : f32
}

// CHECK: @pad_keeps_memory_space(
// CHECK: memref.alloc() {alignment = 64 : i64} : memref<6xf32, 1>
func.func @pad_keeps_memory_space(%x: f32, %i: index) -> f32 {
  %empty = bufferization.alloc_tensor() {memory_space = 1 : i64} : tensor<4xf32>
  %source = tensor.insert %x into %empty[%i] : tensor<4xf32>
  %padded = tensor.pad %source low[1] high[1] {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<6xf32>
  %y = tensor.extract %padded[%i] : tensor<6xf32>
  return %y : f32
}
