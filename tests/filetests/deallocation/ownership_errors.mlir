// RUN: --allow-unregistered-dialect --ownership-based-buffer-deallocation

func.func @out_of_an_unknown_region() {
  %r = "toy.region"() ({
    %x = memref.alloc() : memref<4xf32>
    "toy.yield"(%x) : (memref<4xf32>) -> () // expected-error {{does not forward ownership}}
  }) : () -> memref<4xf32>
  return
}

// -----

func.func @shifted_address(%a: memref<2xf32>, %p: i1, %shift: index) -> memref<2xf32> {
  %bytes = memref.alloc() : memref<64xi8>
  %view = memref.view %bytes[%shift][] : memref<64xi8> to memref<2xf32>
  %r = arith.select %p, %view, %a : memref<2xf32> // expected-error {{cannot compare addresses}}
  memref.copy %view, %a : memref<2xf32> to memref<2xf32>
  return %r : memref<2xf32>
}
