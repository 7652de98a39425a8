func.func @creation(%n: index, %x: f32) {
  %blank = tensor.empty(%n) : tensor<?x3xf32>
  %pair = tensor.from_elements %x, %x : tensor<2xf32>
  %none = tensor.from_elements : tensor<0xf32>
  %same = tensor.splat %x[%n] : tensor<?xf32>
  %count = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  %joined = tensor.concat dim(0) %pair, %same : (tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>
  %padded = tensor.pad %pair nofold low[1] high[%n] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<2xf32> to tensor<?xf32>
  return
}

func.func @elements(%t: tensor<4x6xf32>, %rows: tensor<3x1xi32>, %i: index) {
  %x = tensor.extract %t[%i, %i] : tensor<4x6xf32>
  %edited = tensor.insert %x into %t[%i, %i] : tensor<4x6xf32>
  %some = tensor.gather %t[%rows] gather_dims([0]) : (tensor<4x6xf32>, tensor<3x1xi32>) -> tensor<3x6xf32>
  %back = tensor.scatter %some into %t[%rows] scatter_dims([0]) unique : (tensor<3x6xf32>, tensor<4x6xf32>, tensor<3x1xi32>) -> tensor<4x6xf32>
  %row = tensor.extract_slice %t[%i, 0] [1, 3] [1, 2] : tensor<4x6xf32> to tensor<3xf32>
  %moved = tensor.insert_slice %row into %t[1, %i] [3, 1] [1, 1] : tensor<3xf32> into tensor<4x6xf32>
  %all = scf.forall (%j) in (4) shared_outs(%out = %t) -> (tensor<4x6xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %out[%j, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<4x6xf32>
    }
  }
  return
}

func.func @shapes(%t: tensor<?x6xf32>, %sizes: tensor<3xi64>, %i: index) {
  %any = tensor.cast %t : tensor<?x6xf32> to tensor<*xf32>
  %rank = tensor.rank %any : tensor<*xf32>
  %size = tensor.dim %t, %i : tensor<?x6xf32>
  %bits = tensor.bitcast %t : tensor<?x6xf32> to tensor<?x6xui32>
  %listed = tensor.reshape %t(%sizes) : (tensor<?x6xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
  %split = tensor.expand_shape %t [[0], [1, 2]] output_shape [%size, 2, 3] : tensor<?x6xf32> into tensor<?x2x3xf32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x6xf32> into tensor<?xf32>
  return
}
