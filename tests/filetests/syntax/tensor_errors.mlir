func.func @f(%a: tensor<4xf32>, %i: index, %x: f32) {
  // expected-error @below {{accesses index 5 of dimension 0, whose size is 4}}
  %r = tensor.extract_slice %a[1] [3] [2] : tensor<4xf32> to tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xf32>, %i: index, %x: f32) {
  // expected-error @below {{has sizes that are incompatible with tensor<2xf32>}}
  %r = tensor.extract_slice %a[0, 0] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %i: index, %x: f32) {
  // expected-error @below {{requires the attribute 'reassociation' to be an array of non-empty groups of consecutive dimensions that starts at 0}}
  %r = tensor.collapse_shape %a [[1, 0]] : tensor<2x3xf32> into tensor<6xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %i: index, %x: f32) {
  // expected-error @below {{does not collapse}}
  %r = tensor.collapse_shape %a [[0, 1]] : tensor<2x3xf32> into tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index, %x: f32) {
  // expected-error @below {{size 8}}
  %r = tensor.concat dim(0) %a, %a : (tensor<4xf32>, tensor<4xf32>) -> tensor<9xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index, %x: f32) {
  // expected-error @below {{a dimension of its result}}
  %r = tensor.concat dim(1) %a : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>, %i: index, %x: f32) {
  // expected-error @below {{one operand for each element}}
  %r = tensor.from_elements %x, %x : tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index, %x: f32) {
  // expected-error @below {{terminator of a parallel loop}}
  tensor.parallel_insert_slice %a into %a[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
  return
}
