// RUN: --buffer-loop-hoisting

// Each buffer moves as far as its size allows, together with its free. The inner loop runs whenever the outer one does.
// CHECK: @sizes(
// CHECK: memref.dim
// CHECK-NEXT: $(outer=$V) = memref.alloc
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref<?xi8>
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref<?xi16>
// CHECK-NEXT: arith.divui
// CHECK: memref.dealloc $outer
// CHECK-NEXT: return
func.func @sizes(%n: index, %like: memref<?xf32>) {
  scf.for %i = %n to %n step %n {
    scf.for %j = %n to %n step %n {
      %c0 = arith.constant 0 : index
      %size = memref.dim %like, %c0 : memref<?xf32>
      %outermost = memref.alloc(%size) : memref<?xf32>
      %between = memref.alloc(%i) : memref<?xi8>
      %stays = memref.alloc(%j) : memref<?xi16>
      %may_trap = arith.divui %n, %n : index
      %stays_too = memref.alloc(%may_trap) : memref<?xi32>
      memref.dealloc %outermost : memref<?xf32>
    }
  }
  return
}

// CHECK: @carried_through_a_view(
// CHECK-NEXT: scf.for
func.func @carried_through_a_view(%n: index, %first: memref<?xf32>) {
  %last = scf.for %i = %n to %n step %n iter_args(%old = %first) -> memref<?xf32> {
    %new = memref.alloc() : memref<2xf32>
    %view = memref.cast %new : memref<2xf32> to memref<?xf32>
    scf.yield %view : memref<?xf32>
  }
  return
}

// CHECK: @carried_back_to_the_condition(
// CHECK-NEXT: memref<3xf32>
// CHECK-NEXT: scf.while
// CHECK: do {
// CHECK-NEXT: memref.alloc
func.func @carried_back_to_the_condition(%c: i1, %first: memref<2xf32>) {
  scf.while (%old = %first) : (memref<2xf32>) -> () {
    %scratch = memref.alloc() : memref<3xf32>
    scf.condition(%c)
  } do {
    %new = memref.alloc() : memref<2xf32>
    scf.yield %new : memref<2xf32>
  }
  return
}

// CHECK: @one_for_each_parallel_iteration(
// CHECK-NEXT: scf.forall
// CHECK-NEXT: memref.alloc
func.func @one_for_each_parallel_iteration(%n: index) {
  scf.forall (%i) in (%n) {
    scf.for %j = %n to %n step %n {
      %scratch = memref.alloc() : memref<2xf32>
    }
  }
  return
}

// The branch may guard a dynamic size.
// CHECK: @branch(
// CHECK-NEXT: memref<2xf32>
// CHECK: scf.if
// CHECK-NEXT: memref<?xf32>
func.func @branch(%n: index, %c: i1) {
  scf.for %i = %n to %n step %n {
    scf.if %c {
      %static = memref.alloc() : memref<2xf32>
      %dynamic = memref.alloc(%n) : memref<?xf32>
    }
  }
  return
}

// CHECK: @loop_of_blocks(
// CHECK-NEXT: memref<2xf32>
// CHECK: memref<3xf32>
// CHECK-NEXT: memref<4xf32>
func.func @loop_of_blocks(%c: i1) {
  cf.br ^head
^head:
  %scratch = memref.alloc() : memref<2xf32>
  cf.cond_br %c, ^head, ^end
^end:
  %after_the_loop = memref.alloc() : memref<3xf32>
  cf.br ^next_head
^next_head:
  %just_before_its_loop = memref.alloc() : memref<4xf32>
  cf.cond_br %c, ^next_head, ^exit
^exit:
  return
}

// CHECK: @kept_in_a_table(
// CHECK-NEXT: scf.for
func.func @kept_in_a_table(%n: index, %table: memref<?xmemref<2xf32>>) {
  scf.for %i = %n to %n step %n {
    %entry = memref.alloc() : memref<2xf32>
    memref.store %entry, %table[%i] : memref<?xmemref<2xf32>>
  }
  return
}

// -----

func.func private @consume(%buffer: memref<2xf32>) {
  memref.dealloc %buffer : memref<2xf32>
  return
}

// CHECK: @freed_by_a_callee(
// CHECK-NEXT: scf.for
func.func @freed_by_a_callee(%n: index) {
  scf.for %i = %n to %n step %n {
    %buffer = memref.alloc() : memref<2xf32>
    func.call @consume(%buffer) : (memref<2xf32>) -> ()
  }
  return
}

// -----

// The size is negative if the loop does not run. A constant trip count proves that it runs.
// CHECK: @size_guarded_by_the_bound(
// CHECK: scf.for
// CHECK-NEXT: memref<?xf32>
// CHECK: memref<?xi8>
// CHECK-NEXT: affine.for
func.func @size_guarded_by_the_bound(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.subi %n, %c1 : index
  scf.for %i = %c0 to %n step %c1 {
    %guarded = memref.alloc(%size) : memref<?xf32>
  }
  affine.for %i = 0 to 4 {
    %unguarded = memref.alloc(%size) : memref<?xi8>
  }
  return
}

// CHECK: @large_stack_buffers(
// CHECK-NEXT: memref<4xf32>
// CHECK-NEXT: affine.for
// CHECK-NEXT: memref<?xf32>
// CHECK-NEXT: memref<10000000xf32>
func.func @large_stack_buffers(%n: index, %size: index) {
  affine.for %i = 0 to %n {
    %small = memref.alloca() : memref<4xf32>
    %dynamic = memref.alloca(%size) : memref<?xf32>
    %large = memref.alloca() : memref<10000000xf32>
  }
  return
}
