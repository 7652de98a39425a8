// An empty pipeline changes nothing, locations included, even if the command line asks to elide constants.
// RUN: mlir-opt %s --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-op-generic -o %t.expected
// RUN: %plugin-opt %s --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-op-generic --pass-pipeline='builtin.module(tenure-pipeline)' | diff %t.expected -
// RUN: %plugin-opt %s --allow-unregistered-dialect --mlir-elide-elementsattrs-if-larger=1 --pass-pipeline='builtin.module(tenure-pipeline)' -o %t.elided

module @named attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>, acme.distinct = [distinct[0]<unit>, distinct[1]<unit>]} {
  func.func private @types(tensor<*xf32>, memref<*xi8, 3>, memref<4x?xf16, strided<[?, 1], offset: ?>, #gpu.address_space<workgroup>>,
      memref<4xf32, affine_map<(d0) -> (d0 floordiv 2, d0 mod 2)>, #spirv.storage_class<Uniform>>, vector<[4]xbf16>,
      tuple<i1, complex<f64>>, tensor<4x!quant.uniform<i8:f32, 0.5>, "encoding">, !llvm.ptr, (si8) -> ui64)

  func.func @attributes() attributes {
      integers = [true, 255 : ui8, -1 : si8, 18446744073709551615 : ui64, 1267650600228229401496703205376 : i128, 0 : i0],
      floats = [0x7FC00001 : f32, -0.0, 1.5 : f8E5M2],
      arrays = [array<i1: true>, array<i8: -1>, array<i32: -1>, array<i64>, array<f32: 1.0>],
      strings = ["\00\FF", "typed" : i32], symbol = @a::@b, location = loc("file":1:2), set = affine_set<(d0) : (d0 >= 0)>,
      elements = [dense<[true, false]> : tensor<2xi1>, dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>, dense<[1.0, 2.0]> : tensor<2xf32>,
                  dense<> : tensor<0xi32>, sparse<[[0]], [1]> : tensor<4xi32>, dense<["a", "b"]> : tensor<2x!acme.string>]} {
    return
  }

  // A block uses a value that a later block defines.
  func.func @blocks(%x: i32) -> i32 {
    cf.br ^definition
  ^use:
    return %y : i32
  ^definition:
    %y = arith.addi %x, %x overflow<nsw> : i32 loc(fused["a", callsite("b" at "c")])
    cf.switch %y : i32, [default: ^use, 1: ^use, 2: ^use]
  }

  llvm.mlir.global internal constant @text("text")
  llvm.func @foreign(%condition: i1, %x: i32) -> i32 {
    llvm.cond_br %condition, ^exit(%x : i32), ^add
  ^add:
    %sum = llvm.add %x, %x overflow<nuw> : i32
    llvm.br ^exit(%sum : i32)
  ^exit(%result: i32):
    llvm.return %result : i32
  }

  "acme.graph"() <{property = 1}> ({
    %cycle = "acme.node"(%cycle) : (i32) -> i32
  }, {}) {attribute = #acme.value<1>} : () -> ()
}
