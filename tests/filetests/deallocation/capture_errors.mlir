// RUN: --ownership-based-buffer-deallocation

func.func @stored_by_each_iteration(%n: index) {
  %table = memref.alloca(%n) : memref<?xmemref<i32>>
  scf.for %i = %n to %n step %n {
    %a = memref.alloc() : memref<i32> // expected-error {{beyond the loop iteration that allocates it; free it in the program and mark the allocation with 'bufferization.manual_deallocation'}}
    memref.store %a, %table[%i] : memref<?xmemref<i32>> // expected-note {{captured here}}
  }
  return
}

// -----

func.func @stored_in_an_argument(%cell: memref<memref<i32>>) {
  %a = memref.alloc() : memref<i32> // expected-error {{an argument of the function may refer to it}}
  memref.store %a, %cell[] : memref<memref<i32>> // expected-note {{captured here}}
  return
}

// -----

memref.global "private" @previous : memref<memref<i32>> = uninitialized

// The next call reads the buffer of this one.
func.func @kept_for_the_next_call() {
  %cell = memref.get_global @previous : memref<memref<i32>>
  %old = memref.load %cell[] : memref<memref<i32>>
  %new = memref.alloc() : memref<i32> // expected-error {{a global may refer to it}}
  memref.copy %old, %new : memref<i32> to memref<i32>
  memref.store %new, %cell[] : memref<memref<i32>> // expected-note {{captured here}}
  return
}

// -----

func.func @address_is_returned() -> index {
  %a = memref.alloc() : memref<i32> // expected-error {{a result of the function may refer to it}}
  %address = memref.extract_aligned_pointer_as_index %a : memref<i32> -> index // expected-note {{captured here}}
  return %address : index
}

// -----

memref.global "private" @state : memref<i32> = dense<0>

func.func private @get_state() -> memref<i32> { // expected-note {{defined here}}
  %state = memref.get_global @state : memref<i32>
  return %state : memref<i32>
}

func.func @calls_an_accessor_indirectly(%x: i32) {
  %accessor = constant @get_state : () -> memref<i32>
  %state = call_indirect %accessor() : () -> memref<i32> // expected-error {{returns a mutable global}}
  memref.store %x, %state[] : memref<i32>
  return
}

// -----

// A copy of the result would hide later writes to %borrowed from the caller.
func.func private @returns_own_or_borrowed(%borrowed: memref<i32>, %condition: i1) -> memref<i32> {
  %own = memref.alloc() : memref<i32>
  %selected = arith.select %condition, %own, %borrowed : memref<i32>
  %cell = memref.alloca() : memref<memref<i32>>
  memref.store %selected, %cell[] : memref<memref<i32>> // expected-error {{captures a buffer of the caller}}
  %loaded = memref.load %cell[] : memref<memref<i32>>
  return %loaded : memref<i32>
}
func.func @caller(%buffer: memref<i32>, %condition: i1, %value: i32) -> i32 {
  %result = call @returns_own_or_borrowed(%buffer, %condition) : (memref<i32>, i1) -> memref<i32>
  memref.store %value, %buffer[] : memref<i32>
  %read = memref.load %result[] : memref<i32>
  return %read : i32
}
