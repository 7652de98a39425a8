// RUN: --buffer-results-to-out-params="hoist-static-allocs hoist-dynamic-allocs add-result-attr"

// One allocation, in the outermost caller, which computes the size.
// CHECK: @top(
// CHECK: $(size=$V) = arith.muli
// CHECK-NEXT: memref.alloc($size) {alignment = 64
// CHECK-NOT: memref.alloc
func.func @top(%n: index) -> memref<?xf32> {
  %r = call @middle(%n) : (index) -> memref<?xf32>
  return %r : memref<?xf32>
}
func.func private @middle(%n: index) -> memref<?xf32> {
  %r = call @bottom(%n) : (index) -> memref<?xf32>
  return %r : memref<?xf32>
}
// CHECK: private @bottom(
// CHECK-SAME: {a.note, bufferize.result}
// CHECK-NOT: memref.alloc
func.func private @bottom(%n: index) -> (memref<?xf32> {a.note}) {
  %square = arith.muli %n, %n : index
  %r = memref.alloc(%square) {alignment = 64} : memref<?xf32>
  return %r : memref<?xf32>
}

// -----

// Neither buffer may take the parameter, since both are live at once.
// CHECK: @two_returns(
// CHECK: memref.copy
// CHECK: memref.copy
func.func private @two_returns(%c: i1) -> memref<2xf32> {
  %a = memref.alloc() : memref<2xf32>
  %b = memref.alloc() : memref<2xf32>
  cf.cond_br %c, ^first, ^second
^first:
  return %a : memref<2xf32>
^second:
  return %b : memref<2xf32>
}

// CHECK: @one_buffer_twice(
// CHECK-NOT: memref.alloc
// CHECK: memref.copy
func.func private @one_buffer_twice() -> (memref<2xf32>, i1, memref<2xf32>) {
  %a = memref.alloc() : memref<2xf32>
  %true = arith.constant true
  return %a, %true, %a : memref<2xf32>, i1, memref<2xf32>
}

// -----

// These keep their results.
// CHECK: private @size_from_memory(
// CHECK-SAME: -> memref<?xf32>
func.func private @size_from_memory(%size: memref<index>) -> memref<?xf32> {
  %n = memref.load %size[] : memref<index>
  %r = memref.alloc(%n) : memref<?xf32>
  return %r : memref<?xf32>
}
// CHECK: private @used_as_a_value(
// CHECK-SAME: -> memref<f32>
func.func private @used_as_a_value() -> memref<f32> {
  %r = memref.alloc() : memref<f32>
  return %r : memref<f32>
}
func.func private @declared() -> memref<f32>
func.func @caller(%size: memref<index>) {
  %r = call @size_from_memory(%size) : (memref<index>) -> memref<?xf32>
  %f = constant @used_as_a_value : () -> memref<f32>
  return
}

// -----

// CHECK: ml_program.func private @other_dialect($V: memref<2xf32> {bufferize.result}) {
ml_program.func private @other_dialect() -> memref<2xf32> {
  %r = memref.alloc() : memref<2xf32>
  ml_program.return %r : memref<2xf32>
}
