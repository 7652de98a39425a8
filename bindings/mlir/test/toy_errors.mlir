// RUN: %toy-opt %s --split-input-file --tenure-bufferize --verify-diagnostics

func.func @result_type(%x: tensor<8xf32>) -> tensor<4xf32> {
  // expected-error @below {{the 'bufferize' method of 'toy.duplicate' gives result #0 the type 'memref<8xf32>'; expected 'memref<4xf32>'}}
  %copy = toy.duplicate %x : (tensor<8xf32>) -> tensor<4xf32>
  return %copy : tensor<4xf32>
}

// -----

func.func @destination_type(%x: tensor<8xf32>) -> (tensor<4xf32>, tensor<8xf32>) {
  // expected-error @below {{'toy.swap' does not match its model}}
  %swapped:2 = toy.swap %x, %x : (tensor<8xf32>, tensor<8xf32>) -> (tensor<4xf32>, tensor<8xf32>)
  return %swapped#0, %swapped#1 : tensor<4xf32>, tensor<8xf32>
}
