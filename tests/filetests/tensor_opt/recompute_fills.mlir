// RUN: --recompute-fills

// Each writer gets its own fill, and the reader keeps the original.
// CHECK: $(original=$V) = linalg.fill
// CHECK: $(first=$V) = linalg.fill
// CHECK-NEXT: linalg.matmul $(=.*) outs($first :
// CHECK: $(second=$V) = linalg.fill
// CHECK-NEXT: linalg.matmul $(=.*) outs($second :
// CHECK: tensor.extract $original
func.func @shared_fill(%a: tensor<4x4xf32>, %zero: f32) -> (tensor<4x4xf32>, f32) {
  %c0 = arith.constant 0 : index
  %e = tensor.empty() : tensor<4x4xf32>
  %f = linalg.fill ins(%zero : f32) outs(%e : tensor<4x4xf32>) -> tensor<4x4xf32>
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%f : tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = linalg.matmul ins(%0, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%f : tensor<4x4xf32>) -> tensor<4x4xf32>
  %x = tensor.extract %f[%c0, %c0] : tensor<4x4xf32>
  return %1, %x : tensor<4x4xf32>, f32
}

// -----

// A fill that is only overwritten is erased.
// CHECK-NOT: linalg.fill
// CHECK: linalg.exp
func.func @overwritten_fill(%a: tensor<4xf32>, %zero: f32) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %f = linalg.fill ins(%zero : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %0 = linalg.exp ins(%a : tensor<4xf32>) outs(%f : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// A slice is inserted into the tensor that it was taken from.
// CHECK: $(splat=$V) = tensor.splat
// CHECK-NEXT: tensor.extract_slice $splat
// CHECK: tensor.insert_slice $V into $splat
func.func @slice_and_insertion(%x: f32) -> tensor<8xf32> {
  %f = tensor.splat %x : tensor<8xf32>
  %s = tensor.extract_slice %f[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %0 = linalg.exp ins(%s : tensor<4xf32>) outs(%s : tensor<4xf32>) -> tensor<4xf32>
  %1 = tensor.insert_slice %0 into %f[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %1 : tensor<8xf32>
}

// -----

// A mask holds exactly one op, so the splat is defined before the mask.
// CHECK: $(splat=$V) = tensor.splat
// CHECK-NEXT: vector.mask $V { vector.transfer_write %arg1, $splat
func.func @masked(%x: f32, %v: vector<4xf32>, %m: vector<4xi1>) -> (tensor<4xf32>, tensor<4xf32>) {
  %c0 = arith.constant 0 : index
  %f = tensor.splat %x : tensor<4xf32>
  %0 = vector.mask %m { vector.transfer_write %v, %f[%c0] : vector<4xf32>, tensor<4xf32> } : vector<4xi1> -> tensor<4xf32>
  return %0, %f : tensor<4xf32>, tensor<4xf32>
}

// -----

// A splat constant that is updated is filled, not copied.
// CHECK: $(splat=$V) = tensor.splat
// CHECK-NEXT: linalg.matmul $(=.*) outs($splat :
func.func @splat_constant(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4x4xf32>
  %0 = linalg.exp ins(%a : tensor<4x4xf32>) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = linalg.matmul ins(%0, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}

// -----

// A fill of a tensor in a memref has an effect, so it is neither moved nor bypassed.
// CHECK: $(filled=$V) = linalg.fill
// CHECK-NEXT: memref.load
// CHECK-NEXT: linalg.exp $(=.*) outs($filled :
func.func @observable_fill(%m: memref<64xf32>, %a: tensor<64xf32>, %zero: f32, %i: index) -> f32 {
  %t = bufferization.to_tensor %m restrict writable : memref<64xf32> to tensor<64xf32>
  %f = linalg.fill ins(%zero : f32) outs(%t : tensor<64xf32>) -> tensor<64xf32>
  %x = memref.load %m[%i] : memref<64xf32>
  %0 = linalg.exp ins(%a : tensor<64xf32>) outs(%f : tensor<64xf32>) -> tensor<64xf32>
  return %x : f32
}

// -----

// A reduction region accepts new ops, so the empty tensor stays after its size.
// CHECK: scf.reduce(
// CHECK: arith.addi
// CHECK-NEXT: tensor.empty
func.func @reduction(%x: tensor<?xf32>, %n: index, %one: index) -> tensor<?xf32> {
  %r = scf.parallel (%i) = (%one) to (%n) step (%one) init (%x) -> tensor<?xf32> {
    scf.reduce(%x : tensor<?xf32>) {
    ^bb0(%lhs: tensor<?xf32>, %rhs: tensor<?xf32>):
      %size = arith.addi %n, %one : index
      %e = tensor.empty(%size) : tensor<?xf32>
      %sum = linalg.add ins(%lhs, %rhs : tensor<?xf32>, tensor<?xf32>) outs(%e : tensor<?xf32>) -> tensor<?xf32>
      scf.reduce.return %sum : tensor<?xf32>
    }
  }
  return %r : tensor<?xf32>
}
