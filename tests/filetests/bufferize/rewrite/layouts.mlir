// RUN: --allow-unregistered-dialect --one-shot-bufferize="bufferize-function-boundaries allow-unknown-ops"

// The two slices share a stride, so only the offset becomes dynamic.
// CHECK: @common_layout(
// CHECK: scf.if %arg0 -> (memref<4xf32, strided<[2], offset: ?>>)
func.func @common_layout(%p: i1) -> tensor<4xf32> {
  %t = arith.constant dense<1.0> : tensor<8xf32>
  %r = scf.if %p -> tensor<4xf32> {
    %s = tensor.extract_slice %t[0] [4] [2] : tensor<8xf32> to tensor<4xf32>
    scf.yield %s : tensor<4xf32>
  } else {
    %s = tensor.extract_slice %t[1] [4] [2] : tensor<8xf32> to tensor<4xf32>
    scf.yield %s : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}

// -----

// The callee's inferred result loses its cast, which the caller makes again.
// CHECK: @erase_shape(
// CHECK-SAME: -> memref<8xf32, strided
func.func private @erase_shape(%t: tensor<8xf32>) -> tensor<?xf32> {
  %u = tensor.cast %t : tensor<8xf32> to tensor<?xf32>
  return %u : tensor<?xf32>
}
// CHECK: @inferred(
// CHECK: call @erase_shape
// CHECK-NEXT: memref.cast %arg0
func.func @inferred(%t: tensor<8xf32>, %i: index) -> f32 {
  %u = call @erase_shape(%t) : (tensor<8xf32>) -> tensor<?xf32>
  %x = tensor.extract %u[%i] : tensor<?xf32>
  return %x : f32
}

// -----

func.func private @overwrite(tensor<*xf32>)
// CHECK: @unranked(
// CHECK: $(new=$V) = memref.reshape
// CHECK-NEXT: memref.copy %arg0, $new
// CHECK-NEXT: call @overwrite($new)
func.func @unranked(%t: tensor<*xf32> {bufferization.writable = false}) {
  call @overwrite(%t) : (tensor<*xf32>) -> ()
  return
}

// -----

// The unknown op may return its operand, which therefore cannot be overwritten.
// CHECK: @unknown_op_result(
// CHECK: "other.view"
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
func.func @unknown_op_result(%t: tensor<8xf32>, %x: f32, %i: index) -> (tensor<8xf32>, tensor<8xf32>) {
  %view = "other.view"(%t) : (tensor<8xf32>) -> tensor<8xf32>
  %u = tensor.insert %x into %t[%i] : tensor<8xf32>
  return %view, %u : tensor<8xf32>, tensor<8xf32>
}

// -----

// A block that is unreachable is erased.
// CHECK: @unreachable(
// CHECK-NOT: ^bb
func.func @unreachable(%t: tensor<8xf32>, %x: f32, %i: index) -> tensor<8xf32> {
  return %t : tensor<8xf32>
^dead:
  %u = tensor.insert %x into %t[%i] : tensor<8xf32>
  return %u : tensor<8xf32>
}

// -----

// A cast that gives a layout stays in the signature. The unused copy is erased.
// CHECK: @kept_cast(
// CHECK-SAME: -> memref<8xf32> {
// CHECK: memref.copy
// CHECK-NOT: memref.copy
func.func @kept_cast(%t: tensor<?xf32>) -> tensor<8xf32> {
  %unused = bufferization.alloc_tensor() copy(%t) : tensor<?xf32>
  %own = bufferization.alloc_tensor() copy(%t) : tensor<?xf32>
  %u = tensor.cast %own : tensor<?xf32> to tensor<8xf32>
  return %u : tensor<8xf32>
}

// -----

// The slice is the whole, so the old elements are not copied.
// CHECK: @whole_slice(
// CHECK-NOT: memref.copy %arg1
func.func @whole_slice(%row: tensor<8xf32>, %t: tensor<1x8xf32> {bufferization.writable = false}) -> tensor<1x8xf32> {
  %u = tensor.insert_slice %row into %t[0, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<1x8xf32>
  return %u : tensor<1x8xf32>
}
