// RUN: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// CHECK: @one_global_for_each_value(
// CHECK-NEXT: memref.get_global $(global=@\w+) :
// CHECK-NEXT: memref.get_global $global :
// CHECK: arith.select
// CHECK-SAME: memref<2xi32>
func.func @one_global_for_each_value(%c: i1, %i: index) -> (i32, i32) {
  %a = arith.constant dense<[1, 2]> : tensor<2xi32>
  %same = arith.constant dense<[1, 2]> : tensor<2xi32>
  %other = arith.constant dense<[3, 4]> : tensor<2xi32>
  %either = arith.select %c, %a, %other : tensor<2xi32>
  %x = tensor.extract %either[%i] : tensor<2xi32>
  %y = tensor.extract %same[%i] : tensor<2xi32>
  return %x, %y : i32, i32
}

// CHECK: @elementwise(
// CHECK: arith.addui_extended
// CHECK-SAME: : i32, i1
// CHECK: arith.select
// CHECK-SAME: : i32
// CHECK: math.sqrt
// CHECK-SAME: fastmath<afn> : f32
func.func @elementwise(%a: tensor<?xi32>, %f: tensor<f32>) -> (tensor<?xi32>, tensor<f32>) {
  %sum, %carry = arith.addui_extended %a, %a : tensor<?xi32>, tensor<?xi1>
  %r = arith.select %carry, %a, %sum : tensor<?xi1>, tensor<?xi32>
  %root = math.sqrt %f fastmath<afn> : tensor<f32>
  return %r, %root : tensor<?xi32>, tensor<f32>
}
