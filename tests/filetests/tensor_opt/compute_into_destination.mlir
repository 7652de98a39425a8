// RUN: --compute-into-destination

// The border is written first, by a pad of an empty tensor, and the whole chain runs in the interior.
// CHECK: $(pad=$V) = tensor.pad
// CHECK: $(slice=$V) = tensor.extract_slice $pad[0, 1]
// CHECK-NEXT: linalg.exp $(=.*) outs($slice :
func.func @pad(%a: tensor<?x4xf32>, %n: index) -> tensor<?x6xf32> {
  %e = tensor.empty(%n) : tensor<?x4xf32>
  %p = linalg.exp ins(%a : tensor<?x4xf32>) outs(%e : tensor<?x4xf32>) -> tensor<?x4xf32>
  %q = linalg.abs ins(%p : tensor<?x4xf32>) outs(%p : tensor<?x4xf32>) -> tensor<?x4xf32>
  %zero = arith.constant 0.0 : f32
  %r = tensor.pad %q low[0, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x4xf32> to tensor<?x6xf32>
  return %r : tensor<?x6xf32>
}

// -----

// Each concatenation is a slice of the last one.
// CHECK: tensor.empty() : tensor<6xf32>
// CHECK-NOT: tensor.concat
// CHECK-NOT: tensor.empty
// CHECK: return
func.func @growing_concat(%a: tensor<2xf32>) -> tensor<6xf32> {
  %e0 = tensor.empty() : tensor<2xf32>
  %x0 = linalg.exp ins(%a : tensor<2xf32>) outs(%e0 : tensor<2xf32>) -> tensor<2xf32>
  %two = tensor.concat dim(0) %x0, %a : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %middle = tensor.extract_slice %two[1] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %e1 = tensor.empty() : tensor<2xf32>
  %x1 = linalg.abs ins(%middle : tensor<2xf32>) outs(%e1 : tensor<2xf32>) -> tensor<2xf32>
  %three = tensor.concat dim(0) %x0, %a, %x1 : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<6xf32>
  return %three : tensor<6xf32>
}

// -----

// The destination would be live together with the large temporary, so only the late source is computed in it.
// CHECK: $(own=$V) = tensor.empty() : tensor<4xf32>
// CHECK-NEXT: linalg.exp $(=.*) outs($own :
// CHECK: tensor.splat
// CHECK: tensor.empty() : tensor<8xf32>
// CHECK-NEXT: $(slice=$V) = tensor.extract_slice
// CHECK-NEXT: linalg.fill $(=.*) outs($slice :
func.func @peak_limit(%a: tensor<4xf32>, %x: f32, %i: index) -> tensor<8xf32> {
  %e0 = tensor.empty() : tensor<4xf32>
  %early = linalg.exp ins(%a : tensor<4xf32>) outs(%e0 : tensor<4xf32>) -> tensor<4xf32>
  %large = tensor.splat %x : tensor<1000xf32>
  %y = tensor.extract %large[%i] : tensor<1000xf32>
  %e1 = tensor.empty() : tensor<4xf32>
  %late = linalg.fill ins(%y : f32) outs(%e1 : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.concat dim(0) %early, %late : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

// Neither argument can be computed in place, but each is copied only once, directly into the pad.
// CHECK: $(pad=$V) = tensor.pad
// CHECK: $(slice=$V) = tensor.extract_slice $pad
// CHECK-NEXT: tensor.insert_slice %arg0 into $slice
func.func @concat_in_pad(%a: tensor<2xf32>, %b: tensor<2xf32>, %x: f32) -> tensor<5xf32> {
  %both = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %r = tensor.pad %both low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<5xf32>
  return %r : tensor<5xf32>
}

// -----

// The call may read the memref, so the memref is not written before it.
// CHECK: $(own=$V) = tensor.empty
// CHECK: linalg.exp $(=.*) outs($own :
func.func private @observe()
func.func @call_before_materialization(%m: memref<64xf32>, %x: tensor<64xf32>) {
  %t = bufferization.to_tensor %m restrict writable : memref<64xf32> to tensor<64xf32>
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  func.call @observe() : () -> ()
  %1 = bufferization.materialize_in_destination %0 in %t : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  return
}

// -----

// Writes to two different memrefs do not constrain each other.
// CHECK: $(first=$V) = bufferization.to_tensor
// CHECK: $(second=$V) = bufferization.to_tensor
// CHECK: linalg.exp $(=.*) outs($first :
// CHECK: linalg.abs $(=.*) outs($second :
func.func @two_outputs(%m: memref<64xf32>, %n: memref<64xf32>, %x: tensor<64xf32>) {
  %first = bufferization.to_tensor %m restrict writable : memref<64xf32> to tensor<64xf32>
  %second = bufferization.to_tensor %n restrict writable : memref<64xf32> to tensor<64xf32>
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %1 = linalg.abs ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %2 = bufferization.materialize_in_destination %0 in %first : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  %3 = bufferization.materialize_in_destination %1 in %second : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  return
}

// -----

// A source that is read again is computed in the memref, because nothing writes the memref in between.
// CHECK: $(output=$V) = bufferization.to_tensor %arg0 restrict writable
// CHECK: linalg.exp $(=.*) outs($output :
func.func @store_with_second_reader(%m: memref<64xf32>, %x: tensor<64xf32>, %i: index) -> f32 {
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  bufferization.materialize_in_destination %0 in restrict writable %m : (tensor<64xf32>, memref<64xf32>) -> ()
  %element = tensor.extract %0[%i] : tensor<64xf32>
  return %element : f32
}

// -----

// The second reader must not see the store.
// CHECK-NOT: bufferization.to_tensor
// CHECK: $(own=$V) = tensor.empty
// CHECK: linalg.exp $(=.*) outs($own :
func.func @store_before_second_reader(%m: memref<64xf32>, %x: tensor<64xf32>, %i: index, %y: f32) -> f32 {
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  bufferization.materialize_in_destination %0 in restrict writable %m : (tensor<64xf32>, memref<64xf32>) -> ()
  memref.store %y, %m[%i] : memref<64xf32>
  %element = tensor.extract %0[%i] : tensor<64xf32>
  return %element : f32
}

// -----

// The assertion guards the offset, so the slice is not written before it.
// CHECK: $(own=$V) = tensor.empty
// CHECK: linalg.exp $(=.*) outs($own :
func.func @guarded_offset(%t: tensor<256xf32> {bufferization.writable = true}, %x: tensor<64xf32>, %offset: index, %is_valid: i1) -> tensor<256xf32> {
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  cf.assert %is_valid, "offset out of bounds"
  %1 = tensor.insert_slice %0 into %t[%offset] [64] [1] : tensor<64xf32> into tensor<256xf32>
  return %1 : tensor<256xf32>
}

// -----

// A gather needs a dense base, which the strided slice is not. It reads the source through a view.
// CHECK: $(own=$V) = tensor.empty
// CHECK: linalg.exp $(=.*) outs($own :
func.func @dense_base(%t: tensor<256xf32> {bufferization.writable = true}, %x: tensor<64xf32>, %i: index, %indices: vector<2xindex>, %mask: vector<2xi1>, %other: vector<2xf32>) -> (tensor<256xf32>, vector<2xf32>) {
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %view = tensor.cast %0 : tensor<64xf32> to tensor<?xf32>
  %gathered = vector.gather %view[%i] [%indices], %mask, %other : tensor<?xf32>, vector<2xindex>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  %1 = tensor.insert_slice %0 into %t[0] [64] [2] : tensor<64xf32> into tensor<256xf32>
  return %1, %gathered : tensor<256xf32>, vector<2xf32>
}

// -----

// The source stays in the default memory space.
// CHECK: $(own=$V) = tensor.empty
// CHECK: linalg.exp $(=.*) outs($own :
func.func @memory_space(%x: tensor<64xf32>, %i: index) -> f32 {
  %shared = bufferization.alloc_tensor() {memory_space = 3 : i64} : tensor<256xf32>
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %1 = tensor.insert_slice %0 into %shared[0] [64] [1] : tensor<64xf32> into tensor<256xf32>
  %element = tensor.extract %1[%i] : tensor<256xf32>
  return %element : f32
}

// -----

// The base is read-only, so updating it would copy more than the concatenation does.
// CHECK: tensor.concat
func.func @read_only_base(%cache: tensor<2x8xf32>, %x: f32, %i: index) -> tensor<2x8xf32> {
  %slice0 = tensor.extract_slice %cache[0, 0] [1, 8] [1, 1] : tensor<2x8xf32> to tensor<1x8xf32>
  %row0 = tensor.collapse_shape %slice0 [[0, 1]] : tensor<1x8xf32> into tensor<8xf32>
  %new0 = tensor.insert %x into %row0[%i] : tensor<8xf32>
  %source0 = tensor.expand_shape %new0 [[0, 1]] output_shape [1, 8] : tensor<8xf32> into tensor<1x8xf32>
  %slice1 = tensor.extract_slice %cache[1, 0] [1, 8] [1, 1] : tensor<2x8xf32> to tensor<1x8xf32>
  %row1 = tensor.collapse_shape %slice1 [[0, 1]] : tensor<1x8xf32> into tensor<8xf32>
  %new1 = tensor.insert %x into %row1[%i] : tensor<8xf32>
  %source1 = tensor.expand_shape %new1 [[0, 1]] output_shape [1, 8] : tensor<8xf32> into tensor<1x8xf32>
  %r = tensor.concat dim(0) %source0, %source1 : (tensor<1x8xf32>, tensor<1x8xf32>) -> tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}

// -----

// The slices omit rows of the base, so the base does not have the shape of the result.
// CHECK: tensor.concat
func.func @base_with_more_rows(%cache: tensor<?x4xf32> {bufferization.writable = true}, %n: index) -> tensor<?x4xf32> {
  %low = tensor.extract_slice %cache[0, 0] [%n, 2] [1, 1] : tensor<?x4xf32> to tensor<?x2xf32>
  %high = tensor.extract_slice %cache[0, 2] [%n, 2] [1, 1] : tensor<?x4xf32> to tensor<?x2xf32>
  %r = tensor.concat dim(1) %low, %high : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}

// -----

// The destination is read again, so the insertion copies it. A slice of the original would be copied as well.
// CHECK-NOT: tensor.extract_slice
// CHECK: return
func.func @live_destination(%t: tensor<256xf32> {bufferization.writable = true}, %x: tensor<64xf32>) -> (tensor<256xf32>, tensor<256xf32>) {
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %1 = tensor.insert_slice %0 into %t[0] [64] [1] : tensor<64xf32> into tensor<256xf32>
  return %1, %t : tensor<256xf32>, tensor<256xf32>
}

// -----

// The source is computed in the memref, so the op that overwrote the source gets a buffer of its own.
// CHECK: $(output=$V) = bufferization.to_tensor %arg0
// CHECK: linalg.exp $(=.*) outs($output :
// CHECK: $(own=$V) = tensor.empty
// CHECK-NEXT: linalg.log $(=.*) outs($own :
func.func @store_before_overwrite(%m: memref<64xf32>, %x: tensor<64xf32>) -> tensor<64xf32> {
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  bufferization.materialize_in_destination %0 in restrict writable %m : (tensor<64xf32>, memref<64xf32>) -> ()
  %1 = linalg.log ins(%0 : tensor<64xf32>) outs(%0 : tensor<64xf32>) -> tensor<64xf32>
  return %1 : tensor<64xf32>
}
