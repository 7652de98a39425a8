// RUN: --models filetests/model_files/custom_ops.toml --bufferize

func.func @missing_operand(%y: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{does not match its model: the model refers to operand 1, but the operand count is 1}}
  %sum = "acme.axpy"(%y) : (tensor<8xf32>) -> tensor<8xf32>
  return %sum : tensor<8xf32>
}
// -----
func.func @missing_group(%y: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{operand group 1, which 'operandSegmentSizes' does not define}}
  %zero = "acme.zero"(%y) : (tensor<8xf32>) -> tensor<8xf32>
  return %zero : tensor<8xf32>
}
// -----
func.func @result_count(%y: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{expected 1 tensor results, found 2}}
  %sum:2 = "acme.axpy"(%y, %y) : (tensor<8xf32>, tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>)
  return %sum#0 : tensor<8xf32>
}
// -----
func.func @destination_type(%y: tensor<8xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{result #0 and its destination, operand #1, differ in shape or element type}}
  %sum = "acme.axpy"(%y, %y) : (tensor<8xf32>, tensor<8xf32>) -> tensor<4xf32>
  return %sum : tensor<4xf32>
}
// -----
func.func @view_of_scalar(%x: f32) -> tensor<2xf32> {
  // expected-error @+1 {{result #0 aliases operand #0 of type f32; expected a tensor}}
  %window = "acme.window"(%x) : (f32) -> tensor<2xf32>
  return %window : tensor<2xf32>
}
// -----
func.func @allocation_and_memref(%y: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{cannot also have a memref result}}
  %noise:2 = "acme.noise"(%y) : (tensor<8xf32>) -> (tensor<8xf32>, memref<i64>)
  return %noise#0 : tensor<8xf32>
}
