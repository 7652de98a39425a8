// RUN: --cse

// CHECK: @only_what_dominates(
// CHECK: $(outer=$V) = arith.addi
// CHECK: scf.yield $outer,
// CHECK: overflow<nsw>
// CHECK: arith.muli
// CHECK: arith.muli
// CHECK-NOT: arith.subi
func.func @only_what_dominates(%c: i1, %x: i32) -> (i32, i32, i32) {
  %outer = arith.addi %x, %x : i32
  %r:2 = scf.if %c -> (i32, i32) {
    %again = arith.addi %x, %x : i32
    %inner = arith.muli %x, %x : i32
    scf.yield %again, %inner : i32, i32
  } else {
    %flagged = arith.addi %x, %x overflow<nsw> : i32
    %sibling = arith.muli %x, %x : i32
    scf.yield %flagged, %sibling : i32, i32
  }
  %later = arith.muli %x, %x : i32
  %dead = arith.subi %later, %outer : i32
  return %r#0, %r#1, %later : i32, i32, i32
}

// CHECK: @loads(
// CHECK: $(first=$V) = memref.load
// CHECK-NEXT: scf.if
// CHECK: $(changed=$V) = memref.load
// CHECK: return $first, $first, $changed
func.func @loads(%c: i1, %m: memref<f32>, %x: f32) -> (f32, f32, f32) {
  %first = memref.load %m[] : memref<f32>
  %same = memref.load %m[] : memref<f32>
  scf.if %c {
    memref.store %x, %m[] : memref<f32>
  }
  %changed = memref.load %m[] : memref<f32>
  return %first, %same, %changed : f32, f32, f32
}

// CHECK: @distinct_buffers(
// CHECK: memref.alloc
// CHECK: memref.alloc
// CHECK: bufferization.to_buffer
// CHECK: bufferization.to_buffer
func.func @distinct_buffers(%t: tensor<f32>) -> (memref<f32>, memref<f32>, memref<f32>, memref<f32>) {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  %c = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  %d = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  return %a, %b, %c, %d : memref<f32>, memref<f32>, memref<f32>, memref<f32>
}

// CHECK: @masked(
// CHECK: vector.reduction
// CHECK: vector.mask
// CHECK-SAME: vector.reduction
func.func @masked(%v: vector<4xf32>, %mask: vector<4xi1>) -> (f32, f32) {
  %all = vector.reduction <add>, %v : vector<4xf32> into f32
  %some = vector.mask %mask { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %all, %some : f32, f32
}

// CHECK: @distinct_tensor_allocations(
// CHECK: bufferization.alloc_tensor
// CHECK: bufferization.alloc_tensor
func.func @distinct_tensor_allocations() -> (tensor<f32>, tensor<f32>) {
  %a = bufferization.alloc_tensor() : tensor<f32>
  %b = bufferization.alloc_tensor() : tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}

// The second to_tensor reads what was materialized in the buffer.
// CHECK: @snapshots(
// CHECK: bufferization.to_tensor
// CHECK: bufferization.materialize_in_destination
// CHECK: bufferization.to_tensor
func.func @snapshots(%m: memref<f32>, %t: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %old = bufferization.to_tensor %m : memref<f32> to tensor<f32>
  bufferization.materialize_in_destination %t in writable %m : (tensor<f32>, memref<f32>) -> ()
  %new = bufferization.to_tensor %m : memref<f32> to tensor<f32>
  return %old, %new : tensor<f32>, tensor<f32>
}
