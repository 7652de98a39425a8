func.func @counter_as_symbol(%m: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    // expected-error @+1 {{cannot use input #0 as a symbol}}
    affine.for %j = 0 to %i {
    }
  }
  return
}

// -----

func.func @subscripts(%m: memref<8x8xf32>, %i: index) {
  // expected-error @+1 {{has 1 subscripts for a memref of rank 2}}
  %0 = affine.load %m[%i] : memref<8x8xf32>
  return
}

// -----

func.func @broadcast_write(%m: memref<8xf32>, %v: vector<4xf32>, %i: index) {
  // expected-error @+1 {{picks each dimension at most once}}
  vector.transfer_write %v, %m[%i] {permutation_map = affine_map<(d0) -> (0)>} : vector<4xf32>, memref<8xf32>
  return
}

// -----

func.func @unmaskable(%v: vector<4xf32>, %k: vector<4xi1>) {
  // expected-error @+1 {{cannot be masked}}
  %0 = vector.mask %k { arith.negf %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}

// -----

func.func @block_outside(%v: vector<4xf32>) {
  // expected-error @+1 {{is out of bounds in dimension 0}}
  %0 = vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return
}
