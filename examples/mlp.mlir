// Two dense layers with a ReLU between them. Both start from one shared tensor of zeros, as after CSE.
#each = affine_map<(row, column) -> (row, column)>

func.func @mlp(%x: tensor<8x64xf32>, %w1: tensor<64x64xf32>, %w2: tensor<64x64xf32>) -> tensor<8x64xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<8x64xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x64xf32>) -> tensor<8x64xf32>
  %hidden = linalg.matmul ins(%x, %w1 : tensor<8x64xf32>, tensor<64x64xf32>)
                          outs(%zeros : tensor<8x64xf32>) -> tensor<8x64xf32>
  %active = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%hidden : tensor<8x64xf32>) outs(%empty : tensor<8x64xf32>) {
  ^bb0(%in: f32, %out: f32):
    %positive = arith.maximumf %in, %zero : f32
    linalg.yield %positive : f32
  } -> tensor<8x64xf32>
  %y = linalg.matmul ins(%active, %w2 : tensor<8x64xf32>, tensor<64x64xf32>)
                     outs(%zeros : tensor<8x64xf32>) -> tensor<8x64xf32>
  return %y : tensor<8x64xf32>
}
