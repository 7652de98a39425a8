// RUN: --allow-unregistered-dialect --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// CHECK: $(strided=$V) = memref.subview
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy $strided, $copy
// CHECK-NEXT: vector.gather $copy
func.func @gather_from_strided_base(%t: tensor<4x8xf32>, %i: index, %at: vector<4xindex>, %mask: vector<4xi1>, %v: vector<4xf32>) -> vector<4xf32> {
  %base = tensor.extract_slice %t[0, 0] [4, 4] [1, 1] : tensor<4x8xf32> to tensor<4x4xf32>
  %r = vector.gather %base[%i, %i] [%at], %mask, %v : tensor<4x4xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %r : vector<4xf32>
}

// -----

// Whole rows are contiguous, whatever their offset.
// CHECK-NOT: memref.copy
func.func @gather_from_rows(%t: tensor<4x8xf32>, %i: index, %at: vector<4xindex>, %mask: vector<4xi1>, %v: vector<4xf32>) -> vector<4xf32> {
  %base = tensor.extract_slice %t[%i, 0] [2, 8] [1, 1] : tensor<4x8xf32> to tensor<2x8xf32>
  %r = vector.gather %base[%i, %i] [%at], %mask, %v : tensor<2x8xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %r : vector<4xf32>
}

// -----

// The scatter goes to a dense copy, which is then copied back.
// CHECK: $(strided=$V) = memref.subview
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy $strided, $copy
// CHECK-NEXT: vector.scatter $copy
// CHECK: memref.copy $copy,
func.func @scatter_to_strided_base(%t: tensor<8xf32>, %i: index, %at: vector<4xindex>, %mask: vector<4xi1>, %v: vector<4xf32>) -> tensor<8xf32> {
  %base = tensor.extract_slice %t[0] [4] [2] : tensor<8xf32> to tensor<4xf32>
  %new = vector.scatter %base[%i] [%at], %mask, %v : tensor<4xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> -> tensor<4xf32>
  %r = tensor.insert_slice %new into %t[0] [4] [2] : tensor<4xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

// The unranked type hides the stride, so the copy precedes the cast.
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.cast $copy
func.func @reshape_of_selected_unranked_view(%t: tensor<8xf32>, %other: tensor<*xf32>, %p: i1, %shape: tensor<2xindex>) -> tensor<2x2xf32> {
  %even = tensor.extract_slice %t[0] [4] [2] : tensor<8xf32> to tensor<4xf32>
  %unranked = tensor.cast %even : tensor<4xf32> to tensor<*xf32>
  %either = arith.select %p, %unranked, %other : tensor<*xf32>
  %r = tensor.reshape %either(%shape) : (tensor<*xf32>, tensor<2xindex>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// -----

// One copy both protects the argument and changes the memory space.
// CHECK: memref.alloc
// CHECK-SAME: memref<4xf32, 1>
// CHECK-NEXT: memref.copy
// CHECK-NOT: memref.copy
func.func @buffer_in_other_memory_space(%t: tensor<4xf32> {bufferization.writable = false}, %x: f32, %i: index) {
  %m = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32, 1>
  memref.store %x, %m[%i] : memref<4xf32, 1>
  return
}

// -----

// CHECK: scf.for
// CHECK: scf.for
// CHECK: linalg.add
// CHECK-NOT: scf.reduce
func.func @parallel_reduction(%t: tensor<2x2x4xf32>, %init: tensor<4xf32>, %low: index, %high: index, %step: index) -> (tensor<4xf32>, index) {
  %r:2 = scf.parallel (%i, %j) = (%low, %low) to (%high, %high) step (%step, %step) init (%init, %low) -> (tensor<4xf32>, index) {
    %row = tensor.extract_slice %t[%i, %j, 0] [1, 1, 4] [1, 1, 1] : tensor<2x2x4xf32> to tensor<4xf32>
    scf.reduce(%row, %j : tensor<4xf32>, index) {
    ^bb0(%a: tensor<4xf32>, %b: tensor<4xf32>):
      %sum = linalg.add ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
      scf.reduce.return %sum : tensor<4xf32>
    }, {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }
  }
  return %r#0, %r#1 : tensor<4xf32>, index
}

// -----

// As in MLIR, a nested module is left to a pass of its own.
// CHECK: @inner(%arg0: tensor<4xf32>)
// CHECK: @outer(%arg0: memref<4xf32>)
module @nested {
  func.func @inner(%t: tensor<4xf32>) -> tensor<4xf32> {
    return %t : tensor<4xf32>
  }
}
func.func @outer(%t: tensor<4xf32>) -> tensor<4xf32> {
  return %t : tensor<4xf32>
}

// -----

// A dead op needs no model.
// CHECK-NOT: unrealized_conversion_cast
func.func @dead_op_without_model(%x: f32) {
  %t = builtin.unrealized_conversion_cast %x : f32 to tensor<4xf32>
  %u = builtin.unrealized_conversion_cast %t : tensor<4xf32> to tensor<8xf32>
  return
}
