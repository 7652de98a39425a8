func.func @sizes(%n: index) {
  // expected-error @+1 {{requires 0 dynamic sizes}}
  %0 = gpu.alloc (%n) : memref<4xf32>
  return
}
// -----
func.func @ids(%n: index) {
  // expected-error @+1 {{requires a body with 12 arguments followed by its memory attributions}}
  "gpu.launch"(%n, %n, %n, %n, %n, %n) <{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}> ({
    gpu.terminator
  }) : (index, index, index, index, index, index) -> ()
  return
}
// -----
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%x: f32) kernel {
      gpu.return
    }
  }
  func.func @arguments(%n: index) {
    // expected-error @+1 {{requires arguments of the types that the kernel takes}}
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%n : index)
    return
  }
}
