// RUN: --buffer-deallocation

!m = memref<4xf32>

// A clone would hide the store from the caller, so the allocation is hoisted.
// CHECK: func.func @hoisted
// CHECK-NEXT: $(new=$V) = memref.alloc
// CHECK: memref.store
// CHECK-NEXT: memref.dealloc $new
func.func @hoisted(%a: !m, %p: i1, %i: index, %x: f32) {
  %r = scf.if %p -> !m {
    scf.yield %a : !m
  } else {
    %new = memref.alloc() : !m
    scf.yield %new : !m
  }
  memref.store %x, %r[%i] : !m
  return
}

// The allocation cannot leave the loop, and the argument is only read.
// CHECK: func.func @cloned
// CHECK-NEXT: bufferization.clone %arg0
// CHECK-NOT: scf.if
// CHECK: return
func.func @cloned(%a: !m, %n: index) -> !m {
  %r = scf.for %i = %n to %n step %n iter_args(%old = %a) -> !m {
    %new = memref.alloc() : !m
    memref.copy %old, %new : !m to !m
    scf.yield %new : !m
  }
  return %r : !m
}

// CHECK: func.func @neither
// CHECK-NOT: bufferization.clone
// CHECK: scf.if
func.func @neither(%a: !m, %n: index, %x: f32) {
  %r = scf.for %i = %n to %n step %n iter_args(%old = %a) -> !m {
    memref.store %x, %old[%i] : !m
    %new = memref.alloc() : !m // expected-warning {{keeps a run-time ownership flag}}
    scf.yield %new : !m
  }
  return
}
