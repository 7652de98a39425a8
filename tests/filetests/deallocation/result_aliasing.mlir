// RUN: --ownership-based-buffer-deallocation

memref.global "private" @state : memref<i32> = dense<0>

// Callers in the module get the global itself, and outside callers a copy.
// CHECK: func.func @get_state()
// CHECK-NEXT: $(state=$V) = call @get_state_body()
// CHECK-NEXT: bufferization.clone $state
// CHECK: func.func private @get_state_body()
// CHECK-NOT: bufferization.clone
// CHECK: func.func @set_state
// CHECK-NEXT: call @get_state_body()
// CHECK-NOT: memref.dealloc
func.func @get_state() -> memref<i32> {
  %state = memref.get_global @state : memref<i32>
  return %state : memref<i32>
}

func.func @set_state(%x: i32) {
  %state = call @get_state() : () -> memref<i32>
  memref.store %x, %state[] : memref<i32>
  return
}

// -----

memref.global "private" @state : memref<i32> = dense<0>

// CHECK: func.func private @global_or_new(%arg0: i1) -> (memref<i32>, i1)
// CHECK-NOT: bufferization.clone
// CHECK: memref.store
// CHECK-NEXT: scf.if
// CHECK-NEXT: memref.dealloc
func.func private @global_or_new(%p: i1) -> memref<i32> {
  cf.cond_br %p, ^global, ^new
^global:
  %state = memref.get_global @state : memref<i32>
  return %state : memref<i32>
^new:
  %new = memref.alloc() : memref<i32>
  return %new : memref<i32>
}

func.func @caller(%p: i1, %x: i32) {
  %either = call @global_or_new(%p) : (i1) -> memref<i32>
  memref.store %x, %either[] : memref<i32>
  return
}

// -----

// CHECK-NOT: bufferization.clone
// CHECK: memref.store
// CHECK-NOT: memref.dealloc
// CHECK: memref.load
// CHECK-NEXT: memref.dealloc
// CHECK-NEXT: return
func.func private @two_views() -> (memref<1xi32>, memref<?xi32>) {
  %a = memref.alloc() : memref<1xi32>
  %view = memref.cast %a : memref<1xi32> to memref<?xi32>
  return %a, %view : memref<1xi32>, memref<?xi32>
}

func.func @caller(%i: index, %x: i32) -> i32 {
  %a, %view = call @two_views() : () -> (memref<1xi32>, memref<?xi32>)
  memref.store %x, %a[%i] : memref<1xi32>
  %y = memref.load %view[%i] : memref<?xi32>
  return %y : i32
}

// -----

memref.global "private" constant @constant : memref<i32> = dense<1>

// A copy of the constant for the first result would separate it from the second.
// CHECK: func.func private @constant_or_new_twice(%arg0: i1) -> (memref<i32>, memref<i32>, i1)
// CHECK-NOT: bufferization.clone
// CHECK: func.func @caller
func.func private @constant_or_new_twice(%p: i1) -> (memref<i32>, memref<i32>) {
  %constant = memref.get_global @constant : memref<i32>
  %new = memref.alloc() : memref<i32>
  %either = arith.select %p, %constant, %new : memref<i32>
  return %either, %either : memref<i32>, memref<i32>
}

func.func @caller(%p: i1) -> memref<i32> {
  %first, %second = call @constant_or_new_twice(%p) : (i1) -> (memref<i32>, memref<i32>)
  return %second : memref<i32>
}

// -----

// CHECK-NOT: bufferization.clone
// CHECK-NOT: memref.dealloc
// CHECK: gpu.dealloc
func.func @allocate_on_device() -> memref<4xi32> {
  %a = gpu.alloc () : memref<4xi32>
  return %a : memref<4xi32>
}

func.func @caller() {
  %a = call @allocate_on_device() : () -> memref<4xi32>
  gpu.dealloc %a : memref<4xi32>
  return
}

// -----

func.func private @update(memref<i32> {bufferization.access = "read-write"}) -> memref<i32>

// The definition may return its argument, so the argument is only freed if the result is another buffer.
// CHECK: $(a=$V) = memref.alloc
// CHECK: arith.cmpi eq
// CHECK: scf.if
// CHECK-NEXT: memref.dealloc $a
func.func @calls_a_separately_bufferized_function() -> memref<i32> {
  %a = memref.alloc() : memref<i32>
  %updated = call @update(%a) : (memref<i32>) -> memref<i32>
  return %updated : memref<i32>
}

// -----

// CHECK: func.func private @identity
// CHECK-NEXT: return %arg0
// CHECK: call_indirect
// CHECK: arith.cmpi eq
func.func private @identity(%a: memref<i32>) -> memref<i32> {
  return %a : memref<i32>
}

func.func @calls_indirectly(%a: memref<i32>, %x: i32) {
  %callee = constant @identity : (memref<i32>) -> memref<i32>
  %same = call_indirect %callee(%a) : (memref<i32>) -> memref<i32>
  memref.store %x, %same[] : memref<i32>
  return
}

// -----

// CHECK: memref.dealloc
// CHECK-NEXT: bufferization.clone
func.func @frees_before_it_copies(%a: memref<i32>) -> memref<i32> {
  %temporary = memref.alloc() : memref<i32>
  memref.copy %temporary, %a : memref<i32> to memref<i32>
  return %a : memref<i32>
}
