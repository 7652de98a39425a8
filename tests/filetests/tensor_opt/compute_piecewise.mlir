// RUN: --compute-piecewise

// The slice is read directly, and the computed source is updated in place.
// CHECK: $(low=$V) = tensor.extract_slice %arg0[0, 0]
// CHECK-NOT: tensor.concat
// CHECK: linalg.elementwise
// CHECK-SAME: ins($(tile=$V),
// CHECK-SAME: outs($tile :
// CHECK: linalg.elementwise
// CHECK-SAME: ins($low,
#both = affine_map<(i, j) -> (i, j)>
func.func @rotate(%x: tensor<2x8xf32>, %scale: tensor<1x8xf32>) -> tensor<2x8xf32> {
  %low = tensor.extract_slice %x[0, 0] [2, 4] [1, 1] : tensor<2x8xf32> to tensor<2x4xf32>
  %high = tensor.extract_slice %x[0, 4] [2, 4] [1, 1] : tensor<2x8xf32> to tensor<2x4xf32>
  %half = tensor.empty() : tensor<2x4xf32>
  %negated = linalg.negf ins(%high : tensor<2x4xf32>) outs(%half : tensor<2x4xf32>) -> tensor<2x4xf32>
  %joined = tensor.concat dim(1) %negated, %low : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x8xf32>
  %e = tensor.empty() : tensor<2x8xf32>
  %r = linalg.elementwise kind=#linalg.elementwise_kind<mul> indexing_maps = [#both, affine_map<(i, j) -> (0, j)>, #both]
    ins(%joined, %scale : tensor<2x8xf32>, tensor<1x8xf32>) outs(%e : tensor<2x8xf32>) -> tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}

// -----

// The index in the second tile is offset.
// CHECK: linalg.map
// CHECK: $(offset=$V) = arith.constant 4 : index
// CHECK: $(index=$V) = linalg.index 0
// CHECK-NEXT: arith.addi $index, $offset
func.func @uses_index(%a: tensor<4xindex>) -> tensor<8xindex> {
  %joined = tensor.concat dim(0) %a, %a : (tensor<4xindex>, tensor<4xindex>) -> tensor<8xindex>
  %e = tensor.empty() : tensor<8xindex>
  %r = linalg.map ins(%joined : tensor<8xindex>) outs(%e : tensor<8xindex>) (%x: index, %old: index) {
    %i = linalg.index 0 : index
    %sum = arith.addi %x, %i : index
    linalg.yield %sum : index
  }
  return %r : tensor<8xindex>
}
