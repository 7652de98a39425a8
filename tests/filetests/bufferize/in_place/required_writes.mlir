// RUN: --allow-unregistered-dialect --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// The slice that is read later gets the copy, and the write goes to the memref.
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $copy
// CHECK: $(half=$V) = memref.subview %arg0[4]
// CHECK-NEXT: memref.copy %arg1, $half
// CHECK-NEXT: memref.load $copy
func.func @slice_read_later(%m: memref<8xf32>, %x: tensor<4xf32>, %i: index) -> f32 {
  %t = bufferization.to_tensor %m restrict writable : memref<8xf32> to tensor<8xf32>
  %half = tensor.extract_slice %t[4] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %r = bufferization.materialize_in_destination %x in %half : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %old = tensor.extract %t[%i] : tensor<8xf32>
  return %old : f32
}

// -----

// The first result is read after the second write.
// CHECK: memref.copy %arg1, %arg0
// CHECK-NEXT: memref.copy %arg2, %arg0
// CHECK-NEXT: memref.load %arg1
func.func @written_twice(%m: memref<4xf32>, %x: tensor<4xf32>, %y: tensor<4xf32>, %i: index) -> f32 {
  %t = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
  %first = bufferization.materialize_in_destination %x in %t : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %second = bufferization.materialize_in_destination %y in %t : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %old = tensor.extract %first[%i] : tensor<4xf32>
  return %old : f32
}

// -----

// The loop would carry a copy, because the initial value is read after it.
// CHECK: scf.for $(i=$V) =
// CHECK: $(tile=$V) = memref.subview %arg0[$i]
// CHECK-NEXT: memref.copy %arg1, $tile
func.func @tiles_of_carried_value(%m: memref<8xf32>, %x: tensor<4xf32>, %low: index, %high: index, %step: index) -> f32 {
  %t = bufferization.to_tensor %m restrict writable : memref<8xf32> to tensor<8xf32>
  %r = scf.for %i = %low to %high step %step iter_args(%carried = %t) -> tensor<8xf32> {
    %tile = tensor.extract_slice %carried[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
    %new = bufferization.materialize_in_destination %x in %tile : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %next = tensor.insert_slice %new into %carried[%i] [4] [1] : tensor<4xf32> into tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  %old = tensor.extract %t[%low] : tensor<8xf32>
  return %old : f32
}

// -----

// CHECK: scf.forall
// CHECK: $(row=$V) = memref.subview %arg0[
// CHECK-NEXT: memref.copy %arg1, $row
func.func @parallel_rows(%m: memref<2x4xf32>, %x: tensor<4xf32>) {
  %t = bufferization.to_tensor %m restrict writable : memref<2x4xf32> to tensor<2x4xf32>
  scf.forall (%i) in (2) {
    %row = tensor.extract_slice %t[%i, 0] [1, 4] [1, 1] : tensor<2x4xf32> to tensor<4xf32>
    %r = bufferization.materialize_in_destination %x in %row : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  }
  return
}

// -----

func.func private @overwrite(%dest: tensor<4xf32>, %x: tensor<4xf32>) {
  %r = bufferization.materialize_in_destination %x in %dest : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}
// CHECK: @write_in_callee(
// CHECK: $(copy=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $copy
// CHECK-NEXT: call @overwrite(%arg0, %arg1)
// CHECK-NEXT: memref.load $copy
func.func @write_in_callee(%m: memref<4xf32>, %x: tensor<4xf32>, %i: index) -> f32 {
  %t = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
  call @overwrite(%t, %x) : (tensor<4xf32>, tensor<4xf32>) -> ()
  %old = tensor.extract %t[%i] : tensor<4xf32>
  return %old : f32
}
