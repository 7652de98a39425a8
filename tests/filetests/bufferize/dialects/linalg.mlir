// RUN: --bufferize

// An init that the body ignores needs no copy, unless some of its elements may stay unwritten.
#same = affine_map<(i) -> (i)>
// CHECK: @inits(
// CHECK-NOT: memref.copy
// CHECK: linalg.exp
// CHECK: memref.copy %arg1
// CHECK: linalg.generic
// CHECK: memref.copy %arg0
// CHECK: linalg.reduce
func.func @inits(%v: tensor<4xf32>, %q: tensor<4x4xf32>, %rows: tensor<?x4xf32>)
    -> (tensor<4xf32>, tensor<4x4xf32>, tensor<4xf32>) {
  %whole = linalg.exp ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  %diagonal = linalg.generic {indexing_maps = [#same, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<4xf32>) outs(%q : tensor<4x4xf32>) {
  ^bb0(%x: f32, %old: f32):
    linalg.yield %x : f32
  } -> tensor<4x4xf32>
  %last_row = linalg.reduce ins(%rows : tensor<?x4xf32>) outs(%v : tensor<4xf32>) dimensions = [0]
    (%x: f32, %old: f32) { linalg.yield %x : f32 }
  return %whole, %diagonal, %last_row : tensor<4xf32>, tensor<4x4xf32>, tensor<4xf32>
}

// -----

// What is only copied is computed in place.
// CHECK: @copy(
// CHECK-NEXT: linalg.exp
// CHECK-SAME: outs(%arg1
// CHECK-NEXT: return %arg1
func.func @copy(%a: tensor<4xf32>, %out: tensor<4xf32> {bufferization.writable = true}) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %0 = linalg.exp ins(%a : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.copy ins(%0 : tensor<4xf32>) outs(%out : tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

// CHECK: @tiles(
// CHECK: linalg.generic
// CHECK: scf.if
// CHECK: linalg.generic
// CHECK: arith.divui
// CHECK-NOT: linalg.unpack
func.func @tiles(%a: tensor<7x4xf32>, %pad: f32) -> (tensor<2x3x3x2xf32>, tensor<7x4xf32>) {
  %e = tensor.empty() : tensor<2x3x3x2xf32>
  %0 = linalg.pack %a padding_value(%pad : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [3, 2]
    into %e : tensor<7x4xf32> -> tensor<2x3x3x2xf32>
  %1 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [3, 2]
    into %a : tensor<2x3x3x2xf32> -> tensor<7x4xf32>
  return %0, %1 : tensor<2x3x3x2xf32>, tensor<7x4xf32>
}

// -----

// CHECK: @softmax(
// CHECK: arith.maxnumf
// CHECK: math.exp
// CHECK: arith.addf
// CHECK: arith.divf
// CHECK: memref.dealloc
func.func @softmax(%a: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %0 = linalg.softmax dimension(1) ins(%a : tensor<?x4xf32>) outs(%a : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
