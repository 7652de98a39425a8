module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%x: f32, %out: memref<?xf32>) workgroup(%shared: memref<32xf32, #gpu.address_space<workgroup>> {test.note}) private(%own: memref<1xf32, #gpu.address_space<private>>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %0 = gpu.thread_id x
      %1 = gpu.block_id y upper_bound 8
      %2 = gpu.block_dim z
      %3 = gpu.grid_dim x
      %4 = gpu.global_id x
      %5 = gpu.cluster_id x
      %6 = gpu.cluster_dim x
      %7 = gpu.cluster_dim_blocks x
      %8 = gpu.cluster_block_id x
      %9 = gpu.lane_id upper_bound 32
      %10 = gpu.subgroup_id : index
      %11 = gpu.num_subgroups upper_bound 4 : index
      %12 = gpu.subgroup_size : index
      %13 = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      gpu.barrier
      gpu.printf "%f\n", %x : f32
      %14 = "gpu.subgroup_reduce"(%x) <{cluster_stride = 1 : i32, op = #gpu<all_reduce_op add>}> : (f32) -> f32
      gpu.return
    }
    gpu.func @helper(%x: f32) -> f32 {
      gpu.return %x : f32
    }
  }
  gpu.module @targeted <#gpu.select_object<0>> [#nvvm.target] {
  }
  func.func @launches(%n: index, %w: i32, %x: f32, %out: memref<?xf32>, %stream: i64) {
    %0 = gpu.wait async
    gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
      gpu.terminator
    }
    %1 = gpu.launch async [%0] clusters(%o, %p, %q) in (%r = %n, %s = %n, %t = %n) blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) dynamic_shared_memory_size %w module(@m) function(@f) workgroup(%shared: memref<4xf32, 3>) private(%own: memref<1xf32, 5>) {
      "gpu.printf"(%a, %d, %g, %j, %o, %r) <{format = ""}> : (index, index, index, index, index, index) -> ()
      gpu.terminator
    } {note}
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32, %out : memref<?xf32>)
    %2 = gpu.launch_func async [%1] @kernels::@kernel clusters in (%w, %w, %w) blocks in (%w, %w, %w) threads in (%w, %w, %w) : i32 dynamic_shared_memory_size %w args(%x : f32, %out : memref<?xf32>)
    gpu.launch_func <%stream : i64> @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32, %out : memref<?xf32>)
    gpu.wait [%2]
    return
  }
  func.func @memory(%n: index, %device: i32, %x: f32, %host: memref<?xf32>, %any: memref<*xf32>) {
    gpu.set_default_device %device
    gpu.host_register %any : memref<*xf32>
    %0 = gpu.alloc host_shared () : memref<4xf32>
    %1, %2 = gpu.alloc async (%n) : memref<?xf32>
    %3 = gpu.memcpy async [%2] %1, %host : memref<?xf32>, memref<?xf32>
    gpu.memset %0, %x : memref<4xf32>, f32
    %4 = gpu.dealloc async [%3] %1 : memref<?xf32>
    gpu.dealloc %0 : memref<4xf32>
    gpu.host_unregister %any : memref<*xf32>
    %5 = gpu.warp_execute_on_lane_0(%n)[32] args(%x : f32) -> (f32) {
    ^bb0(%y: f32):
      gpu.yield %y : f32
    }
    gpu.warp_execute_on_lane_0(%n)[32] {
    }
    return
  }
}
