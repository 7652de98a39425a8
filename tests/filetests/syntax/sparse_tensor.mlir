#SV = #sparse_tensor.encoding<{ map = (d0) -> (d0 : compressed) }>
#CSR = #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : dense, d1 : compressed) }>
#COO = #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : compressed(nonunique), d1 : singleton) }>
#Loose = #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : compressed(nonunique, nonordered), d1 : singleton(nonordered)) }>
#BSR = #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 floordiv 2 : dense, d1 floordiv 2 : compressed, d0 mod 2 : dense, d1 mod 2 : dense) }>
#Four = #sparse_tensor.encoding<{ map = (d0, d1, d2, d3) -> (d0 : dense, d1 : compressed, d2 : dense, d3 : dense) }>
#Cut = #sparse_tensor.encoding<{ map = (d0 : #sparse_tensor<slice(1, 4, 1)>) -> (d0 : compressed) }>
!Spec = !sparse_tensor.storage_specifier<#SV>
func.func @whole(%file: i64, %dense: tensor<4x4xf64>, %blocks: tensor<4x4xf64, #BSR>, %loose: tensor<4x4xf64, #Loose>, %i: index) {
  %0 = sparse_tensor.new %file : i64 to tensor<4x4xf64, #CSR>
  %1 = sparse_tensor.convert %dense : tensor<4x4xf64> to tensor<4x4xf64, #CSR>
  %2 = sparse_tensor.concatenate %0, %1 {dimension = 0 : index} : tensor<4x4xf64, #CSR>, tensor<4x4xf64, #CSR> to tensor<8x4xf64, #CSR>
  %3 = sparse_tensor.reinterpret_map %blocks : tensor<4x4xf64, #BSR> to tensor<2x2x2x2xf64, #Four>
  %4 = sparse_tensor.reorder_coo quick_sort %loose : tensor<4x4xf64, #Loose> to tensor<4x4xf64, #COO>
  %5 = sparse_tensor.load %0 hasInserts : tensor<4x4xf64, #CSR>
  %6 = sparse_tensor.load %0 : tensor<4x4xf64, #CSR>
  %7 = sparse_tensor.lvl %0, %i : tensor<4x4xf64, #CSR>
  %8 = sparse_tensor.number_of_entries %0 : tensor<4x4xf64, #CSR>
  %9:4 = sparse_tensor.crd_translate dim_to_lvl[%i, %i] as #BSR : index, index, index, index
  %10 = sparse_tensor.has_runtime_library
  sparse_tensor.out %0, %file : tensor<4x4xf64, #CSR>, i64
  sparse_tensor.print %0 : tensor<4x4xf64, #CSR>
  return
}
func.func @storage(%t: tensor<4x4xf64, #COO>, %cut: tensor<4xf64, #Cut>, %pos: tensor<2xindex>, %crd: tensor<3x2xindex>, %val: tensor<3xf64>, %i: index, %x: f64) {
  %0 = sparse_tensor.positions %t {level = 0 : index} : tensor<4x4xf64, #COO> to memref<?xindex>
  %1 = sparse_tensor.coordinates %t {level = 1 : index} : tensor<4x4xf64, #COO> to memref<?xindex, strided<[?], offset: ?>>
  %2 = sparse_tensor.coordinates_buffer %t : tensor<4x4xf64, #COO> to memref<?xindex>
  %3 = sparse_tensor.values %t : tensor<4x4xf64, #COO> to memref<?xf64>
  %4 = sparse_tensor.assemble (%pos, %crd), %val : (tensor<2xindex>, tensor<3x2xindex>), tensor<3xf64> to tensor<4x4xf64, #COO>
  %5:6 = sparse_tensor.disassemble %t : tensor<4x4xf64, #COO> out_lvls(%pos, %crd : tensor<2xindex>, tensor<3x2xindex>) out_vals(%val : tensor<3xf64>) -> (tensor<2xindex>, tensor<3x2xindex>), tensor<3xf64>, (index, index), index
  %6 = sparse_tensor.slice.offset %cut at 0 : tensor<4xf64, #Cut>
  %7 = sparse_tensor.slice.stride %cut at 0 : tensor<4xf64, #Cut>
  %8 = sparse_tensor.storage_specifier.init : !Spec
  %9 = sparse_tensor.storage_specifier.init with %8 : from !Spec to !Spec
  %10 = sparse_tensor.storage_specifier.get %8 lvl_sz at 0 : !Spec
  %11 = sparse_tensor.storage_specifier.set %8 val_mem_sz with %i : !Spec
  %12:4 = sparse_tensor.expand %t : tensor<4x4xf64, #COO> to memref<?xf64>, memref<?xi1>, memref<?xindex>
  %13 = sparse_tensor.compress %12#0, %12#1, %12#2, %12#3 into %t[%i] : memref<?xf64>, memref<?xi1>, memref<?xindex>, tensor<4x4xf64, #COO>
  %14:2 = sparse_tensor.push_back %i, %3, %x : index, memref<?xf64>, f64
  %15:2 = sparse_tensor.push_back inbounds %i, %3, %x, %i : index, memref<?xf64>, f64, index
  sparse_tensor.sort hybrid_quick_sort %i, %2 jointly %3 {ny = 1 : index, perm_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<?xindex> jointly memref<?xf64>
  return
}
func.func @semiring(%x: f64, %y: f64, %keep: i1) {
  %0 = sparse_tensor.binary %x, %y : f64, f64 to f64 overlap = {
  ^bb0(%a: f64, %b: f64):
    sparse_tensor.yield %a : f64
  } left = identity right = {}
  %1 = sparse_tensor.unary %x : f64 to f64 present = {} absent = {
    %c = arith.constant 1.0 : f64
    sparse_tensor.yield %c : f64
  }
  %2 = sparse_tensor.reduce %x, %y, %x : f64 {
  ^bb0(%a: f64, %b: f64):
    sparse_tensor.yield %b : f64
  }
  %3 = sparse_tensor.select %x : f64 {
  ^bb0(%a: f64):
    sparse_tensor.yield %keep : i1
  }
  return
}
func.func @loops(%t: tensor<4x4xf64, #COO>, %x: f64) {
  sparse_tensor.foreach in %t : tensor<4x4xf64, #COO> do {
  ^bb0(%i: index, %j: index, %v: f64):
  }
  %0 = sparse_tensor.foreach in %t init(%x) : tensor<4x4xf64, #COO>, f64 -> f64 do {
  ^bb0(%i: index, %j: index, %v: f64, %sum: f64):
    sparse_tensor.yield %v : f64
  }
  %rows = sparse_tensor.extract_iteration_space %t lvls = 0 : tensor<4x4xf64, #COO> -> !sparse_tensor.iter_space<#COO, lvls = 0>
  %all = sparse_tensor.extract_iteration_space %t lvls = 0 to 2 : tensor<4x4xf64, #COO> -> !sparse_tensor.iter_space<#COO, lvls = 0 to 2>
  sparse_tensor.iterate %row in %rows : !sparse_tensor.iter_space<#COO, lvls = 0> {
    %columns = sparse_tensor.extract_iteration_space %t at %row lvls = 1 : tensor<4x4xf64, #COO>, !sparse_tensor.iterator<#COO, lvls = 0> -> !sparse_tensor.iter_space<#COO, lvls = 1>
  }
  %1 = sparse_tensor.iterate %it in %all at(_, %j) iter_args(%last = %x) : !sparse_tensor.iter_space<#COO, lvls = 0 to 2> -> f64 {
    %v = sparse_tensor.extract_value %t at %it : tensor<4x4xf64, #COO>, !sparse_tensor.iterator<#COO, lvls = 0 to 2>
    sparse_tensor.yield %v : f64
  }
  %2 = sparse_tensor.coiterate (%rows, %rows) at(%i) iter_args(%last = %x) : (!sparse_tensor.iter_space<#COO, lvls = 0>, !sparse_tensor.iter_space<#COO, lvls = 0>) -> f64
  case %a, _ {
    sparse_tensor.yield %last : f64
  }
  case %a, %b {
    sparse_tensor.yield %x : f64
  }
  return
}
