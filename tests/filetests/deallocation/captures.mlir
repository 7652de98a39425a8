// RUN: --allow-unregistered-dialect --ownership-based-buffer-deallocation

// The slot frees the inner buffer only if the branch ran.
// CHECK: func.func @stored_in_a_branch
// CHECK: $(slot=$V) = memref.alloca() : memref<memref<2xi32>>
// CHECK: $(occupied=$V) = memref.alloca() : memref<i1>
// CHECK: $(inner=$V) = memref.alloc
// CHECK-NEXT: memref.store $inner, $slot
// CHECK-NOT: memref.dealloc
// CHECK: memref.copy
// CHECK-NEXT: memref.load $occupied
// CHECK: memref.dealloc
func.func @stored_in_a_branch(%out: memref<2xi32>, %p: i1) {
  %cell = memref.alloca() : memref<1xmemref<2xi32>>
  %zero = arith.constant 0 : index
  memref.store %out, %cell[%zero] : memref<1xmemref<2xi32>>
  scf.if %p {
    %inner = memref.alloc() : memref<2xi32>
    memref.store %inner, %cell[%zero] : memref<1xmemref<2xi32>>
  }
  %loaded = memref.load %cell[%zero] : memref<1xmemref<2xi32>>
  memref.copy %loaded, %out : memref<2xi32> to memref<2xi32>
  return
}

// -----

// Each iteration overwrites the cell before it reads it, so no buffer outlives its iteration.
// CHECK: $(a=$V) = memref.alloc()
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc $a
func.func @cell_is_overwritten(%out: memref<2xi32>, %n: index) {
  %cell = memref.alloca() : memref<memref<2xi32>>
  scf.for %i = %n to %n step %n {
    %a = memref.alloc() : memref<2xi32>
    memref.store %a, %cell[] : memref<memref<2xi32>>
    %loaded = memref.load %cell[] : memref<memref<2xi32>>
    memref.copy %loaded, %out : memref<2xi32> to memref<2xi32>
  }
  return
}

// -----

// CHECK: $(a=$V) = memref.alloc()
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc $a
func.func @container_is_stored(%out: memref<2xi32>) {
  %inner = memref.alloca() : memref<memref<2xi32>>
  %outer = memref.alloca() : memref<memref<memref<2xi32>>>
  %a = memref.alloc() : memref<2xi32>
  memref.store %a, %inner[] : memref<memref<2xi32>>
  memref.store %inner, %outer[] : memref<memref<memref<2xi32>>>
  %cell = memref.load %outer[] : memref<memref<memref<2xi32>>>
  %loaded = memref.load %cell[] : memref<memref<2xi32>>
  memref.copy %loaded, %out : memref<2xi32> to memref<2xi32>
  return
}

// -----

memref.global "private" @current : memref<memref<i32>> = uninitialized

func.func private @set_current(%a: memref<i32>) {
  %cell = memref.get_global @current : memref<memref<i32>>
  memref.store %a, %cell[] : memref<memref<i32>>
  return
}

func.func private @read_current() -> i32 {
  %cell = memref.get_global @current : memref<memref<i32>>
  %a = memref.load %cell[] : memref<memref<i32>>
  %x = memref.load %a[] : memref<i32>
  return %x : i32
}

// CHECK: func.func @captured_by_a_callee
// CHECK-NOT: memref.dealloc
// CHECK: call @read_current
// CHECK-NEXT: memref.dealloc
func.func @captured_by_a_callee() -> i32 {
  %a = memref.alloc() : memref<i32>
  call @set_current(%a) : (memref<i32>) -> ()
  %x = call @read_current() : () -> i32
  return %x : i32
}

// -----

func.func private @consume(index)

func.func private @create() -> (memref<i32>, index) {
  %a = memref.alloc() : memref<i32>
  %address = memref.extract_aligned_pointer_as_index %a : memref<i32> -> index
  return %a, %address : memref<i32>, index
}

// CHECK: func.func @address_is_returned_with_its_buffer
// CHECK-NOT: memref.dealloc
// CHECK: call @consume
// CHECK-NEXT: memref.dealloc
func.func @address_is_returned_with_its_buffer() {
  %a, %address = call @create() : () -> (memref<i32>, index)
  cf.br ^next
^next:
  call @consume(%address) : (index) -> ()
  return
}

// -----

func.func private @start(memref<i32>)
func.func private @inspect(memref<i32> {llvm.nocapture})
func.func private @finish()

// CHECK: $(kept=$V) = memref.alloc
// CHECK: $(inspected=$V) = memref.alloc
// CHECK: call @inspect
// CHECK-NEXT: memref.dealloc $inspected
// CHECK-NEXT: call @finish
// CHECK-NEXT: memref.dealloc $kept
func.func @passed_to_external_functions() {
  %kept = memref.alloc() : memref<i32>
  %inspected = memref.alloc() : memref<i32>
  call @start(%kept) : (memref<i32>) -> ()
  call @inspect(%inspected) : (memref<i32>) -> ()
  call @finish() : () -> ()
  return
}

// -----

// CHECK-NOT: memref.dealloc
// CHECK: toy.join
// CHECK-NEXT: memref.dealloc
func.func @used_by_an_asynchronous_region(%out: memref<i32>) {
  %a = memref.alloc() : memref<i32>
  %task = "toy.spawn"() ({
    memref.copy %a, %out : memref<i32> to memref<i32>
    "toy.end"() : () -> ()
  }) : () -> !toy.task
  cf.br ^next(%task : !toy.task)
^next(%pending: !toy.task):
  "toy.join"(%pending) : (!toy.task) -> ()
  return
}

// -----

// CHECK-NOT: memref.dealloc
// CHECK: gpu.wait [
// CHECK: memref.dealloc
func.func @token_leaves_a_branch(%out: memref<i32>, %p: i1) {
  %start = gpu.wait async
  %token = scf.if %p -> !gpu.async.token {
    %a = memref.alloc() : memref<i32>
    %copied = gpu.memcpy async [%start] %out, %a : memref<i32>, memref<i32>
    scf.yield %copied : !gpu.async.token
  } else {
    scf.yield %start : !gpu.async.token
  }
  gpu.wait [%token]
  return
}

// -----

// The tag belongs to the caller, but each transfer ends within its iteration.
// CHECK: $(a=$V) = memref.alloc
// CHECK: affine.dma_wait
// CHECK-NEXT: memref.dealloc $a
func.func @transfer_in_a_loop(%out: memref<2xi32, 1>, %tag: memref<1xi32>, %count: index) {
  affine.for %i = 0 to 4 {
    %a = memref.alloc() : memref<2xi32>
    affine.dma_start %a[0], %out[0], %tag[0], %count : memref<2xi32>, memref<2xi32, 1>, memref<1xi32>
    affine.dma_wait %tag[0], %count : memref<1xi32>
  }
  return
}

// -----

func.func private @start_transfer(%a: memref<2xi32>, %out: memref<2xi32, 1>, %tag: memref<1xi32>, %i: index) {
  memref.dma_start %a[%i], %out[%i], %i, %tag[%i] : memref<2xi32>, memref<2xi32, 1>, memref<1xi32>
  return
}

// CHECK: func.func @transfer_started_by_a_callee
// CHECK-NOT: memref.dealloc
// CHECK: memref.dma_wait
// CHECK-NEXT: memref.dealloc
func.func @transfer_started_by_a_callee(%out: memref<2xi32, 1>, %i: index) {
  %tag = memref.alloca() : memref<1xi32>
  %a = memref.alloc() : memref<2xi32>
  call @start_transfer(%a, %out, %tag, %i) : (memref<2xi32>, memref<2xi32, 1>, memref<1xi32>, index) -> ()
  cf.br ^wait
^wait:
  memref.dma_wait %tag[%i], %i : memref<1xi32>
  return
}

// -----

// The caller gets the allocation on one path and a copy of the argument on the other.
// CHECK: func.func @returned_as_a_tensor
// CHECK: bufferization.clone
// CHECK: $(tensor=$V) = bufferization.to_tensor
// CHECK-NEXT: return $tensor
func.func @returned_as_a_tensor(%argument: memref<2xi32>, %p: i1) -> tensor<2xi32> {
  %buffer = scf.if %p -> memref<2xi32> {
    %a = memref.alloc() : memref<2xi32>
    scf.yield %a : memref<2xi32>
  } else {
    scf.yield %argument : memref<2xi32>
  }
  %tensor = bufferization.to_tensor %buffer : memref<2xi32> to tensor<2xi32>
  return %tensor : tensor<2xi32>
}

// -----

// Nothing else frees the old buffer of a vector that the program manages through a cell.
// CHECK: $(old=$V) = memref.load
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc $old
func.func @reallocates_a_loaded_buffer(%cell: memref<memref<?xi32>>, %n: index) {
  %old = memref.load %cell[] : memref<memref<?xi32>>
  %new = memref.realloc %old(%n) : memref<?xi32> to memref<?xi32>
  memref.store %new, %cell[] : memref<memref<?xi32>>
  return
}

// -----

// The program frees only what it loads from @theirs, so the buffer in @ours is freed after its last load.
// CHECK: func.func @frees_from_another_global
// CHECK: $(own=$V) = memref.alloc()
// CHECK: memref.dealloc $own :
memref.global "private" @ours : memref<memref<i32>> = uninitialized
memref.global @theirs : memref<memref<i32>> = uninitialized
func.func @frees_from_another_global() -> i32 {
  %own = memref.alloc() : memref<i32>
  %ours = memref.get_global @ours : memref<memref<i32>>
  memref.store %own, %ours[] : memref<memref<i32>>
  %theirs = memref.get_global @theirs : memref<memref<i32>>
  %other = memref.load %theirs[] : memref<memref<i32>>
  memref.dealloc %other : memref<i32>
  %loaded = memref.load %ours[] : memref<memref<i32>>
  %value = memref.load %loaded[] : memref<i32>
  return %value : i32
}
