// A small encoder and decoder with a skip connection, and a state that it updates.
// Its memory report is the picture in memory.md.
func.func @network(%x: tensor<64x128xf32>, %state: tensor<64x128xf32>,
                   %w1: tensor<128x256xf32>, %w2: tensor<256x96xf32>, %w3: tensor<96x32xf32>,
                   %w4: tensor<32x96xf32>, %w5: tensor<96x256xf32>, %w6: tensor<256x64xf32>,
                   %w7: tensor<64x128xf32>) -> tensor<64x128xf32> {
  %zero = arith.constant 0.0 : f32

  %e1 = tensor.empty() : tensor<64x256xf32>
  %z1 = linalg.fill ins(%zero : f32) outs(%e1 : tensor<64x256xf32>) -> tensor<64x256xf32>
  %m1 = linalg.matmul ins(%x, %w1 : tensor<64x128xf32>, tensor<128x256xf32>) outs(%z1 : tensor<64x256xf32>) -> tensor<64x256xf32>
  %h1 = linalg.tanh ins(%m1 : tensor<64x256xf32>) outs(%e1 : tensor<64x256xf32>) -> tensor<64x256xf32>

  %e2 = tensor.empty() : tensor<64x96xf32>
  %z2 = linalg.fill ins(%zero : f32) outs(%e2 : tensor<64x96xf32>) -> tensor<64x96xf32>
  %m2 = linalg.matmul ins(%h1, %w2 : tensor<64x256xf32>, tensor<256x96xf32>) outs(%z2 : tensor<64x96xf32>) -> tensor<64x96xf32>
  %h2 = linalg.tanh ins(%m2 : tensor<64x96xf32>) outs(%e2 : tensor<64x96xf32>) -> tensor<64x96xf32>

  %e3 = tensor.empty() : tensor<64x32xf32>
  %z3 = linalg.fill ins(%zero : f32) outs(%e3 : tensor<64x32xf32>) -> tensor<64x32xf32>
  %m3 = linalg.matmul ins(%h2, %w3 : tensor<64x96xf32>, tensor<96x32xf32>) outs(%z3 : tensor<64x32xf32>) -> tensor<64x32xf32>
  %h3 = linalg.tanh ins(%m3 : tensor<64x32xf32>) outs(%e3 : tensor<64x32xf32>) -> tensor<64x32xf32>

  %e4 = tensor.empty() : tensor<64x96xf32>
  %z4 = linalg.fill ins(%zero : f32) outs(%e4 : tensor<64x96xf32>) -> tensor<64x96xf32>
  %m4 = linalg.matmul ins(%h3, %w4 : tensor<64x32xf32>, tensor<32x96xf32>) outs(%z4 : tensor<64x96xf32>) -> tensor<64x96xf32>
  %h4 = linalg.tanh ins(%m4 : tensor<64x96xf32>) outs(%e4 : tensor<64x96xf32>) -> tensor<64x96xf32>

  %e5 = tensor.empty() : tensor<64x256xf32>
  %z5 = linalg.fill ins(%zero : f32) outs(%e5 : tensor<64x256xf32>) -> tensor<64x256xf32>
  %m5 = linalg.matmul ins(%h4, %w5 : tensor<64x96xf32>, tensor<96x256xf32>) outs(%z5 : tensor<64x256xf32>) -> tensor<64x256xf32>
  %h5 = linalg.add ins(%m5, %h1 : tensor<64x256xf32>, tensor<64x256xf32>) outs(%e5 : tensor<64x256xf32>) -> tensor<64x256xf32>

  %e6 = tensor.empty() : tensor<64x64xf32>
  %z6 = linalg.fill ins(%zero : f32) outs(%e6 : tensor<64x64xf32>) -> tensor<64x64xf32>
  %m6 = linalg.matmul ins(%h5, %w6 : tensor<64x256xf32>, tensor<256x64xf32>) outs(%z6 : tensor<64x64xf32>) -> tensor<64x64xf32>
  %h6 = linalg.tanh ins(%m6 : tensor<64x64xf32>) outs(%e6 : tensor<64x64xf32>) -> tensor<64x64xf32>

  // The state belongs to the caller, so the sum goes to a copy of it.
  %next = linalg.matmul ins(%h6, %w7 : tensor<64x64xf32>, tensor<64x128xf32>) outs(%state : tensor<64x128xf32>) -> tensor<64x128xf32>
  return %next : tensor<64x128xf32>
}
