// RUN: --allow-unregistered-dialect --one-shot-bufferize=must-infer-memory-space

func.func @no_model(%t: tensor<8xf32>) {
  // expected-error @below {{has no bufferization model}}
  "other.use"(%t) : (tensor<8xf32>) -> ()
  return
}

// -----

func.func @no_space() -> tensor<8xf32> {
  // expected-error @below {{memory space cannot be inferred}}
  %t = bufferization.alloc_tensor() : tensor<8xf32>
  return %t : tensor<8xf32>
}

// -----

// No crate has a model for this op, so the error names none.
func.func @no_crate(%t: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @below {{has no bufferization model: lower it first}}
  %r = "tosa.abs"(%t) : (tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

func.func @opaque_element(%t: tensor<8x!other.element>, %i: index) -> !other.element {
  // expected-error @below {{a memref cannot have the element type !other.element}}
  %x = tensor.extract %t[%i] : tensor<8x!other.element>
  return %x : !other.element
}

// -----

// expected-error @below {{a memref cannot have the element type !other.element}}
ml_program.global private mutable @opaque_global : tensor<8x!other.element>

// -----

// The collapsed view of a strided memref is a copy, so the write would not reach the memref.
func.func @destination_needs_dense_copy(%m: memref<2x2xf32, strided<[4, 1]>>, %x: tensor<4xf32>) {
  %t = bufferization.to_tensor %m restrict writable : memref<2x2xf32, strided<[4, 1]>> to tensor<2x2xf32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  // expected-error @below {{must write operand #1 in place}}
  %r = bufferization.materialize_in_destination %x in %flat : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

// Either memref may be the destination, and one of them is read afterwards.
func.func @destination_is_selected(%m: memref<4xf32>, %n: memref<4xf32>, %x: tensor<4xf32>, %p: i1, %i: index) -> f32 {
  %a = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
  %b = bufferization.to_tensor %n restrict writable : memref<4xf32> to tensor<4xf32>
  %either = arith.select %p, %a, %b : tensor<4xf32>
  // expected-error @below {{must write operand #1 in place}}
  %r = bufferization.materialize_in_destination %x in %either : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %old = tensor.extract %a[%i] : tensor<4xf32>
  return %old : f32
}
