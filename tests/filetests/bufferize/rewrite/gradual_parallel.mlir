// RUN: --scf-bufferize --tensor-bufferize --func-bufferize --finalizing-bufferize

// While the loop is bufferized the cast is still on tensors. It must still be copied before the first insertion.
// CHECK: @source_stays_on_tensors(
// CHECK: $(old=$V) = memref.cast
// CHECK: memref.copy $old, $(saved=$V)
// CHECK: memref.copy %arg2
// CHECK: memref.copy $saved,
func.func @source_stays_on_tensors(%a: tensor<2xi32>, %b: tensor<2xi32>, %new: tensor<2xi32>, %two: index) -> (tensor<2xi32>, tensor<2xi32>) {
  %r:2 = scf.forall (%i) in (1) shared_outs(%x = %a, %y = %b) -> (tensor<2xi32>, tensor<2xi32>) {
    %old = tensor.cast %x : tensor<2xi32> to tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %new into %x[0] [2] [1] : tensor<2xi32> into tensor<2xi32>
      tensor.parallel_insert_slice %old into %y[0] [%two] [1] : tensor<?xi32> into tensor<2xi32>
    }
  }
  return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
}
