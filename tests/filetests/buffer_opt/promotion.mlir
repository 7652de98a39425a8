// RUN: --promote-buffers-to-stack=max-alloc-size-in-bytes=16

// CHECK: @sizes(
// CHECK-NEXT: memref.alloca() {alignment = 64
// CHECK-NEXT: memref.alloc() : memref<5xf32>
// CHECK: memref.alloca($V) : memref<?xindex>
// CHECK-NEXT: memref.alloc($V)
// CHECK-NEXT: memref.alloc()
func.func @sizes(%any: memref<*xf32>, %n: index) -> memref<1xf32> {
  %fits = memref.alloc() {alignment = 64} : memref<4xf32>
  %too_large = memref.alloc() : memref<5xf32>
  %rank = memref.rank %any : memref<*xf32>
  %shape = memref.alloc(%rank) : memref<?xindex>
  %unbounded = memref.alloc(%n) : memref<?xi8>
  %returned = memref.alloc() : memref<1xf32>
  return %returned : memref<1xf32>
}

// CHECK: @frees(
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: arith.constant false
// CHECK: memref.alloc() : memref<3xf32>
func.func @frees(%c: i1, %other: memref<3xf32>) {
  %plain = memref.alloc() : memref<1xf32>
  memref.dealloc %plain : memref<1xf32>
  %conditional = memref.alloc() : memref<2xf32>
  bufferization.dealloc (%other, %conditional : memref<3xf32>, memref<2xf32>) if (%c, %c)
  %renamed = memref.alloc() : memref<3xf32>
  %either = arith.select %c, %renamed, %other : memref<3xf32>
  memref.dealloc %either : memref<3xf32>
  return
}

// CHECK: @sequential(
// CHECK-NEXT: memref.alloca
// CHECK: scf.for
// CHECK-NEXT: memref.alloc()
func.func @sequential(%n: index, %first: memref<2xf32>) {
  %last = scf.for %i = %n to %n step %n iter_args(%old = %first) -> memref<2xf32> {
    %scratch = memref.alloc() : memref<1xf32>
    %carried = memref.alloc() : memref<2xf32>
    scf.yield %carried : memref<2xf32>
  }
  return
}

// CHECK: @parallel(
// CHECK: memref.alloca_scope
// CHECK: scf.forall (
// CHECK-NEXT: memref.alloc()
func.func @parallel(%n: index, %x: f32) {
  scf.forall (%i) in (%n) {
    %scoped = memref.alloc() : memref<f32>
    memref.store %x, %scoped[] : memref<f32>
  }
  scf.forall (%i) in (%n) {
    %no_scope_can_hold_a_loop = memref.alloc() : memref<1xf32>
    scf.for %j = %n to %n step %n {
    }
  }
  return
}

// -----

// Each level of a recursion would hold the buffer.
// CHECK-NOT: memref.alloca
func.func @even() {
  %buffer = memref.alloc() : memref<1xf32>
  memref.dealloc %buffer : memref<1xf32>
  call @odd() : () -> ()
  return
}
func.func @odd() {
  call @even() : () -> ()
  return
}

// -----

// CHECK: memref.alloca() : memref<1xf32, 3>
// CHECK: memref.alloc() : memref<2xf32>
func.func @memory_space_and_escape(%cell: memref<memref<2xf32>>) {
  %local = memref.alloc() : memref<1xf32, 3>
  %stored = memref.alloc() : memref<2xf32>
  memref.store %stored, %cell[] : memref<memref<2xf32>>
  return
}
