// The linalg ops that have a syntax of their own.
func.func @structured(%a: tensor<4x4xf32>, %b: tensor<4x4xi1>, %c: tensor<4x4xcomplex<f32>>, %i: tensor<4x4xi32>, %v: tensor<4xf32>, %s: f32, %x: tensor<1x4x1xf32>, %k: tensor<1xf32>, %d: f64, %n: i32, %e: tensor<4x4xindex>) {
  %0 = linalg.map {arith.addf {fastmath=#arith.fastmath<fast>}} ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) {foo}
  %1 = linalg.reduce {arith.subf} ins(%a : tensor<4x4xf32>) outs(%v : tensor<4xf32>) dimensions = [1]
  %2 = linalg.transpose ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) permutation = [1,0] {foo}
  %3 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%a : tensor<4x4xf32>) dimensions = [1]
  %4 = linalg.matmul {foo} ins(%b, %b : tensor<4x4xi1>, tensor<4x4xi1>) outs(%b : tensor<4x4xi1>) -> tensor<4x4xi1>
  %5 = linalg.matmul ins(%c, %c : tensor<4x4xcomplex<f32>>, tensor<4x4xcomplex<f32>>) outs(%c : tensor<4x4xcomplex<f32>>) -> tensor<4x4xcomplex<f32>>
  %6 = linalg.elementwise kind=#linalg.elementwise_kind<reciprocal> {foo} ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %7 = linalg.pooling_nwc_max ins(%x, %k : tensor<1x4x1xf32>, tensor<1xf32>) outs(%x : tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  %8 = linalg.copy ins(%e : tensor<4x4xindex>) outs(%i : tensor<4x4xi32>) -> tensor<4x4xi32>
  %9 = linalg.fill ins(%s : f32) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %10 = linalg.fill_rng_2d ins(%d, %d, %n : f64, f64, i32) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %11 = linalg.contract indexing_maps=[affine_map<(a,b,c)->(a,c)>,affine_map<(a,b,c)->(c,b)>,affine_map<(a,b,c)->(a,b)>] {foo} ins(%a, %i : tensor<4x4xf32>, tensor<4x4xi32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %12 = linalg.select ins(%b, %a, %a : tensor<4x4xi1>, tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %13 = linalg.softmax {foo} dimension(1) ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %14 = linalg.map outs(%a : tensor<4x4xf32>) (%o : f32) { linalg.yield %s : f32 }
  %15 = linalg.generic {indexing_maps=[affine_map<(a)->(a)>], iterator_types=["parallel"], doc="d", bar} outs(%v : tensor<4xf32>) attrs = {foo} { ^bb0(%q : f32): linalg.yield %q : f32 } -> tensor<4xf32>
  %16 = linalg.matmul {cast=#linalg.type_fn<cast_unsigned>} ins(%i, %i : tensor<4x4xi32>, tensor<4x4xi32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}
func.func @contractions(%a: memref<2x3x5xf32>, %b: memref<2x5x7xf32>, %c: memref<2x3x7xf32>, %d: memref<3x7xf32>, %e: memref<5xf32>, %t: memref<5x3xf32>) {
  linalg.batch_matmul ins(%a, %b : memref<2x3x5xf32>, memref<2x5x7xf32>) outs(%c : memref<2x3x7xf32>)
  linalg.batch_reduce_matmul ins(%a, %b : memref<2x3x5xf32>, memref<2x5x7xf32>) outs(%d : memref<3x7xf32>)
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k)>, affine_map<(m, n, k) -> (m, n)>]
    ins(%t, %e : memref<5x3xf32>, memref<5xf32>) outs(%d : memref<3x7xf32>)
  return
}
func.func @tiles(%a: tensor<7x?xf32>, %p: tensor<?x4x2x?xf32>, %n: index, %pad: f32) {
  %0 = linalg.pack %a padding_value(%pad : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, %n] into %p : tensor<7x?xf32> -> tensor<?x4x2x?xf32>
  %1 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, %n] into %a : tensor<?x4x2x?xf32> -> tensor<7x?xf32>
  return
}
func.func @winograd(%f: tensor<2x3x3x5xf32>, %g: tensor<6x6x5x2xf32>, %i: tensor<2x10x10x5xf32>, %t: tensor<6x6x2x2x2x5xf32>, %o: tensor<2x8x8x5xf32>) {
  %0 = linalg.winograd_filter_transform fmr(F_4_3) ins(%f : tensor<2x3x3x5xf32>) outs(%g : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>
  %1 = linalg.winograd_input_transform fmr(F_4_3) ins(%i : tensor<2x10x10x5xf32>) outs(%t : tensor<6x6x2x2x2x5xf32>) -> tensor<6x6x2x2x2x5xf32>
  %2 = linalg.winograd_output_transform fmr(F_4_3) ins(%1 : tensor<6x6x2x2x2x5xf32>) outs(%o : tensor<2x8x8x5xf32>) -> tensor<2x8x8x5xf32>
  return
}
// The custom form would give this op another body.
func.func @unusual_body(%a: memref<4xf32>) {
  "linalg.add"(%a, %a, %a) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: f32, %y: f32, %old: f32):
    %0 = arith.subf %x, %y : f32
    linalg.yield %0 : f32
  }) : (memref<4xf32>, memref<4xf32>, memref<4xf32>) -> ()
  return
}
