// RUN: --bufferize

// The callee writes one argument and reads the other, so one tensor cannot be both.
func.func private @insert_element(%t: tensor<8xf32>, %u: tensor<8xf32>, %x: f32, %i: index) -> (tensor<8xf32>, f32) {
  %new = tensor.insert %x into %t[%i] : tensor<8xf32>
  %old = tensor.extract %u[%i] : tensor<8xf32>
  return %new, %old : tensor<8xf32>, f32
}
// CHECK: @repeated(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
// CHECK-NEXT: call @insert_element($new, %arg0,
func.func @repeated(%t: tensor<8xf32> {bufferization.writable = true}, %x: f32, %i: index) -> (tensor<8xf32>, f32) {
  %r:2 = call @insert_element(%t, %t, %x, %i) : (tensor<8xf32>, tensor<8xf32>, f32, index) -> (tensor<8xf32>, f32)
  return %r#0, %r#1 : tensor<8xf32>, f32
}

// -----

// Only the inner function of the cycle writes, yet the outer one's caller must copy.
func.func private @ping(%t: tensor<8xf32>, %x: f32, %i: index, %p: i1) -> f32 {
  %r = scf.if %p -> f32 {
    %y = func.call @pong(%t, %x, %i, %p) : (tensor<8xf32>, f32, index, i1) -> f32
    scf.yield %y : f32
  } else {
    %y = tensor.extract %t[%i] : tensor<8xf32>
    scf.yield %y : f32
  }
  return %r : f32
}
func.func private @pong(%t: tensor<8xf32>, %x: f32, %i: index, %p: i1) -> f32 {
  %u = tensor.insert %x into %t[%i] : tensor<8xf32>
  %q = arith.xori %p, %p : i1
  %r = call @ping(%u, %x, %i, %q) : (tensor<8xf32>, f32, index, i1) -> f32
  return %r : f32
}
// CHECK: @recursion(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
// CHECK-NEXT: call @ping($new,
func.func @recursion(%t: tensor<8xf32>, %x: f32, %i: index, %p: i1) -> f32 {
  %r = call @ping(%t, %x, %i, %p) : (tensor<8xf32>, f32, index, i1) -> f32
  return %r : f32
}

// -----

// A function that is called through a value takes buffers too.
func.func private @first(%t: tensor<8xf32>, %i: index) -> f32 {
  %x = tensor.extract %t[%i] : tensor<8xf32>
  return %x : f32
}
// CHECK: @indirect(
// CHECK: call_indirect
// CHECK-SAME: (memref<8xf32>, index) -> f32
func.func @indirect(%t: tensor<8xf32> {bufferization.writable = true}, %i: index) -> f32 {
  %f = func.constant @first : (tensor<8xf32>, index) -> f32
  %x = func.call_indirect %f(%t, %i) : (tensor<8xf32>, index) -> f32
  return %x : f32
}

// -----

func.func @read_only_destination(%source: tensor<8xf32>, %dest: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @below {{bufferization.writable = true}}
  %r = bufferization.materialize_in_destination %source in %dest : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

// The caller must see the write, so it is the old elements that are copied.
// CHECK: @destination_read_later(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg1, $new
// CHECK-NEXT: memref.copy %arg0, %arg1
// CHECK-NEXT: memref.load $new
func.func @destination_read_later(%source: tensor<8xf32>, %dest: tensor<8xf32> {bufferization.writable = true}, %i: index) -> f32 {
  %r = bufferization.materialize_in_destination %source in %dest : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %old = tensor.extract %dest[%i] : tensor<8xf32>
  return %old : f32
}
