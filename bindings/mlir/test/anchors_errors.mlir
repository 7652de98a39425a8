// RUN: %plugin-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(tenure-bufferize))' --verify-diagnostics

// expected-error @below {{Tenure would have to add the 'memref.global'}}
func.func @constant(%i: index) -> f32 {
  %table = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %element = tensor.extract %table[%i] : tensor<2xf32>
  return %element : f32
}

// -----

func.func private @callee(tensor<2xf32>)

func.func @caller(%t: tensor<2xf32>) {
  // expected-error @below {{Tenure would have to change the type of "callee"}}
  func.call @callee(%t) : (tensor<2xf32>) -> ()
  return
}
