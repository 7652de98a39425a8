// RUN: --reuse-buffers

!buffer = memref<64xf32>

// The third buffer and the result take over dead buffers.
// CHECK: $(first=$V) = memref.alloc
// CHECK: $(second=$V) = memref.alloc
// CHECK-NOT: memref.alloc
// CHECK: memref.dealloc $first
// CHECK-NEXT: return $second
func.func @chain(%input: !buffer) -> !buffer {
  %a = memref.alloc() : !buffer
  memref.copy %input, %a : !buffer to !buffer
  %b = memref.alloc() : !buffer
  memref.copy %a, %b : !buffer to !buffer
  memref.dealloc %a : !buffer
  %c = memref.alloc() : !buffer
  memref.copy %b, %c : !buffer to !buffer
  memref.dealloc %b : !buffer
  %result = memref.alloc() : !buffer
  memref.copy %c, %result : !buffer to !buffer
  memref.dealloc %c : !buffer
  return %result : !buffer
}

// -----

// Keeping the first buffer during the second would raise the peak, and so might keeping it across the call.
// CHECK: memref.alloc() : memref<64xf32>
// CHECK: memref.alloc() : memref<64xf32>
// CHECK: call @unknown
// CHECK-NEXT: memref.alloc() : memref<64xf32>
func.func private @unknown()
func.func @no_headroom() {
  %a = memref.alloc() : memref<64xf32>
  memref.dealloc %a : memref<64xf32>
  %b = memref.alloc() : memref<64xi32>
  memref.dealloc %b : memref<64xi32>
  %c = memref.alloc() : memref<64xf32>
  memref.dealloc %c : memref<64xf32>
  call @unknown() : () -> ()
  %d = memref.alloc() : memref<64xf32>
  memref.dealloc %d : memref<64xf32>
  return
}

// -----

// The temporaries of the body share one buffer, which then leaves both loops.
// CHECK: @loop_nest(
// CHECK-NEXT: $(buffer=$V) = memref.alloc
// CHECK-NOT: memref.alloc
// CHECK: memref.dealloc $buffer
// CHECK-NEXT: return
func.func @loop_nest() {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %a = memref.alloc() : memref<64xf32>
      memref.dealloc %a : memref<64xf32>
      %b = memref.alloc() : memref<64xf32>
      memref.dealloc %b : memref<64xf32>
    }
  }
  return
}

// -----

// Outside the loop, the buffers of the two arms would be live together.
// CHECK: @two_arms(
// CHECK-NEXT: affine.for
// CHECK-NEXT: scf.if
func.func @two_arms(%condition: i1) {
  affine.for %i = 0 to 4 {
    scf.if %condition {
      %a = memref.alloc() : memref<64xf32>
      memref.dealloc %a : memref<64xf32>
    } else {
      %b = memref.alloc() : memref<64xi32>
      memref.dealloc %b : memref<64xi32>
    }
  }
  return
}

// -----

// A dynamic size leaves only a loop that is known to run.
// CHECK: @dynamic_sizes(
// CHECK-NEXT: arith.addi
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: affine.for
// CHECK: affine.for
// CHECK-NEXT: memref.alloc
func.func @dynamic_sizes(%n: index) {
  affine.for %i = 0 to 4 {
    %size = arith.addi %n, %n : index
    %a = memref.alloc(%size) : memref<?xf32>
    memref.dealloc %a : memref<?xf32>
  }
  affine.for %i = 0 to %n {
    %b = memref.alloc(%n) : memref<?xf32>
    memref.dealloc %b : memref<?xf32>
  }
  return
}

// -----

// Buffers that differ in memory space, alignment or size are not interchangeable, and threads share none.
// CHECK: memref.alloc() : memref<4xf32>
// CHECK: memref.alloc() : memref<4xf32, 1>
// CHECK: memref.alloc() {alignment = 128
// CHECK: memref.alloc
// CHECK: memref.alloc
// CHECK: scf.forall
// CHECK-NEXT: memref.alloc
func.func @different_kinds(%n: index, %m: index) {
  %a = memref.alloc() : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  %b = memref.alloc() : memref<4xf32, 1>
  memref.dealloc %b : memref<4xf32, 1>
  %c = memref.alloc() {alignment = 128} : memref<4xf32>
  memref.dealloc %c : memref<4xf32>
  %d = memref.alloc(%n) : memref<?xf32>
  memref.dealloc %d : memref<?xf32>
  %e = memref.alloc(%m) : memref<?xf32>
  memref.dealloc %e : memref<?xf32>
  scf.forall (%i) in (4) {
    %f = memref.alloc() : memref<4xf32>
    memref.dealloc %f : memref<4xf32>
  }
  return
}

// -----

// Neither the buffers that the loop swaps nor a callee that never allocates keeps the temporary in the loop.
// CHECK: @double_buffered(
// CHECK: memref.alloc() : memref<16xf32>
// CHECK-NEXT: affine.for
func.func private @touch(%buffer: memref<8xf32>) {
  return
}
func.func @double_buffered() -> memref<8xf32> {
  %a = memref.alloc() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  %last:2 = affine.for %i = 0 to 3 iter_args(%front = %a, %back = %b) -> (memref<8xf32>, memref<8xf32>) {
    func.call @touch(%front) : (memref<8xf32>) -> ()
    %temporary = memref.alloc() : memref<16xf32>
    memref.dealloc %temporary : memref<16xf32>
    affine.yield %back, %front : memref<8xf32>, memref<8xf32>
  }
  memref.dealloc %last#1 : memref<8xf32>
  return %last#0 : memref<8xf32>
}
