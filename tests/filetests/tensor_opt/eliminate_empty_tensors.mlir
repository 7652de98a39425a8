// RUN: --eliminate-empty-tensors

// The offset is hoisted, and the slice is viewed through the inverse of the reshape.
// CHECK: arith.addi
// CHECK-NEXT: $(slice=$V) = tensor.extract_slice %arg0
// CHECK-NEXT: $(view=$V) = tensor.expand_shape $slice
// CHECK-NEXT: linalg.fill $(=.*) outs($view :
func.func @through_reshape(%t: tensor<8x6xf32>, %x: f32, %i: index) -> tensor<8x6xf32> {
  %e = tensor.empty() : tensor<2x3xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<2x3xf32>) -> tensor<2x3xf32>
  %flat = tensor.collapse_shape %f [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %row = arith.addi %i, %i : index
  %r = tensor.insert_slice %flat into %t[%row, 0] [1, 6] [1, 1] : tensor<6xf32> into tensor<8x6xf32>
  return %r : tensor<8x6xf32>
}

// -----

// The slice is not contiguous, so it cannot be viewed as one row.
// CHECK: tensor.empty
// CHECK-NOT: tensor.extract_slice
func.func @non_contiguous_slice(%t: tensor<8x6xf32>, %x: f32) -> tensor<8x6xf32> {
  %e = tensor.empty() : tensor<6xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<6xf32>) -> tensor<6xf32>
  %matrix = tensor.expand_shape %f [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %r = tensor.insert_slice %matrix into %t[0, 0] [2, 3] [1, 1] : tensor<2x3xf32> into tensor<8x6xf32>
  return %r : tensor<8x6xf32>
}

// -----

// The offset is read from the source, so the slice is not available before it.
// CHECK: tensor.empty
// CHECK-NOT: tensor.extract_slice
func.func @offset_depends_on_source(%t: tensor<8xindex>, %x: index) -> tensor<8xindex> {
  %e = tensor.empty() : tensor<2xindex>
  %f = linalg.fill ins(%x : index) outs(%e : tensor<2xindex>) -> tensor<2xindex>
  %offset = tensor.extract %f[%x] : tensor<2xindex>
  %r = tensor.insert_slice %f into %t[%offset] [2] [1] : tensor<2xindex> into tensor<8xindex>
  return %r : tensor<8xindex>
}

// -----

// Only the branch that starts from an empty tensor changes.
// CHECK: $(slice=$V) = tensor.extract_slice %arg0
// CHECK: linalg.fill $(=.*) outs($slice :
// CHECK: linalg.fill $(=.*) outs(%arg1 :
func.func @one_branch(%t: tensor<8xf32>, %other: tensor<2xf32>, %x: f32, %c: i1) -> tensor<8xf32> {
  %source = scf.if %c -> tensor<2xf32> {
    %e = tensor.empty() : tensor<2xf32>
    %f = linalg.fill ins(%x : f32) outs(%e : tensor<2xf32>) -> tensor<2xf32>
    scf.yield %f : tensor<2xf32>
  } else {
    %g = linalg.fill ins(%x : f32) outs(%other : tensor<2xf32>) -> tensor<2xf32>
    scf.yield %g : tensor<2xf32>
  }
  %r = tensor.insert_slice %source into %t[3] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

// The load must see the old elements of the memref.
// CHECK-NOT: bufferization.to_tensor
// CHECK: tensor.empty
func.func @memref_read_in_between(%m: memref<2xf32>, %x: f32, %i: index) -> f32 {
  %e = tensor.empty() : tensor<2xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<2xf32>) -> tensor<2xf32>
  %old = memref.load %m[%i] : memref<2xf32>
  bufferization.materialize_in_destination %f in restrict writable %m : (tensor<2xf32>, memref<2xf32>) -> ()
  return %old : f32
}

// -----

// The destination is an argument of the reduction region, so no slice of it exists where the source is computed.
// CHECK-NOT: tensor.extract_slice
// CHECK: return
func.func @reduction(%x: tensor<4xf32>, %y: tensor<2xf32>, %n: index, %one: index) -> tensor<4xf32> {
  %outside = tensor.empty() : tensor<2xf32>
  %r = scf.parallel (%i) = (%one) to (%n) step (%one) init (%x) -> tensor<4xf32> {
    %source = linalg.exp ins(%y : tensor<2xf32>) outs(%outside : tensor<2xf32>) -> tensor<2xf32>
    scf.reduce(%x : tensor<4xf32>) {
    ^bb0(%lhs: tensor<4xf32>, %rhs: tensor<4xf32>):
      %0 = tensor.insert_slice %source into %lhs[0] [2] [1] : tensor<2xf32> into tensor<4xf32>
      scf.reduce.return %0 : tensor<4xf32>
    }
  }
  return %r : tensor<4xf32>
}

// -----

// The fill stays in the default memory space.
// CHECK: $(empty=$V) = tensor.empty
// CHECK: linalg.fill $(=.*) outs($empty :
func.func @destination_in_another_memory_space(%x: f32) -> tensor<4xf32> {
  %other = bufferization.alloc_tensor() {memory_space = 3 : i64} : tensor<4xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %filled = linalg.fill ins(%x : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %copied = linalg.copy ins(%filled : tensor<4xf32>) outs(%other : tensor<4xf32>) -> tensor<4xf32>
  return %copied : tensor<4xf32>
}
