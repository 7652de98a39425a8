// RUN: --allow-unregistered-dialect --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// Only another allocation is written while the tensor is live.
// CHECK-NOT: memref.copy
func.func @memref_is_unchanged(%m: memref<4xf32>, %x: f32, %i: index) -> f32 {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  %other = memref.alloc() : memref<4xf32>
  memref.store %x, %other[%i] : memref<4xf32>
  %y = tensor.extract %t[%i] : tensor<4xf32>
  memref.store %y, %m[%i] : memref<4xf32>
  return %y : f32
}

// -----

// Two arguments may be the same memory.
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $copy
// CHECK: memref.load $copy
func.func @other_argument_is_written(%m: memref<4xf32>, %n: memref<4xf32>, %x: f32, %i: index) -> f32 {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  memref.store %x, %n[%i] : memref<4xf32>
  %y = tensor.extract %t[%i] : tensor<4xf32>
  return %y : f32
}

// -----

// The store precedes the read of the next iteration.
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $copy
// CHECK: scf.for
// CHECK-NEXT: memref.load $copy
func.func @written_in_loop(%m: memref<4xf32>, %low: index, %high: index, %step: index) {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  scf.for %i = %low to %high step %step {
    %y = tensor.extract %t[%low] : tensor<4xf32>
    memref.store %y, %m[%i] : memref<4xf32>
  }
  return
}

// -----

// CHECK: $(own=$V) = memref.alloc
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy $own, $copy
// CHECK-NEXT: memref.dealloc $own
func.func @freed_while_live(%x: f32, %i: index) -> f32 {
  %m = memref.alloc() : memref<4xf32>
  memref.store %x, %m[%i] : memref<4xf32>
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  memref.dealloc %m : memref<4xf32>
  %y = tensor.extract %t[%i] : tensor<4xf32>
  return %y : f32
}

// -----

// The caller may change its memref while it has the result.
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $copy
// CHECK-NEXT: return $copy
func.func @argument_is_returned(%m: memref<4xf32>) -> tensor<4xf32> {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  return %t : tensor<4xf32>
}

// -----

// The snapshot is the function's own buffer, so it is updated in place.
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $copy
// CHECK-NOT: memref.copy
// CHECK: return $copy
func.func @snapshot_is_updated(%m: memref<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  memref.store %x, %m[%i] : memref<4xf32>
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %u : tensor<4xf32>
}

// -----

// The source overlaps the destination, so it goes through a buffer of its own size.
// CHECK: $(copy=$V) = memref.alloc
// CHECK-SAME: memref<4xf32>
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.copy $copy,
func.func @overlapping_store(%m: memref<8xf32>) {
  %t = bufferization.to_tensor %m restrict : memref<8xf32> to tensor<8xf32>
  %source = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %dest = memref.subview %m[2] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 2>>
  bufferization.materialize_in_destination %source in writable %dest : (tensor<4xf32>, memref<4xf32, strided<[1], offset: 2>>) -> ()
  return
}

// -----

// CHECK-NOT: memref.alloc
// CHECK: memref.copy
// CHECK-NOT: memref.copy
func.func @disjoint_store(%m: memref<8xf32>) {
  %t = bufferization.to_tensor %m restrict : memref<8xf32> to tensor<8xf32>
  %source = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %dest = memref.subview %m[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  bufferization.materialize_in_destination %source in writable %dest : (tensor<4xf32>, memref<4xf32, strided<[1], offset: 4>>) -> ()
  return
}

// -----

// The buffer is only read, also through a view.
// CHECK-NOT: memref.copy
func.func @buffer_is_only_read(%t: tensor<8xf32> {bufferization.writable = false}, %i: index) -> f32 {
  %m = bufferization.to_buffer %t : tensor<8xf32> to memref<8xf32>
  %view = memref.cast %m : memref<8xf32> to memref<?xf32>
  %x = memref.load %view[%i] : memref<?xf32>
  return %x : f32
}

// -----

// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $copy
func.func @buffer_is_written_through_view(%t: tensor<8xf32> {bufferization.writable = false}, %x: f32, %i: index) {
  %m = bufferization.to_buffer %t : tensor<8xf32> to memref<8xf32>
  %view = memref.cast %m : memref<8xf32> to memref<?xf32>
  memref.store %x, %view[%i] : memref<?xf32>
  return
}

// -----

// The region may run until the wait, so the tensor that it reads is not overwritten.
// CHECK: "async.execute"
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $copy
// CHECK-NEXT: memref.store %arg1, $copy
func.func @read_asynchronously(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %token = "async.execute"() ({
    %y = tensor.extract %t[%i] : tensor<4xf32>
    "async.yield"(%y) : (f32) -> ()
  }) : () -> !async.token
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  "async.await"(%token) : (!async.token) -> ()
  return %u : tensor<4xf32>
}

// -----

// The source is the whole destination or another buffer, so it needs no temporary.
// CHECK-NOT: memref.alloc
// CHECK: memref.copy
func.func @source_may_be_destination(%m: memref<4xf32>, %other: tensor<4xf32>, %p: i1) {
  %t = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
  %either = arith.select %p, %t, %other : tensor<4xf32>
  bufferization.materialize_in_destination %either in writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  return
}
