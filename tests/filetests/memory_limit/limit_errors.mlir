// RUN: --bufferize=memory-limit=1kB

// expected-error @below {{cannot meet the memory limit of 1000 bytes: the lowest peak reached is 4160 bytes}}
func.func @result_too_large(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  // expected-note @below {{memref<1024xf32> of 4096 bytes is live at the peak}}
  %exp = linalg.exp ins(%x : tensor<1024xf32>) outs(%x : tensor<1024xf32>) -> tensor<1024xf32>
  return %exp : tensor<1024xf32>
}

// -----

// expected-warning @below {{buffers of dynamic size are not bounded by the memory limit of 1000 bytes}}
func.func @dynamic_result(%x: tensor<?xf32>) -> tensor<?xf32> {
  %exp = linalg.exp ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %exp : tensor<?xf32>
}
