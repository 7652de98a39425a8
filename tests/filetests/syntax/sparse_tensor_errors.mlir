#SV = #sparse_tensor.encoding<{ map = (d0) -> (d0 : compressed) }>
func.func @level(%t: tensor<4xf32, #SV>) {
  // expected-error @+1 {{names level 1, but there are 1}}
  %0 = sparse_tensor.positions %t {level = 1 : index} : tensor<4xf32, #SV> to memref<?xindex>
  return
}
// -----
func.func @dense(%t: tensor<4xf32>) {
  // expected-error @+1 {{to be a sparse tensor}}
  %0 = sparse_tensor.number_of_entries %t : tensor<4xf32>
  return
}
