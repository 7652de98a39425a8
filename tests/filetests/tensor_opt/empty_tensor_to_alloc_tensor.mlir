// RUN: --empty-tensor-to-alloc-tensor

// The allocation keeps the dynamic sizes.
// CHECK-NOT: tensor.empty
// CHECK: bufferization.alloc_tensor(%arg0)
func.func @dynamic_size(%n: index) -> tensor<?x2xi8> {
  %e = tensor.empty(%n) : tensor<?x2xi8>
  return %e : tensor<?x2xi8>
}
