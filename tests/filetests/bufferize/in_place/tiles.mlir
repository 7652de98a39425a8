// RUN: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// The outer tile has a dynamic offset and size, which are invariant in the inner loop.
// CHECK-NOT: memref.copy
func.func @uneven_tiles_in_two_levels(%t: tensor<10xf32>) -> tensor<10xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  %r = scf.for %i = %c0 to %c10 step %c4 iter_args(%whole = %t) -> tensor<10xf32> {
    %size = affine.min affine_map<(i) -> (4, 10 - i)>(%i)
    %tile = tensor.extract_slice %whole[%i] [%size] [1] : tensor<10xf32> to tensor<?xf32>
    %done = scf.forall (%j) in (%size) shared_outs(%shared = %tile) -> tensor<?xf32> {
      %element = tensor.extract_slice %shared[%j] [1] [1] : tensor<?xf32> to tensor<1xf32>
      %new = linalg.exp ins(%element : tensor<1xf32>) outs(%element : tensor<1xf32>) -> tensor<1xf32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %new into %shared[%j] [1] [1] : tensor<1xf32> into tensor<?xf32>
      }
    }
    %next = tensor.insert_slice %done into %whole[%i] [%size] [1] : tensor<?xf32> into tensor<10xf32>
    scf.yield %next : tensor<10xf32>
  }
  return %r : tensor<10xf32>
}

// -----

// The offset of the read changes in each iteration, so it may reach an element that an earlier one wrote.
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: outs($new
func.func @offset_varies_in_loop(%t: tensor<8xf32>, %x: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %x) -> f32 {
    %j = arith.addi %i, %c1 : index
    %element = tensor.extract_slice %t[%j] [1] [1] : tensor<8xf32> to tensor<1xf32>
    %new = linalg.fill ins(%sum : f32) outs(%element : tensor<1xf32>) -> tensor<1xf32>
    %a = tensor.extract %new[%c0] : tensor<1xf32>
    %b = tensor.extract %t[%i] : tensor<8xf32>
    %next = arith.addf %a, %b : f32
    scf.yield %next : f32
  }
  return %r : f32
}

// -----

// Both offsets are linear in %i, and differ by the size of the tiles.
// CHECK-NOT: memref.copy
func.func @adjacent_symbolic_tiles(%t: tensor<?xf32>, %i: index) -> tensor<?xf32> {
  %first = affine.apply affine_map<(i) -> (i * 8)>(%i)
  %second = affine.apply affine_map<(i) -> (i * 8 + 4)>(%i)
  %source = tensor.extract_slice %t[%first] [4] [1] : tensor<?xf32> to tensor<4xf32>
  %tile = tensor.extract_slice %t[%second] [4] [1] : tensor<?xf32> to tensor<4xf32>
  %new = linalg.add ins(%source, %tile : tensor<4xf32>, tensor<4xf32>) outs(%tile : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.insert_slice %new into %t[%second] [4] [1] : tensor<4xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// Each iteration reads only its own tile of the initial tensor.
// CHECK-NOT: memref.copy
func.func @tiles_of_initial_value(%t: tensor<16xf32>) -> tensor<16xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %r = scf.for %i = %c0 to %c12 step %c4 iter_args(%outer = %t) -> tensor<16xf32> {
    %done = scf.for %j = %c0 to %c4 step %c2 iter_args(%inner = %outer) -> tensor<16xf32> {
      %offset = arith.addi %i, %j : index
      %tile = tensor.extract_slice %t[%offset] [2] [1] : tensor<16xf32> to tensor<2xf32>
      %new = linalg.exp ins(%tile : tensor<2xf32>) outs(%tile : tensor<2xf32>) -> tensor<2xf32>
      %next = tensor.insert_slice %new into %inner[%offset] [2] [1] : tensor<2xf32> into tensor<16xf32>
      scf.yield %next : tensor<16xf32>
    }
    scf.yield %done : tensor<16xf32>
  }
  return %r : tensor<16xf32>
}

// -----

// The tiles overlap, so the initial tensor is kept.
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $copy
func.func @overlapping_tiles_of_initial_value(%t: tensor<16xf32>) -> tensor<16xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %r = scf.for %i = %c0 to %c12 step %c4 iter_args(%outer = %t) -> tensor<16xf32> {
    %done = scf.for %j = %c0 to %c4 step %c2 iter_args(%inner = %outer) -> tensor<16xf32> {
      %offset = arith.addi %i, %j : index
      %tile = tensor.extract_slice %t[%offset] [3] [1] : tensor<16xf32> to tensor<3xf32>
      %new = linalg.exp ins(%tile : tensor<3xf32>) outs(%tile : tensor<3xf32>) -> tensor<3xf32>
      %next = tensor.insert_slice %new into %inner[%offset] [3] [1] : tensor<3xf32> into tensor<16xf32>
      scf.yield %next : tensor<16xf32>
    }
    scf.yield %done : tensor<16xf32>
  }
  return %r : tensor<16xf32>
}

// -----

// CHECK-NOT: memref.copy
func.func @parallel_tiles_of_initial_value(%t: tensor<8xf32>) -> tensor<8xf32> {
  %r = scf.forall (%i) = (0) to (8) step (4) shared_outs(%shared = %t) -> tensor<8xf32> {
    %source = tensor.extract_slice %t[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
    %tile = tensor.extract_slice %shared[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
    %new = linalg.exp ins(%source : tensor<4xf32>) outs(%tile : tensor<4xf32>) -> tensor<4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %new into %shared[%i] [4] [1] : tensor<4xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}

// -----

// The slice is saved, because it is smaller than the destination.
// CHECK: memref.alloc
// CHECK-SAME: memref<2xf32>
// CHECK-NOT: memref.alloc
// CHECK: memref.store %arg1, %arg0
func.func @live_slice_is_smaller(%t: tensor<64xf32>, %x: f32, %i: index, %j: index) -> (tensor<64xf32>, f32) {
  %slice = tensor.extract_slice %t[%i] [2] [1] : tensor<64xf32> to tensor<2xf32>
  %new = tensor.insert %x into %t[%j] : tensor<64xf32>
  %old = tensor.extract %slice[%j] : tensor<2xf32>
  return %new, %old : tensor<64xf32>, f32
}

// -----

// The dense copy for the reshape has no other use, so it is written in place.
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NOT: memref.copy
func.func @dense_copy_is_written(%t: tensor<4x4xf32> {bufferization.writable = false}, %x: f32, %i: index) -> tensor<4xf32> {
  %corner = tensor.extract_slice %t[0, 0] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2x2xf32>
  %flat = tensor.collapse_shape %corner [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %new = tensor.insert %x into %flat[%i] : tensor<4xf32>
  return %new : tensor<4xf32>
}

// -----

// A tile that needs no padding is read where it is.
// CHECK-NOT: memref.alloc
func.func @tile_without_padding(%t: tensor<8xf32>, %x: f32, %i: index) -> f32 {
  %tile = tensor.extract_slice %t[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %padded = tensor.pad %tile nofold low[0] high[0] {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<4xf32>
  %y = tensor.extract %padded[%i] : tensor<4xf32>
  return %y : f32
}
