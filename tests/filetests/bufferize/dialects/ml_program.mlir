// RUN: --bufferize

// What was loaded outlives a store that a callee makes.
ml_program.global private mutable @state(dense<1.0> : tensor<2xf32>) : tensor<2xf32>
func.func private @reset(%t: tensor<2xf32>) {
  ml_program.global_store @state = %t : tensor<2xf32>
  return
}
// CHECK: @exchange(
// CHECK: $(state=$V) = memref.get_global
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy $state, $new
// CHECK-NEXT: call @reset
func.func @exchange(%t: tensor<2xf32>, %i: index) -> f32 {
  %old = ml_program.global_load @state : tensor<2xf32>
  call @reset(%t) : (tensor<2xf32>) -> ()
  %x = tensor.extract %old[%i] : tensor<2xf32>
  return %x : f32
}
// -----
// Each kind of global. A load that nothing overwrites is not copied.
ml_program.global private @table(dense<[1, 2]> : tensor<2xi32>) : tensor<2xi32>
ml_program.global public @elsewhere(#ml_program.extern<tensor<2xi32>>) : tensor<2xi32>
ml_program.global private mutable @unset : tensor<2xi32>
ml_program.global private mutable @scalar(0 : i32) : i32
// CHECK: @look_up(
// CHECK-NOT: memref.copy
// CHECK-NOT: memref.alloc
func.func @look_up(%i: index) -> i32 {
  %table = ml_program.global_load_const @table : tensor<2xi32>
  %x = tensor.extract %table[%i] : tensor<2xi32>
  ml_program.global_store @scalar = %x : i32
  return %x : i32
}
// -----
// expected-error @+1 {{needs a static shape}}
ml_program.global private mutable @growing : tensor<?xf32>
