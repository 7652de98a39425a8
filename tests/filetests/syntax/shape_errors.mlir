func.func @lost_error(%s: !shape.shape) {
  // expected-error @+1 {{may hold an error}}
  %0 = shape.rank %s : !shape.shape -> index
  return
}
// -----
// expected-error @+1 {{yields 2 extents, not 3}}
%0 = shape.const_shape [4, 5] : tensor<3xindex>
