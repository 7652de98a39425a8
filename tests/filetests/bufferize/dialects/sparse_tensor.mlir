// RUN: --one-shot-bufferize="test-analysis-only bufferize-function-boundaries"
// RUN: --one-shot-bufferize

#SV = #sparse_tensor.encoding<{ map = (d0) -> (d0 : compressed) }>
// The sparse tensor is stored in %values, so the insertion must not overwrite them.
// CHECK: @assembled(
// CHECK: tensor.insert
// CHECK-SAME: ["none", "false", "none"]
// CHECK2: sparse_tensor.assemble
// CHECK2: memref.copy
// CHECK2: sparse_tensor.number_of_entries
func.func @assembled(%positions: tensor<2xindex>, %coordinates: tensor<2xindex>, %x: f32, %i: index) -> (index, f32) {
  %values = tensor.splat %x : tensor<2xf32>
  %sparse = sparse_tensor.assemble (%positions, %coordinates), %values
    : (tensor<2xindex>, tensor<2xindex>), tensor<2xf32> to tensor<8xf32, #SV>
  %changed = tensor.insert %x into %values[%i] : tensor<2xf32>
  %count = sparse_tensor.number_of_entries %sparse : tensor<8xf32, #SV>
  %y = tensor.extract %changed[%i] : tensor<2xf32>
  return %count, %y : index, f32
}
