shape.function_library @library {
  func @same(%a: !shape.value_shape) -> !shape.shape {
    %0 = shape.shape_of %a : !shape.value_shape -> !shape.shape
    return %0 : !shape.shape
  }
} mapping {test.op = @same}
func.func @sizes(%i: index, %t: tensor<?x3xf32>) {
  %0 = shape.const_size 3
  %1 = shape.add %0, %i : !shape.size, index -> !shape.size
  %2 = shape.mul %i, %i : index, index -> index
  %3 = shape.div %i, %i : index, index -> index
  %4 = shape.max %0, %1 : !shape.size, !shape.size -> !shape.size
  %5 = shape.min %0, %1 : !shape.size, !shape.size -> !shape.size
  %6 = shape.meet %0, %1, error = "differ" : !shape.size, !shape.size -> !shape.size
  %7 = shape.index_to_size %i
  %8 = shape.size_to_index %7 : !shape.size
  %9 = shape.dim %t, %i : tensor<?x3xf32>, index -> index
  %10 = "shape.debug_print"(%0) : (!shape.size) -> !shape.size
  return
}
func.func @shapes(%i: index, %t: tensor<?x3xf32>) {
  %0 = shape.const_shape [1, 2] : tensor<2xindex>
  %1 = shape.const_shape [] : !shape.shape
  %2 = shape.shape_of %t : tensor<?x3xf32> -> tensor<2xindex>
  %3 = shape.any %0, %2 : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
  %4 = shape.broadcast %0, %1 {error = "no"} : tensor<2xindex>, !shape.shape -> !shape.shape
  %5 = shape.concat %1, %4 : !shape.shape, !shape.shape -> !shape.shape
  %6 = shape.from_extent_tensor %0 : tensor<2xindex>
  %7 = shape.from_extents %i, %i : index, index
  %8 = shape.get_extent %0, %i : tensor<2xindex>, index -> index
  %9 = shape.num_elements %1 : !shape.shape -> !shape.size
  %10 = shape.rank %0 : tensor<2xindex> -> index
  %11:2 = "shape.split_at"(%1, %i) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
  %12 = shape.to_extent_tensor %1 : !shape.shape -> tensor<?xindex>
  %13 = shape.value_as_shape %0 : tensor<2xindex> -> !shape.shape
  %14 = shape.with_shape %t, %2 : tensor<?x3xf32>, tensor<2xindex>
  %15 = shape.value_of %14 : tensor<?x3xf32>
  %16 = shape.reduce(%0, %i) : tensor<2xindex> -> index {
  ^bb0(%position: index, %extent: index, %sum: index):
    shape.yield %extent : index
  }
  return
}
func.func @constraints(%a: !shape.shape, %b: tensor<?xindex>) {
  %0 = shape.const_witness true
  %1 = shape.cstr_broadcastable %a, %b : !shape.shape, tensor<?xindex>
  %2 = shape.cstr_eq %a, %b : !shape.shape, tensor<?xindex>
  %3 = shape.is_broadcastable %a, %b : !shape.shape, tensor<?xindex>
  %4 = shape.shape_eq %a, %b : !shape.shape, tensor<?xindex>
  %5 = shape.cstr_require %4, "unequal"
  %6 = shape.assuming_all %0, %1, %2
  %7 = shape.assuming %6 -> (tensor<?xindex>) {
    shape.assuming_yield %b : tensor<?xindex>
  }
  shape.assuming %6 {
  } {note}
  return
}
