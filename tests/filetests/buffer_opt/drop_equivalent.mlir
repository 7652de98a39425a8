// RUN: --drop-equivalent-buffer-results

// CHECK: @public_keeps_its_results(
// CHECK-SAME: -> (memref<?xf32>, memref<2xf32>)
func.func @public_keeps_its_results(%a: memref<2xf32>, %b: memref<2xf32>, %c: i1) -> (memref<?xf32>, memref<2xf32>) {
  %r:2 = call @passes_on(%a, %b, %c) : (memref<2xf32>, memref<2xf32>, i1) -> (memref<?xf32>, memref<2xf32>)
  return %r#0, %r#1 : memref<?xf32>, memref<2xf32>
}

// CHECK: private @passes_on(
// CHECK-SAME: -> memref<2xf32> {
func.func private @passes_on(%a: memref<2xf32>, %b: memref<2xf32>, %c: i1) -> (memref<?xf32>, memref<2xf32>) {
  %r:2 = call @one_of_two(%a, %b, %c) : (memref<2xf32>, memref<2xf32>, i1) -> (memref<?xf32>, memref<2xf32>)
  return %r#0, %r#1 : memref<?xf32>, memref<2xf32>
}

// CHECK: private @one_of_two(
// CHECK-SAME: -> (memref<2xf32> {a.note})
func.func private @one_of_two(%a: memref<2xf32>, %b: memref<2xf32>, %c: i1) -> (memref<?xf32>, memref<2xf32> {a.note}) {
  %cast = memref.cast %a : memref<2xf32> to memref<?xf32>
  cf.cond_br %c, ^first, ^second
^first:
  return %cast, %a : memref<?xf32>, memref<2xf32>
^second:
  return %cast, %b : memref<?xf32>, memref<2xf32>
}
