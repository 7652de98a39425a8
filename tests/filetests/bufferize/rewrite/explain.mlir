// RUN: --bufferize --explain

// CHECK: @read_later(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
func.func @read_later(%t: tensor<8xf32> {bufferization.writable = true}, %x: f32, %i: index) -> (tensor<8xf32>, tensor<8xf32>) {
  // expected-remark @below {{copy of 32 bytes: it writes a tensor whose old elements are read later}}
  %new = tensor.insert %x into %t[%i] : tensor<8xf32>
  // expected-note @below {{they are read here}}
  return %new, %t : tensor<8xf32>, tensor<8xf32>
}

// -----

// CHECK: @read_only_argument(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
// expected-note @below {{mark it {bufferization.writable = true} if it may be overwritten}}
func.func @read_only_argument(%t: tensor<8xf32>, %x: f32, %i: index) -> tensor<8xf32> {
  // expected-remark @below {{it writes a read-only tensor}}
  %new = tensor.insert %x into %t[%i] : tensor<8xf32>
  return %new : tensor<8xf32>
}

// -----

// CHECK: @returns_argument(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
func.func @returns_argument(%t: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{copy of 32 bytes: the caller must own each result}}
  return %t : tensor<8xf32>
}

// -----

ml_program.global private mutable @state(dense<0.0> : tensor<8xf32>) : tensor<8xf32>
// CHECK: @stores(
// CHECK: memref.copy
// CHECK: memref.copy
func.func @stores(%t: tensor<8xf32>, %m: memref<8xf32>) {
  // expected-remark @below {{the value was not computed in the global}}
  ml_program.global_store @state = %t : tensor<8xf32>
  // expected-remark @below {{the source was not computed in the memref}}
  bufferization.materialize_in_destination %t in writable %m : (tensor<8xf32>, memref<8xf32>) -> ()
  return
}

// -----

// CHECK: @requested_clone(
// CHECK: memref.copy
func.func @requested_clone(%t: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{the op requests a copy}}
  %copy = bufferization.alloc_tensor() copy(%t) : tensor<8xf32>
  return %copy : tensor<8xf32>
}

// -----

func.func private @consume(tensor<4xf32> {bufferization.access = "read"})
// CHECK: @strided_operand(
// CHECK: copy
func.func @strided_operand(%t: tensor<8xf32>) {
  %even = tensor.extract_slice %t[0] [4] [2] : tensor<8xf32> to tensor<4xf32>
  // expected-remark @below {{copy of 16 bytes: the callee's argument has another layout}}
  call @consume(%even) : (tensor<4xf32>) -> ()
  return
}

// -----

// CHECK: @snapshot(
// CHECK: memref.copy
func.func @snapshot(%m: memref<8xf32>, %x: f32, %i: index) -> f32 {
  // expected-remark @below {{the memref may be overwritten or freed while this tensor is live}}
  %t = bufferization.to_tensor %m : memref<8xf32> to tensor<8xf32>
  memref.store %x, %m[%i] : memref<8xf32>
  %old = tensor.extract %t[%i] : tensor<8xf32>
  return %old : f32
}

// -----

// CHECK: @frontend_location(
// CHECK: memref.copy
func.func @frontend_location(%t: tensor<8xf32>) -> tensor<8xf32> {
  // expected-note @+2 {{this op comes from model.py:12:4 (layer.1)}}
  // expected-remark @+1 {{the op requests a copy}}
  %copy = bufferization.alloc_tensor() copy(%t) : tensor<8xf32> loc("layer.1"("model.py":12:4))
  return %copy : tensor<8xf32>
}
