// RUN: --bufferize

// The loop and the condition update one buffer in place.
// CHECK: @every_other(
// CHECK-NOT: memref.alloc
// CHECK: memref.store %arg1, %arg0[
// CHECK-NOT: memref.copy
// CHECK: return %arg0
func.func @every_other(%t: tensor<8xf32> {bufferization.writable = true}, %x: f32) -> tensor<8xf32> {
  %r = affine.for %i = 0 to 8 iter_args(%old = %t) -> tensor<8xf32> {
    %new = affine.if affine_set<(d0) : (d0 mod 2 == 0)>(%i) -> tensor<8xf32> {
      %set = tensor.insert %x into %old[%i] : tensor<8xf32>
      affine.yield %set : tensor<8xf32>
    } else {
      affine.yield %old : tensor<8xf32>
    }
    affine.yield %new : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}
