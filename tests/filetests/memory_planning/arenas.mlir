// RUN: --plan-memory

// Two buffers are live at a time, so the third gets the offset of the first.
// CHECK: @disjoint_lifetimes(
// CHECK-NEXT: memref<512xi8>
// CHECK-NOT: memref.alloc
func.func @disjoint_lifetimes(%in: memref<64xf32>, %out: memref<64xf32>) {
  %a = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.copy %in, %a : memref<64xf32> to memref<64xf32>
  %b = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.copy %a, %b : memref<64xf32> to memref<64xf32>
  memref.dealloc %a : memref<64xf32>
  %c = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.copy %b, %c : memref<64xf32> to memref<64xf32>
  memref.dealloc %b : memref<64xf32>
  memref.copy %c, %out : memref<64xf32> to memref<64xf32>
  memref.dealloc %c : memref<64xf32>
  return
}

// -----

// One arena for both would still be held when the result is made, and raise the peak.
// CHECK: @result_counts(
// CHECK-NOT: memref.view
func.func @result_counts(%in: memref<64xf32>) -> memref<64xf32> {
  %a = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.copy %in, %a : memref<64xf32> to memref<64xf32>
  %b = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.copy %a, %b : memref<64xf32> to memref<64xf32>
  memref.dealloc %a : memref<64xf32>
  %result = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.copy %b, %result : memref<64xf32> to memref<64xf32>
  memref.dealloc %b : memref<64xf32>
  return %result : memref<64xf32>
}

// -----

// The loop's buffer fits in the outer arena. The branch's does not: a run that skips it must not pay for it.
// CHECK: @regions(
// CHECK: memref.alloc() {alignment = 64 : i64} : memref<256xi8>
// CHECK: scf.for
// CHECK-NEXT: memref.view
// CHECK: scf.if
// CHECK-NEXT: memref.alloc
func.func @regions(%n: index, %rare: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.dealloc %a : memref<64xf32>
  scf.for %i = %c0 to %n step %c1 {
    %b = memref.alloc() {alignment = 64} : memref<16xf64>
    memref.dealloc %b : memref<16xf64>
  }
  scf.if %rare {
    %huge = memref.alloc() {alignment = 64} : memref<4096xf32>
    memref.dealloc %huge : memref<4096xf32>
  }
  return
}

// -----

// Each thread has an arena of its own, and so has each memory space.
// CHECK: @threads_and_spaces(
// CHECK-NEXT: memref<256xi8, 1>
// CHECK: scf.forall
// CHECK-NEXT: memref<256xi8>
func.func @threads_and_spaces() {
  %a = memref.alloc() {alignment = 64} : memref<64xf32, 1>
  memref.dealloc %a : memref<64xf32, 1>
  %b = memref.alloc() {alignment = 64} : memref<64xi32, 1>
  memref.dealloc %b : memref<64xi32, 1>
  %c = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.dealloc %c : memref<64xf32>
  scf.forall (%thread) in (4) {
    %d = memref.alloc() {alignment = 64} : memref<64xf32>
    memref.dealloc %d : memref<64xf32>
    %e = memref.alloc() {alignment = 64} : memref<64xi1>
    memref.dealloc %e : memref<64xi1>
  }
  return
}

// -----

// The first two sizes are multiples of one number, however it is computed. The third is not.
// CHECK: @dynamic(
// CHECK: memref.view
// CHECK: memref.view
// CHECK: memref.alloc($V) {alignment = 64 : i64} : memref<?x16xf32>
func.func @dynamic(%in: memref<?x16xf32>, %other: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = memref.dim %in, %c0 : memref<?x16xf32>
  %twice = arith.muli %n, %c2 : index
  %a = memref.alloc(%twice) {alignment = 64} : memref<?x16xf32>
  memref.dealloc %a : memref<?x16xf32>
  %again = memref.dim %in, %c0 : memref<?x16xf32>
  %b = memref.alloc(%again) {alignment = 64} : memref<?x16xf32>
  memref.dealloc %b : memref<?x16xf32>
  %c = memref.alloc(%other) {alignment = 64} : memref<?x16xf32>
  memref.dealloc %c : memref<?x16xf32>
  return
}

// -----

// A callee may allocate any amount, so no arena is idle across a call.
func.func private @unknown()
// CHECK: @call(
// CHECK-NOT: memref.view
func.func @call() {
  %a = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.dealloc %a : memref<64xf32>
  call @unknown() : () -> ()
  %b = memref.alloc() {alignment = 64} : memref<64xf32>
  memref.dealloc %b : memref<64xf32>
  return
}
