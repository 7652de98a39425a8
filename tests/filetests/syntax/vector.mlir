#matmul = {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}
func.func @arithmetic(%m: vector<4x4xf32>, %v: vector<4xf32>, %x: f32) {
  %0 = vector.contract #matmul %m, %m, %m : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
  %1 = vector.reduction <add>, %v : vector<4xf32> into f32
  %2 = vector.reduction <mul>, %v, %x fastmath<nnan,ninf> : vector<4xf32> into f32
  %3 = vector.multi_reduction <maxnumf>, %m, %v [1] : vector<4x4xf32> to vector<4xf32>
  %4 = vector.fma %v, %v, %v : vector<4xf32>
  %5 = vector.outerproduct %v, %v : vector<4xf32>, vector<4xf32>
  %6 = vector.outerproduct %v, %x, %v {kind = #vector.kind<mul>} : vector<4xf32>, f32
  %7:2 = vector.scan <add>, %m, %v {inclusive = true, reduction_dim = 0} : vector<4x4xf32>, vector<4xf32>
  return
}
func.func @shapes(%m: vector<4x4xf32>, %v: vector<4xf32>, %s: vector<[8]xf32>, %x: f32, %i: index) {
  %0 = vector.broadcast %x : f32 to vector<2x[4]xf32>
  %1 = vector.shuffle %v, %v [7, -1, 0] : vector<4xf32>, vector<4xf32>
  %2 = vector.interleave %v, %v : vector<4xf32> -> vector<8xf32>
  %3:2 = vector.deinterleave %s : vector<[8]xf32> -> vector<[4]xf32>
  %4 = vector.extract %m[%i, 1] : f32 from vector<4x4xf32>
  %5 = vector.insert %v, %m [2] : vector<4xf32> into vector<4x4xf32>
  %6:4 = vector.to_elements %v : vector<4xf32>
  %7 = vector.from_elements %x, %6#1 : vector<2xf32>
  %8 = vector.scalable.insert %v, %s[4] : vector<4xf32> into vector<[8]xf32>
  %9 = vector.scalable.extract %s[0] : vector<4xf32> from vector<[8]xf32>
  %10 = vector.insert_strided_slice %7, %m {offsets = [1, 2], strides = [1]} : vector<2xf32> into vector<4x4xf32>
  %11 = vector.extract_strided_slice %m {offsets = [1], sizes = [2], strides = [1]} : vector<4x4xf32> to vector<2x4xf32>
  %12 = vector.shape_cast %m : vector<4x4xf32> to vector<16xf32>
  %13 = vector.bitcast %v : vector<4xf32> to vector<16xi8>
  %14 = vector.transpose %11, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %15 = vector.step : vector<4xindex>
  %16 = vector.vscale
  vector.print %v : vector<4xf32>
  vector.print %x : f32 punctuation <comma>
  vector.print punctuation <open>
  vector.print str "done"
  return
}
func.func @memory(%m: memref<8x8xf32>, %t: tensor<8x8xf32>, %v: vector<4xf32>, %at: vector<4xi32>, %x: f32, %i: index) {
  %k = vector.create_mask %i : vector<4xi1>
  %c = vector.constant_mask [2] : vector<4xi1>
  %0 = vector.transfer_read %m[%i, %i], %x : memref<8x8xf32>, vector<4xf32>
  %1 = vector.transfer_read %t[%i, %i], %x, %k {in_bounds = [true, false], permutation_map = affine_map<(d0, d1) -> (0, d0)>} : tensor<8x8xf32>, vector<2x4xf32>
  vector.transfer_write %v, %m[%i, %i], %c : vector<4xf32>, memref<8x8xf32>
  %2 = vector.transfer_write %v, %t[%i, %i] {in_bounds = [true]} : vector<4xf32>, tensor<8x8xf32>
  %3 = vector.load %m[%i, %i] {nontemporal = true} : memref<8x8xf32>, vector<4xf32>
  vector.store %v, %m[%i, %i] {alignment = 16} : memref<8x8xf32>, vector<4xf32>
  %4 = vector.maskedload %m[%i, %i], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i, %i], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  %5 = vector.expandload %m[%i, %i], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %m[%i, %i], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  %6 = vector.gather %t[%i, %i] [%at], %k, %v : tensor<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i, %i] [%at], %k, %v : memref<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %7 = vector.scatter %t[%i, %i] [%at], %k, %v : tensor<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<8x8xf32>
  %8 = vector.type_cast %m : memref<8x8xf32> to memref<vector<8x8xf32>>
  %9 = vector.mask %k { vector.transfer_write %v, %t[%i, %i] : vector<4xf32>, tensor<8x8xf32> } : vector<4xi1> -> tensor<8x8xf32>
  %10 = vector.mask %k { vector.gather %t[%i, %i] [%at], %k, %v : tensor<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32> } {note} : vector<4xi1> -> vector<4xf32>
  %12 = vector.mask %k, %v { vector.transfer_read %t[%i, %i], %x : tensor<8x8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.mask %k { vector.transfer_write %v, %m[%i, %i] : vector<4xf32>, memref<8x8xf32> } : vector<4xi1>
  %11 = vector.mask %k { vector.yield %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.mask %k { } : vector<4xi1>
  return
}
