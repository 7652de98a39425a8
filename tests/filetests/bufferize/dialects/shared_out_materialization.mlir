// RUN: --vector-bufferize --scf-bufferize

// The read extends beyond the iteration's own tile, so its to_buffer is redirected to the loop's operand.
// CHECK: @read_of_all_tiles(
// CHECK: $(old=$V) = bufferization.to_buffer %arg0
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy $old, $new
// CHECK: vector.transfer_read $old
func.func @read_of_all_tiles(%t: tensor<2xi32>, %x: i32) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %r = scf.forall (%i) in (2) shared_outs(%shared = %t) -> tensor<2xi32> {
    %v = vector.transfer_read %shared[%c0], %x : tensor<2xi32>, vector<2xi32>
    %sum = vector.reduction <add>, %v : vector<2xi32> into i32
    %tile = tensor.from_elements %sum : tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %shared[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
    }
  }
  return %r : tensor<2xi32>
}
