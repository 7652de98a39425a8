func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{has 1 indexing maps for 2 operands}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %y : f32
  } -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{has 2 iterator types for 1 loops}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %y : f32
  } -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>, %w: tensor<5xf32>) {
  // expected-error @+1 {{has loop ranges that do not match dimension 0 of operand #1}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%w : tensor<5xf32>) outs(%v : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %y : f32
  } -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>, %w: tensor<5xf32>) {
  // expected-error @+1 {{has loop ranges that do not match dimension 0 of operand #0}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%w : tensor<5xf32>) outs(%v : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %y : f32
  } -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{gives the size of loop d0}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (0)>, affine_map<(i) -> (0)>], iterator_types = ["parallel"]} ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %y : f32
  } -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{a block argument for each operand}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) {
  ^bb0(%y: f32):
    linalg.yield %y : f32
  } -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{either tensors or memrefs}}
  %0 = linalg.exp ins(%m : memref<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{one result for each tensor}}
  %0 = linalg.exp ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<5xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{requires 3 operands, not 2}}
  %0 = linalg.add ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{cannot compute 'div_unsigned' of f32}}
  %0 = linalg.div_unsigned ins(%v, %v : tensor<4xf32>, tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>, %d: f64) {
  // expected-error @+1 {{value of the element type}}
  %0 = linalg.fill ins(%d : f64) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}
// -----
func.func @f(%q: tensor<4x4xf32>) {
  // expected-error @+1 {{requires a permutation of the dimensions of its input}}
  %0 = linalg.transpose ins(%q : tensor<4x4xf32>) outs(%q : tensor<4x4xf32>) permutation = [1, 1]
  return
}
// -----
func.func @f(%v: tensor<4xf32>, %q: tensor<4x4xf32>) {
  // expected-error @+1 {{without the added dimensions}}
  %0 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%q : tensor<4x4xf32>) dimensions = [2]
  return
}
// -----
func.func @f(%w: tensor<5xf32>, %q: tensor<4x4xf32>) {
  // expected-error @+1 {{without the reduced dimensions}}
  %0 = linalg.reduce { arith.addf } ins(%q : tensor<4x4xf32>) outs(%w : tensor<5xf32>) dimensions = [0]
  return
}
// -----
func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{requires a dimension that indexes both inputs but not the output}}
  %0 = linalg.contract indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>] ins(%v, %v : tensor<4xf32>, tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>, %c: tensor<?x?x?xf32>) {
  // expected-error @+1 {{requires 'strides' to be 1 dense elements of type i64}}
  %0 = linalg.pooling_nwc_sum {strides = dense<1> : tensor<2xi64>} ins(%c, %v : tensor<?x?x?xf32>, tensor<4xf32>) outs(%c : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return
}
// -----
func.func @f(%w: tensor<5xf32>, %p: tensor<2x4xf32>) {
  // expected-error @+1 {{requires a padding value, since its tiles do not divide its source}}
  %0 = linalg.pack %w inner_dims_pos = [0] inner_tiles = [4] into %p : tensor<5xf32> -> tensor<2x4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>, %q: tensor<4x4xf32>) {
  // expected-error @+1 {{to count the tiles}}
  %0 = linalg.unpack %q inner_dims_pos = [0] inner_tiles = [4] into %v : tensor<4x4xf32> -> tensor<4xf32>
  return
}
// -----
func.func @f(%v: tensor<4xf32>) {
  // expected-error @+1 {{a dimension that its input has}}
  %0 = linalg.softmax dimension(1) ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}
// -----
func.func @f() {
  // expected-error @+1 {{must be directly nested in a structured linalg op}}
  %0 = linalg.index 0 : index
  return
}

// -----

func.func @standing_window(%image: memref<1x4x1xf32>, %filter: memref<2x1x1xf32>, %out: memref<1x3x1xf32>) {
  // expected-error @below {{cannot have a zero among its 'strides'}}
  linalg.conv_1d_nwc_wcf {strides = dense<0> : tensor<1xi64>}
    ins(%image, %filter : memref<1x4x1xf32>, memref<2x1x1xf32>) outs(%out : memref<1x3x1xf32>)
  return
}
