// RUN: --allow-unregistered-dialect --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

ml_program.global private mutable @state(dense<0.0> : tensor<8xf32>) : tensor<8xf32>
// CHECK: $(state=$V) = memref.get_global
// CHECK-NOT: memref.copy
// CHECK: memref.store %arg0, $state
// CHECK-NOT: memref.copy
func.func @updated_in_loop(%x: f32, %low: index, %high: index, %step: index) -> f32 {
  %old = ml_program.global_load @state : tensor<8xf32>
  %new = scf.for %i = %low to %high step %step iter_args(%t = %old) -> tensor<8xf32> {
    %u = tensor.insert %x into %t[%i] : tensor<8xf32>
    scf.yield %u : tensor<8xf32>
  }
  ml_program.global_store @state = %new : tensor<8xf32>
  %y = tensor.extract %new[%low] : tensor<8xf32>
  return %y : f32
}

// -----

// The store may not run, so the global keeps its elements until it does.
ml_program.global private mutable @state(dense<0.0> : tensor<8xf32>) : tensor<8xf32>
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.store %arg0, $copy
func.func @stored_conditionally(%x: f32, %i: index, %p: i1) {
  %old = ml_program.global_load @state : tensor<8xf32>
  %new = tensor.insert %x into %old[%i] : tensor<8xf32>
  scf.if %p {
    ml_program.global_store @state = %new : tensor<8xf32>
  }
  return
}

// -----

ml_program.global private mutable @state(dense<0.0> : tensor<8xf32>) : tensor<8xf32>
func.func private @read_state(%i: index) -> f32 {
  %t = ml_program.global_load @state : tensor<8xf32>
  %x = tensor.extract %t[%i] : tensor<8xf32>
  return %x : f32
}
// CHECK: @read_by_callee_before_store(
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.store %arg0, $copy
func.func @read_by_callee_before_store(%x: f32, %i: index) -> f32 {
  %old = ml_program.global_load @state : tensor<8xf32>
  %new = tensor.insert %x into %old[%i] : tensor<8xf32>
  %y = call @read_state(%i) : (index) -> f32
  ml_program.global_store @state = %new : tensor<8xf32>
  return %y : f32
}

// -----

ml_program.global private mutable @state(dense<0.0> : tensor<8xf32>) : tensor<8xf32>
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.store %arg0, $copy
func.func @older_load_is_live(%x: f32, %i: index) -> f32 {
  %older = ml_program.global_load @state : tensor<8xf32>
  %old = ml_program.global_load @state : tensor<8xf32>
  %new = tensor.insert %x into %old[%i] : tensor<8xf32>
  %y = tensor.extract %older[%i] : tensor<8xf32>
  ml_program.global_store @state = %new : tensor<8xf32>
  return %y : f32
}

// -----

// After the store the tensor is still the global, so the second write gets a copy.
ml_program.global private mutable @state(dense<0.0> : tensor<8xf32>) : tensor<8xf32>
// CHECK: memref.store
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.store %arg0, $copy
func.func @written_after_store(%x: f32, %i: index, %j: index) -> tensor<8xf32> {
  %old = ml_program.global_load @state : tensor<8xf32>
  %new = tensor.insert %x into %old[%i] : tensor<8xf32>
  ml_program.global_store @state = %new : tensor<8xf32>
  %later = tensor.insert %x into %new[%j] : tensor<8xf32>
  return %later : tensor<8xf32>
}
