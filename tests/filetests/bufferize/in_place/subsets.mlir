// RUN: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// The old tensor is read after the write, so the write gets a copy.
// CHECK: @old_value_is_read(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
// CHECK: memref.load %arg0
func.func @old_value_is_read(%t: tensor<8xf32>, %x: f32, %i: index) -> (tensor<8xf32>, f32) {
  %new = tensor.insert %x into %t[%i] : tensor<8xf32>
  %old = tensor.extract %t[%i] : tensor<8xf32>
  return %new, %old : tensor<8xf32>, f32
}

// -----

// Both halves are computed before either is inserted, and neither needs a copy.
// CHECK: @halves(
// CHECK-NOT: memref.copy
// CHECK-NOT: memref.alloc
func.func @halves(%t: tensor<8xf32>) -> tensor<8xf32> {
  %low = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %high = tensor.extract_slice %t[4] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %a = linalg.exp ins(%low : tensor<4xf32>) outs(%low : tensor<4xf32>) -> tensor<4xf32>
  %b = linalg.exp ins(%high : tensor<4xf32>) outs(%high : tensor<4xf32>) -> tensor<4xf32>
  %u = tensor.insert_slice %a into %t[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  %v = tensor.insert_slice %b into %u[4] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %v : tensor<8xf32>
}

// -----

// Even and odd elements are disjoint.
// CHECK: @interleaved(
// CHECK-NOT: memref.copy
// CHECK-NOT: memref.alloc
func.func @interleaved(%t: tensor<8xf32>) -> tensor<8xf32> {
  %even = tensor.extract_slice %t[0] [4] [2] : tensor<8xf32> to tensor<4xf32>
  %odd = tensor.extract_slice %t[1] [4] [2] : tensor<8xf32> to tensor<4xf32>
  %new = linalg.exp ins(%even : tensor<4xf32>) outs(%odd : tensor<4xf32>) -> tensor<4xf32>
  %u = tensor.insert_slice %new into %t[1] [4] [2] : tensor<4xf32> into tensor<8xf32>
  return %u : tensor<8xf32>
}

// -----

// The offset is computed twice, in the same way.
// CHECK: @equal_offsets(
// CHECK-NOT: memref.copy
// CHECK-NOT: memref.alloc
func.func @equal_offsets(%t: tensor<8xf32>, %i: index) -> tensor<8xf32> {
  %from = arith.addi %i, %i : index
  %tile = tensor.extract_slice %t[%from] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %new = linalg.exp ins(%tile : tensor<2xf32>) outs(%tile : tensor<2xf32>) -> tensor<2xf32>
  %to = arith.addi %i, %i : index
  %u = tensor.insert_slice %new into %t[%to] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %u : tensor<8xf32>
}

// -----

// The tile is inserted at another offset, so its old elements must be preserved.
// CHECK: @other_offset(
// CHECK: $(new=$V) = memref.alloc
// CHECK-SAME: memref<2xf32>
// CHECK: linalg.exp
// CHECK-SAME: outs($new
func.func @other_offset(%t: tensor<8xf32>, %i: index, %j: index) -> tensor<8xf32> {
  %tile = tensor.extract_slice %t[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %new = linalg.exp ins(%tile : tensor<2xf32>) outs(%tile : tensor<2xf32>) -> tensor<2xf32>
  %u = tensor.insert_slice %new into %t[%j] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %u : tensor<8xf32>
}

// -----

// The outer view is copied once, and the inner tile is then updated within that copy.
// CHECK: @view_of_read_only(
// CHECK: $(new=$V) = memref.alloc
// CHECK-SAME: memref<4xf32>
// CHECK-NEXT: memref.copy
// CHECK-NOT: memref.copy
// CHECK-NOT: memref.alloc
func.func @view_of_read_only(%t: tensor<8xf32> {bufferization.writable = false}) -> tensor<4xf32> {
  %half = tensor.extract_slice %t[4] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %tile = tensor.extract_slice %half[0] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %new = linalg.exp ins(%tile : tensor<2xf32>) outs(%tile : tensor<2xf32>) -> tensor<2xf32>
  %u = tensor.insert_slice %new into %half[0] [2] [1] : tensor<2xf32> into tensor<4xf32>
  return %u : tensor<4xf32>
}

// -----

// Nothing uses the write, so it is erased instead of getting a copy.
// CHECK: @dead_write(
// CHECK-NEXT: return %arg0
func.func @dead_write(%t: tensor<8xf32>, %x: f32, %i: index) -> tensor<8xf32> {
  %unused = tensor.insert %x into %t[%i] : tensor<8xf32>
  return %t : tensor<8xf32>
}
