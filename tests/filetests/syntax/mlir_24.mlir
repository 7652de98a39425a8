// RUN: --mlir-version=24
// RUN: --mlir-version=22
// The syntax of MLIR 24 is printed unchanged for 24, and converted for 22.

// CHECK: memref.alloc() alignment = 64 {test.tag} :
// CHECK: alignment(4) nontemporal(true) invariant(true) :
// CHECK2: memref.alloc() {alignment = 64 : i64, test.tag} :
memref.global "private" @table : memref<2xf32> = uninitialized alignment = 16
func.func @memref(%i: index) {
  %a = memref.alloc() alignment = 64 {test.tag} : memref<8xf32>
  %b = memref.alloca() alignment = 8 : memref<8xf32>
  %x = memref.load %a[%i] nontemporal(true) invariant(true) alignment(4) : memref<8xf32>
  memref.store %x, %b[%i] alignment(4) nontemporal(true) : memref<8xf32>
  %c = memref.realloc %a(%i) alignment = 32 : memref<8xf32> to memref<?xf32>
  return
}

// -----

// CHECK: vector.extract_strided_slice %0 offsets = [1], sizes = [2], strides = [1] :
// CHECK2: vector.extract_strided_slice %0 {offsets = [1], sizes = [2], strides = [1]} :
func.func @vector(%m: memref<8xf32>, %i: index, %mask: vector<4xi1>, %lanes: vector<4xi32>, %init: vector<f32>, %x: f32) {
  %v = vector.load %m[%i] alignment = 4 nontemporal = true : memref<8xf32>, vector<4xf32>
  vector.store %v, %m[%i] alignment = 4 : memref<8xf32>, vector<4xf32>
  %0 = vector.maskedload %m[%i], %mask, %v alignment = 4 : memref<8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %1 = vector.expandload %m[%i], %mask, %v alignment = 4 : memref<8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i], %mask, %v alignment = 4 : memref<8xf32>, vector<4xi1>, vector<4xf32>
  vector.compressstore %m[%i], %mask, %v alignment = 4 : memref<8xf32>, vector<4xi1>, vector<4xf32>
  %2 = vector.gather %m[%i] [%lanes], %mask, %v alignment = 4 : memref<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i] [%lanes], %mask, %v alignment = 4 : memref<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %3 = vector.extract_strided_slice %v offsets = [1], sizes = [2], strides = [1] : vector<4xf32> to vector<2xf32>
  %4 = vector.insert_strided_slice %3, %v offsets = [0], strides = [1] : vector<2xf32> into vector<4xf32>
  %5:2 = vector.scan <add>, %v, %init reduction_dim = 0, inclusive = true : vector<4xf32>, vector<f32>
  %6 = vector.multi_reduction <add>, %v, %x fastmath<fast> [0] : vector<4xf32> to f32
  return
}

// -----

// A rounding mode changes the result, so it is never printed as an attribute that MLIR 22 would ignore.
// CHECK: arith.extui %arg1 nneg :
// CHECK2: arith.addf %arg0, %arg0 downward fastmath<fast> :
func.func @arith(%x: f16, %n: i32) {
  %0 = arith.addf %x, %x downward fastmath<fast> : f16
  %1 = math.fma %x, %x, %x upward : f16
  %2 = arith.extui %n nneg : i32 to i64
  %3 = arith.uitofp %n nneg : i32 to f32
  %4 = arith.index_castui %n nneg : i32 to index
  %5 = arith.convertf %x : f16 to bf16
  %6 = arith.flush_denormals %x : f16
  %7 = arith.maximumnumf %x, %x : f16
  %8:2 = arith.subui_extended %n, %n : i32, i1
  return
}

// -----

// MLIR 24 has no named elementwise ops.
// CHECK: linalg.elementwise <sin> ins
// CHECK: linalg.elementwise <add> ins
// CHECK: linalg.elementwise <mul> indexing_maps
// CHECK2: linalg.elementwise kind=#linalg.elementwise_kind<exp> ins
// CHECK2: linalg.add ins
func.func @linalg(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %0 = linalg.elementwise <exp> ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.elementwise <sin> ins(%0 : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %2 = linalg.add ins(%0, %1 : tensor<4xf32>, tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %3 = linalg.mul ins(%2, %x : tensor<4xf32>, f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// -----

// CHECK: module @inner <{sym_visibility = "private"}>
// CHECK: call @callee(%arg0) <{no_inline}> :
// CHECK: arg_attrs = [{test.a}], res_attrs = [{test.b}] :
// CHECK2: call @callee(%arg0) {no_inline} :
module @inner <sym_visibility = "private"> {}
func.func private @callee(i32) -> i32
func.func @properties(%n: i32, %function: (i32) -> i32, %s: !shape.shape, %i: index) {
  %0 = call @callee(%n) <no_inline> : (i32) -> i32
  %1 = call_indirect %function(%n) arg_attrs = [{test.a}], res_attrs = [{test.b}] : (i32) -> i32
  %2 = bufferization.alloc_tensor() <{memory_space = 1 : i64}> : tensor<4xf32>
  %3 = shape.broadcast %s, %s error = "mismatch" : !shape.shape, !shape.shape -> !shape.shape
  scf.parallel unsigned (%j) = (%i) to (%i) step (%i) {}
  return
}

// -----

// CHECK: gpu.module "private" @kernels
// CHECK: gpu.func @kernel() workgroup(%arg0 : memref<4xf32, 3>) kernel
// CHECK: gpu.thread_id y
// CHECK: gpu.barrier memfence [#gpu.address_space<workgroup>] scope <subgroup>
gpu.module "private" @kernels {
  "gpu.func"() <{function_type = () -> (), kernel, sym_name = "kernel", workgroup_attributions = 1 : i64}> ({
  ^bb0(%shared: memref<4xf32, 3>):
    %0 = "gpu.thread_id"() <{dimension = #gpu.dim<y>}> : () -> index
    gpu.barrier memfence [#gpu.address_space<workgroup>] scope <subgroup>
    "gpu.barrier"() <{scope = #gpu.barrier_scope<workgroup>}> : () -> ()
    gpu.return
  }) : () -> ()
}

// -----

// MLIR 22 packs eight booleans into a byte, and MLIR 24 stores one.
// CHECK: dense<[true, false, true]>
// CHECK-NEXT: dense<[true, false, true]>
func.func @booleans() {
  %0 = arith.constant dense<"0x05"> : tensor<3xi1>
  %1 = arith.constant dense<"0x010001"> : tensor<3xi1>
  return
}
