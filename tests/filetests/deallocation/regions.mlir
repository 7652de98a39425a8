// RUN: --ownership-based-buffer-deallocation

!m = memref<4xf32>

// A view keeps its buffer alive, and the free comes before the next allocation.
// CHECK: func.func @after_the_last_use
// CHECK: $(a=$V) = memref.alloc
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc $a
// CHECK-NEXT: memref.alloc
func.func @after_the_last_use(%out: memref<2xf32>) {
  %a = memref.alloc() : !m
  %half = memref.subview %a[0] [2] [1] : !m to memref<2xf32, strided<[1]>>
  memref.copy %half, %out : memref<2xf32, strided<[1]>> to memref<2xf32>
  %unused = memref.alloc() : !m
  return
}

// The old buffer is freed in the branch that replaces it, and no flag is needed.
// CHECK: func.func @replaced_in_a_branch
// CHECK: $(old=$V) = memref.alloc
// CHECK-NEXT: scf.if %arg0 -> (memref<4xf32>)
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc $old
func.func @replaced_in_a_branch(%p: i1) -> !m {
  %old = memref.alloc() : !m
  %r = scf.if %p -> !m {
    %new = memref.alloc() : !m
    memref.copy %old, %new : !m to !m
    scf.yield %new : !m
  } else {
    scf.yield %old : !m
  }
  return %r : !m
}

// Only the first iteration borrows.
// CHECK: func.func @replaced_in_a_loop
// CHECK: -> (memref<4xf32>, i1)
// CHECK: scf.if
// CHECK-NEXT: memref.dealloc
func.func @replaced_in_a_loop(%a: !m, %n: index) {
  %r = scf.for %i = %n to %n step %n iter_args(%old = %a) -> !m {
    %new = memref.alloc() : !m
    memref.copy %old, %new : !m to !m
    scf.yield %new : !m
  }
  memref.copy %r, %a : !m to !m
  return
}

// Both buffers are always owned, so the loop carries no flag.
// CHECK: func.func @swapped
// CHECK: -> (memref<4xf32>, memref<4xf32>)
// CHECK-NOT: scf.if
// CHECK: memref.dealloc
func.func @swapped(%n: index) -> !m {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %r:2 = scf.for %i = %n to %n step %n iter_args(%x = %a, %y = %b) -> (!m, !m) {
    memref.copy %x, %y : !m to !m
    scf.yield %y, %x : !m, !m
  }
  return %r#0 : !m
}

// The owner dies before its alias, so addresses are compared.
// CHECK: func.func @outlived_by_a_borrower
// CHECK: arith.cmpi eq
// CHECK: scf.if
// CHECK-NEXT: memref.dealloc
func.func @outlived_by_a_borrower(%out: !m, %p: i1) {
  %a = memref.alloc() : !m
  %r = arith.select %p, %a, %out : !m
  memref.copy %a, %out : !m to !m
  memref.copy %r, %out : !m to !m
  return
}

// CHECK: func.func @no_free_in_a_mask
// CHECK: vector.mask
// CHECK-NOT: memref.dealloc
// CHECK: } : vector<4xi1>
// CHECK-NEXT: memref.dealloc
func.func @no_free_in_a_mask(%mask: vector<4xi1>, %i: index, %pad: f32) -> vector<4xf32> {
  %a = memref.alloc() : !m
  %v = vector.mask %mask { vector.transfer_read %a[%i], %pad : !m, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK: func.func @parallel
// CHECK: $(shared=$V) = memref.alloc
// CHECK: $(private=$V) = memref.alloc
// CHECK: memref.dealloc $private
// CHECK: scf.forall.in_parallel
// CHECK: memref.dealloc $shared
func.func @parallel(%out: !m) {
  %shared = memref.alloc() : !m
  scf.forall (%i) in (4) {
    %private = memref.alloc() : !m
    memref.copy %shared, %private : !m to !m
  }
  return
}

// CHECK: func.func @existing_frees
// CHECK: $(early=$V) = memref.alloc
// CHECK-NEXT: memref.dealloc $early
// CHECK-NOT: memref.dealloc
// CHECK: memref.dealloc %arg0
// CHECK-NEXT: return
func.func @existing_frees(%argument: !m, %p: i1) {
  %early = memref.alloc() : !m
  %manual = memref.alloc() {bufferization.manual_deallocation} : !m
  scf.if %p {
    memref.dealloc %early : !m
  }
  memref.dealloc %argument : !m
  return
}
