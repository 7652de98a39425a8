// RUN: --reuse-dead-tensors

// The first op cannot overwrite the argument, nor the second an input that is read again.
// CHECK: $(empty=$V) = tensor.empty
// CHECK: linalg.exp $(=.*) outs($empty :
// CHECK: $(log=$V) = linalg.log $(=.*) outs($empty :
// CHECK: linalg.add $(=.*) outs($log :
func.func @chain(%a: tensor<4xf32>) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %0 = linalg.exp ins(%a : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.log ins(%0 : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %2 = linalg.add ins(%0, %1 : tensor<4xf32>, tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// -----

// A writable argument is preferred to a temporary.
// CHECK: linalg.sub $(=.*) outs(%arg0 :
func.func @writable_argument(%w: tensor<4xf32> {bufferization.writable = true}, %g: tensor<4xf32>) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %0 = linalg.square ins(%g : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.sub ins(%w, %0 : tensor<4xf32>, tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

// An input that is also read transposed is not overwritten.
// CHECK: $(empty=$V) = tensor.empty
// CHECK: outs($empty :
func.func @transposed_input(%a: tensor<4x4xf32> {bufferization.writable = true}) -> tensor<4x4xf32> {
  %e = tensor.empty() : tensor<4x4xf32>
  %0 = linalg.elementwise kind=#linalg.elementwise_kind<add>
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>]
    ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%e : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// -----

// An op without a destination gets an attribute that selects the input. The sum still needs the product.
// CHECK-NOT: tenure.overwrites
// CHECK: arith.addf $V, $V {tenure.overwrites = 1
func.func @no_destination(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.mulf %a, %a : tensor<4xf32>
  %1 = math.exp %0 : tensor<4xf32>
  %2 = arith.addf %0, %1 : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// -----

// The first tensor dies in the branch, and the second is read after it.
// CHECK: $(dies=$V) = linalg.exp
// CHECK: linalg.add $(=.*) outs($dies :
func.func @branch(%a: tensor<4xf32>, %c: i1) -> (tensor<4xf32>, tensor<4xf32>) {
  %e = tensor.empty() : tensor<4xf32>
  %dies = linalg.exp ins(%a : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %lives = linalg.log ins(%a : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %r = scf.if %c -> tensor<4xf32> {
    %f = tensor.empty() : tensor<4xf32>
    %0 = linalg.add ins(%dies, %lives : tensor<4xf32>, tensor<4xf32>) outs(%f : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %0 : tensor<4xf32>
  } else {
    scf.yield %dies : tensor<4xf32>
  }
  return %r, %lives : tensor<4xf32>, tensor<4xf32>
}

// -----

// A materialized state is not overwritten, although no tensor needs it any more.
// CHECK: $(empty=$V) = tensor.empty
// CHECK: linalg.exp $(=.*) outs($empty :
func.func @materialized_input(%state: tensor<64xf32> {bufferization.writable = true}, %x: tensor<64xf32>) -> tensor<64xf32> {
  %stored = bufferization.materialize_in_destination %x in %state : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%stored : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}

// -----

// A tensor that a loop carries in a memref is neither overwritten nor replaced.
// CHECK: iter_args($(state=$V) =
// CHECK: $(empty=$V) = tensor.empty
// CHECK: linalg.exp $(=.*) outs($empty :
// CHECK: linalg.abs $(=.*) outs($state :
func.func @observable_in_loop(%m: memref<64xf32>, %n: index, %one: index) {
  %t = bufferization.to_tensor %m restrict writable : memref<64xf32> to tensor<64xf32>
  %r = scf.for %i = %one to %n step %one iter_args(%state = %t) -> tensor<64xf32> {
    %e = tensor.empty() : tensor<64xf32>
    %0 = linalg.exp ins(%state : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
    %1 = linalg.abs ins(%0 : tensor<64xf32>) outs(%state : tensor<64xf32>) -> tensor<64xf32>
    scf.yield %1 : tensor<64xf32>
  }
  return
}

// -----

// Reuse neither drops a memory space nor moves a tensor into one.
// CHECK: $(empty=$V) = tensor.empty
// CHECK: $(shared=$V) = bufferization.alloc_tensor
// CHECK: linalg.abs $(=.*) outs($shared :
// CHECK: linalg.log $(=.*) outs($empty :
func.func @memory_space(%x: tensor<64xf32>) -> tensor<64xf32> {
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %shared = bufferization.alloc_tensor() {memory_space = 3 : i64} : tensor<64xf32>
  %1 = linalg.abs ins(%0 : tensor<64xf32>) outs(%shared : tensor<64xf32>) -> tensor<64xf32>
  %2 = linalg.log ins(%1 : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  return %2 : tensor<64xf32>
}
