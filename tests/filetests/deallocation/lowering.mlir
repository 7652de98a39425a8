// RUN: --expand-realloc --buffer-deallocation-simplification --convert-bufferization-to-memref

!any = memref<?x4xf32, strided<[?, ?], offset: ?>>
!gaps = memref<?x4xf32, strided<[?, 2], offset: 3>>

// CHECK: func.func @clones
// CHECK-NOT: bufferization.clone
// CHECK: memref.copy %arg0
// CHECK: memref.reinterpret_cast
// CHECK: memref.copy %arg1
// CHECK: memref.reshape
// CHECK: memref.copy %arg2
func.func @clones(%any: !any, %gaps: !gaps, %unranked: memref<*xf32>) -> (!any, !gaps, memref<*xf32>) {
  %0 = bufferization.clone %any : !any to !any
  %1 = bufferization.clone %gaps : !gaps to !gaps
  %2 = bufferization.clone %unranked : memref<*xf32> to memref<*xf32>
  return %0, %1, %2 : !any, !gaps, memref<*xf32>
}

// CHECK: func.func @reallocs
// CHECK-NOT: memref.realloc
// CHECK: memref.dealloc %arg0
// CHECK: alignment = 8
func.func @reallocs(%a: memref<4xf32>, %n: index) -> memref<?xf32> {
  %smaller = memref.realloc %a : memref<4xf32> to memref<2xf32>
  %any = memref.realloc %smaller(%n) {alignment = 8} : memref<2xf32> to memref<?xf32>
  return %any : memref<?xf32>
}

// CHECK: func.func @realloc_to_nothing
// CHECK-NOT: memref.copy
// CHECK: return
func.func @realloc_to_nothing(%a: memref<?xf32>) -> memref<0xf32> {
  %none = memref.realloc %a : memref<?xf32> to memref<0xf32>
  return %none : memref<0xf32>
}

// CHECK: func.func @aliasing_unknown
// CHECK: arith.cmpi eq
// CHECK: memref.dealloc %arg0
// CHECK: memref.dealloc %arg1
func.func @aliasing_unknown(%a: memref<4xf32>, %b: memref<4xf32>, %kept: memref<4xf32>, %p: i1, %q: i1) -> i1 {
  %r = bufferization.dealloc (%a, %b : memref<4xf32>, memref<4xf32>) if (%p, %q) retain (%kept : memref<4xf32>)
  return %r : i1
}

// CHECK: func.func @aliasing_known
// CHECK: $(x=$V) = memref.alloc
// CHECK-NEXT: scf.if %arg2
// CHECK-NEXT: memref.dealloc $x
// CHECK: return %arg1
func.func @aliasing_known(%a: memref<4xf32>, %p: i1, %q: i1) -> i1 {
  %x = memref.alloc() : memref<4xf32>
  %r = bufferization.dealloc (%a, %x : memref<4xf32>, memref<4xf32>) if (%p, %q) retain (%a : memref<4xf32>)
  return %r : i1
}
