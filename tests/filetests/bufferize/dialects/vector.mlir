// RUN: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// A write of every element needs none of the old ones.
// CHECK: @whole(
// CHECK-NOT: memref.copy
func.func @whole(%t: tensor<4xf32> {bufferization.writable = false}, %v: vector<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %r = vector.transfer_write %v, %t[%c0] : vector<4xf32>, tensor<4xf32>
  return %r : tensor<4xf32>
}

// A partial or a masked write keeps the rest; the copy for a masked op goes before the mask.
// CHECK: @keeps_the_rest(
// CHECK: memref.copy
// CHECK-NEXT: vector.transfer_write
// CHECK: memref.copy
// CHECK-NEXT: vector.transfer_write
// CHECK: memref.copy
// CHECK-NEXT: vector.mask
// CHECK: memref.copy
// CHECK-NEXT: vector.scatter
func.func @keeps_the_rest(%t: tensor<4xf32> {bufferization.writable = false}, %v: vector<4xf32>, %m: vector<4xi1>, %at: vector<4xi32>)
    -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = vector.transfer_write %v, %t[%c1] : vector<4xf32>, tensor<4xf32>
  %1 = vector.transfer_write %v, %t[%c0], %m : vector<4xf32>, tensor<4xf32>
  %2 = vector.mask %m { vector.transfer_write %v, %t[%c0] : vector<4xf32>, tensor<4xf32> } : vector<4xi1> -> tensor<4xf32>
  %3 = vector.scatter %t[%c0] [%at], %m, %v : tensor<4xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<4xf32>
  return %0, %1, %2, %3 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

// The old value is read only where the write does not reach, so there is no copy.
// CHECK: @disjoint(
// CHECK-NOT: memref.copy
// CHECK-NOT: memref.alloc
func.func @disjoint(%t: tensor<8xf32>, %v: vector<4xf32>, %x: f32)
    -> (tensor<8xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %r = vector.transfer_write %v, %t[%c0] : vector<4xf32>, tensor<8xf32>
  %old = vector.transfer_read %t[%c4], %x : tensor<8xf32>, vector<4xf32>
  return %r, %old : tensor<8xf32>, vector<4xf32>
}

// A gather may read anywhere, so the write goes to a copy.
// CHECK: @gather(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
// CHECK: vector.gather %arg0
func.func @gather(%t: tensor<8xf32>, %v: vector<4xf32>, %m: vector<4xi1>, %at: vector<4xi32>)
    -> (tensor<8xf32>, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %r = vector.transfer_write %v, %t[%c0] : vector<4xf32>, tensor<8xf32>
  %old = vector.gather %t[%c0] [%at], %m, %v : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %r, %old : tensor<8xf32>, vector<4xf32>
}

// -----

// The vector has the size of the tensor, but it extends past the end, so the first element is kept.
// CHECK: @out_of_bounds_write(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
func.func @out_of_bounds_write(%t: tensor<4xf32> {bufferization.writable = false}, %v: vector<4xf32>) -> tensor<4xf32> {
  %c1 = arith.constant 1 : index
  %r = vector.transfer_write %v, %t[%c1] : vector<4xf32>, tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

// The same holds where a cast hides the size.
// CHECK: @out_of_bounds_write_after_cast(
// CHECK: memref.copy
func.func @out_of_bounds_write_after_cast(%t: tensor<4xf32> {bufferization.writable = false}, %v: vector<4xf32>) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %any = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %r = vector.transfer_write %v, %any[%c1] : vector<4xf32>, tensor<?xf32>
  return %r : tensor<?xf32>
}
