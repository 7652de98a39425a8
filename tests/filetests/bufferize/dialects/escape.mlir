// RUN: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

func.func private @through_buffer(%t: tensor<f32>, %x: f32) -> tensor<f32> {
  %m = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  memref.store %x, %m[] : memref<f32>
  %r = bufferization.to_tensor %m restrict writable : memref<f32> to tensor<f32>
  return %r : tensor<f32>
}

// The call's result is stored in the buffer of %t, so the fill needs another.
// CHECK: @caller(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: outs($new
func.func @caller(%t: tensor<f32> {bufferization.writable = true}, %x: f32, %y: f32) -> (f32, f32) {
  %r = func.call @through_buffer(%t, %x) : (tensor<f32>, f32) -> tensor<f32>
  %u = linalg.fill ins(%y : f32) outs(%t : tensor<f32>) -> tensor<f32>
  %a = tensor.extract %r[] : tensor<f32>
  %b = tensor.extract %u[] : tensor<f32>
  return %a, %b : f32, f32
}

// -----

func.func private @wrap(%t: tensor<2xi32>) -> tensor<2xi32> {
  %m = bufferization.to_buffer %t : tensor<2xi32> to memref<2xi32>
  %u = bufferization.to_tensor %m restrict writable : memref<2xi32> to tensor<2xi32>
  return %u : tensor<2xi32>
}

// This function sees no memref, but its result still is stored in its argument's buffer.
func.func private @relay(%t: tensor<2xi32>) -> tensor<2xi32> {
  %u = func.call @wrap(%t) : (tensor<2xi32>) -> tensor<2xi32>
  return %u : tensor<2xi32>
}

// CHECK: @relayed_escape(
// CHECK: call @relay
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: outs($new
func.func @relayed_escape(%x: i32, %i: index) -> (i32, i32) {
  %t = tensor.from_elements %x, %x : tensor<2xi32>
  %kept = func.call @relay(%t) : (tensor<2xi32>) -> tensor<2xi32>
  %one = arith.constant 1 : i32
  %ones = linalg.fill ins(%one : i32) outs(%t : tensor<2xi32>) -> tensor<2xi32>
  %old = tensor.extract %kept[%i] : tensor<2xi32>
  %new = tensor.extract %ones[%i] : tensor<2xi32>
  return %old, %new : i32, i32
}

// -----

// Each iteration reads the buffer of the one before, so the carried tensor cannot be written in that buffer.
// CHECK: @carried_escape(
// CHECK: memref.load
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NEXT: scf.yield $new
func.func @carried_escape(%t: tensor<2xi32>, %first: memref<2xi32>, %x: i32, %i: index, %n: index) -> i32 {
  %r:3 = scf.for %k = %i to %n step %n iter_args(%u = %t, %last = %first, %y = %x) -> (tensor<2xi32>, memref<2xi32>, i32) {
    %v = tensor.insert %y into %u[%i] : tensor<2xi32>
    %old = memref.load %last[%i] : memref<2xi32>
    %m = bufferization.to_buffer %v read_only : tensor<2xi32> to memref<2xi32>
    scf.yield %v, %m, %old : tensor<2xi32>, memref<2xi32>, i32
  }
  return %r#2 : i32
}

// -----

// Both results are one buffer, so the caller may not write the tensor while it has the memref.
func.func private @both(%x: i32) -> (tensor<1xi32>, memref<1xi32>) {
  %t = tensor.from_elements %x : tensor<1xi32>
  %m = bufferization.to_buffer %t read_only : tensor<1xi32> to memref<1xi32>
  return %t, %m : tensor<1xi32>, memref<1xi32>
}

// CHECK: @returned_escape(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.store %arg1, $new
func.func @returned_escape(%x: i32, %y: i32, %i: index) -> (tensor<1xi32>, i32) {
  %t, %m = func.call @both(%x) : (i32) -> (tensor<1xi32>, memref<1xi32>)
  %u = tensor.insert %y into %t[%i] : tensor<1xi32>
  %old = memref.load %m[%i] : memref<1xi32>
  return %u, %old : tensor<1xi32>, i32
}
