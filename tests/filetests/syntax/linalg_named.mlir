// Every named op, with a distinct size for each loop.
func.func @dot(%a: tensor<5xf32>, %b: tensor<5xf32>, %c: tensor<f32>) {
  %0 = linalg.dot ins(%a, %b : tensor<5xf32>, tensor<5xf32>) outs(%c : tensor<f32>) -> tensor<f32>
  return
}
func.func @matvec(%a: tensor<4x5xf32>, %b: tensor<5xf32>, %c: tensor<4xf32>) {
  %0 = linalg.matvec ins(%a, %b : tensor<4x5xf32>, tensor<5xf32>) outs(%c : tensor<4xf32>) -> tensor<4xf32>
  return
}
func.func @vecmat(%a: tensor<5xf32>, %b: tensor<5x3xf32>, %c: tensor<3xf32>) {
  %0 = linalg.vecmat ins(%a, %b : tensor<5xf32>, tensor<5x3xf32>) outs(%c : tensor<3xf32>) -> tensor<3xf32>
  return
}
func.func @batch_matvec(%a: tensor<2x4x5xf32>, %b: tensor<2x5xf32>, %c: tensor<2x4xf32>) {
  %0 = linalg.batch_matvec ins(%a, %b : tensor<2x4x5xf32>, tensor<2x5xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}
func.func @batch_vecmat(%a: tensor<2x5xf32>, %b: tensor<2x5x3xf32>, %c: tensor<2x3xf32>) {
  %0 = linalg.batch_vecmat ins(%a, %b : tensor<2x5xf32>, tensor<2x5x3xf32>) outs(%c : tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}
func.func @mmt4d(%a: tensor<4x5x6x8xf32>, %b: tensor<3x5x7x8xf32>, %c: tensor<4x3x6x7xf32>) {
  %0 = linalg.mmt4d ins(%a, %b : tensor<4x5x6x8xf32>, tensor<3x5x7x8xf32>) outs(%c : tensor<4x3x6x7xf32>) -> tensor<4x3x6x7xf32>
  return
}
func.func @batch_mmt4d(%a: tensor<2x4x5x6x8xf32>, %b: tensor<2x3x5x7x8xf32>, %c: tensor<2x4x3x6x7xf32>) {
  %0 = linalg.batch_mmt4d ins(%a, %b : tensor<2x4x5x6x8xf32>, tensor<2x3x5x7x8xf32>) outs(%c : tensor<2x4x3x6x7xf32>) -> tensor<2x4x3x6x7xf32>
  return
}
func.func @quantized_matmul(%a: tensor<4x5xi8>, %b: tensor<5x3xi8>, %c: i32, %d: i32, %e: tensor<4x3xi32>) {
  %0 = linalg.quantized_matmul ins(%a, %b, %c, %d : tensor<4x5xi8>, tensor<5x3xi8>, i32, i32) outs(%e : tensor<4x3xi32>) -> tensor<4x3xi32>
  return
}
func.func @quantized_batch_matmul(%a: tensor<2x4x5xi8>, %b: tensor<2x5x3xi8>, %c: i32, %d: i32, %e: tensor<2x4x3xi32>) {
  %0 = linalg.quantized_batch_matmul ins(%a, %b, %c, %d : tensor<2x4x5xi8>, tensor<2x5x3xi8>, i32, i32) outs(%e : tensor<2x4x3xi32>) -> tensor<2x4x3xi32>
  return
}
func.func @conv_1d(%a: tensor<16xf32>, %b: tensor<4xf32>, %c: tensor<13xf32>) {
  %0 = linalg.conv_1d ins(%a, %b : tensor<16xf32>, tensor<4xf32>) outs(%c : tensor<13xf32>) -> tensor<13xf32>
  return
}
func.func @conv_2d(%a: tensor<14x16xf32>, %b: tensor<3x4xf32>, %c: tensor<12x13xf32>) {
  %0 = linalg.conv_2d ins(%a, %b : tensor<14x16xf32>, tensor<3x4xf32>) outs(%c : tensor<12x13xf32>) -> tensor<12x13xf32>
  return
}
func.func @conv_3d(%a: tensor<12x14x16xf32>, %b: tensor<2x3x4xf32>, %c: tensor<11x12x13xf32>) {
  %0 = linalg.conv_3d ins(%a, %b : tensor<12x14x16xf32>, tensor<2x3x4xf32>) outs(%c : tensor<11x12x13xf32>) -> tensor<11x12x13xf32>
  return
}
func.func @conv_1d_nwc_wcf(%a: tensor<3x43x10xf32>, %b: tensor<4x10x9xf32>, %c: tensor<3x13x9xf32>) {
  %0 = linalg.conv_1d_nwc_wcf {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x43x10xf32>, tensor<4x10x9xf32>) outs(%c : tensor<3x13x9xf32>) -> tensor<3x13x9xf32>
  return
}
func.func @conv_1d_ncw_fcw(%a: tensor<3x10x43xf32>, %b: tensor<9x10x4xf32>, %c: tensor<3x9x13xf32>) {
  %0 = linalg.conv_1d_ncw_fcw {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x10x43xf32>, tensor<9x10x4xf32>) outs(%c : tensor<3x9x13xf32>) -> tensor<3x9x13xf32>
  return
}
func.func @conv_2d_nhwc_hwcf(%a: tensor<3x27x43x10xf32>, %b: tensor<3x4x10x9xf32>, %c: tensor<3x12x13x9xf32>) {
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x10xf32>, tensor<3x4x10x9xf32>) outs(%c : tensor<3x12x13x9xf32>) -> tensor<3x12x13x9xf32>
  return
}
func.func @conv_2d_nhwc_hwcf_q(%a: tensor<3x27x43x10xi8>, %b: tensor<3x4x10x9xi8>, %c: i32, %d: i32, %e: tensor<3x12x13x9xi32>) {
  %0 = linalg.conv_2d_nhwc_hwcf_q {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<3x27x43x10xi8>, tensor<3x4x10x9xi8>, i32, i32) outs(%e : tensor<3x12x13x9xi32>) -> tensor<3x12x13x9xi32>
  return
}
func.func @conv_2d_nhwc_fhwc(%a: tensor<3x27x43x10xf32>, %b: tensor<9x3x4x10xf32>, %c: tensor<3x12x13x9xf32>) {
  %0 = linalg.conv_2d_nhwc_fhwc {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x10xf32>, tensor<9x3x4x10xf32>) outs(%c : tensor<3x12x13x9xf32>) -> tensor<3x12x13x9xf32>
  return
}
func.func @conv_2d_nhwc_fhwc_q(%a: tensor<3x27x43x10xi8>, %b: tensor<9x3x4x10xi8>, %c: i32, %d: i32, %e: tensor<3x12x13x9xi32>) {
  %0 = linalg.conv_2d_nhwc_fhwc_q {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<3x27x43x10xi8>, tensor<9x3x4x10xi8>, i32, i32) outs(%e : tensor<3x12x13x9xi32>) -> tensor<3x12x13x9xi32>
  return
}
func.func @conv_2d_nchw_fchw(%a: tensor<3x10x27x43xf32>, %b: tensor<9x10x3x4xf32>, %c: tensor<3x9x12x13xf32>) {
  %0 = linalg.conv_2d_nchw_fchw {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x10x27x43xf32>, tensor<9x10x3x4xf32>) outs(%c : tensor<3x9x12x13xf32>) -> tensor<3x9x12x13xf32>
  return
}
func.func @conv_2d_nchw_fchw_q(%a: tensor<3x10x27x43xi8>, %b: tensor<9x10x3x4xi8>, %c: i32, %d: i32, %e: tensor<3x9x12x13xi32>) {
  %0 = linalg.conv_2d_nchw_fchw_q {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<3x10x27x43xi8>, tensor<9x10x3x4xi8>, i32, i32) outs(%e : tensor<3x9x12x13xi32>) -> tensor<3x9x12x13xi32>
  return
}
func.func @conv_2d_ngchw_fgchw(%a: tensor<3x2x10x27x43xf32>, %b: tensor<9x2x10x3x4xf32>, %c: tensor<3x2x9x12x13xf32>) {
  %0 = linalg.conv_2d_ngchw_fgchw {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x2x10x27x43xf32>, tensor<9x2x10x3x4xf32>) outs(%c : tensor<3x2x9x12x13xf32>) -> tensor<3x2x9x12x13xf32>
  return
}
func.func @conv_2d_ngchw_gfchw(%a: tensor<3x2x10x27x43xf32>, %b: tensor<2x9x10x3x4xf32>, %c: tensor<3x2x9x12x13xf32>) {
  %0 = linalg.conv_2d_ngchw_gfchw {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x2x10x27x43xf32>, tensor<2x9x10x3x4xf32>) outs(%c : tensor<3x2x9x12x13xf32>) -> tensor<3x2x9x12x13xf32>
  return
}
func.func @conv_2d_ngchw_gfchw_q(%a: tensor<3x2x10x27x43xi8>, %b: tensor<2x9x10x3x4xi8>, %c: i32, %d: i32, %e: tensor<3x2x9x12x13xi32>) {
  %0 = linalg.conv_2d_ngchw_gfchw_q {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<3x2x10x27x43xi8>, tensor<2x9x10x3x4xi8>, i32, i32) outs(%e : tensor<3x2x9x12x13xi32>) -> tensor<3x2x9x12x13xi32>
  return
}
func.func @conv_2d_nhwgc_gfhwc(%a: tensor<3x27x43x2x10xf32>, %b: tensor<2x9x3x4x10xf32>, %c: tensor<3x12x13x2x9xf32>) {
  %0 = linalg.conv_2d_nhwgc_gfhwc {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x2x10xf32>, tensor<2x9x3x4x10xf32>) outs(%c : tensor<3x12x13x2x9xf32>) -> tensor<3x12x13x2x9xf32>
  return
}
func.func @conv_2d_nhwgc_gfhwc_q(%a: tensor<3x27x43x2x10xi8>, %b: tensor<2x9x3x4x10xi8>, %c: i32, %d: i32, %e: tensor<3x12x13x2x9xi32>) {
  %0 = linalg.conv_2d_nhwgc_gfhwc_q {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<3x27x43x2x10xi8>, tensor<2x9x3x4x10xi8>, i32, i32) outs(%e : tensor<3x12x13x2x9xi32>) -> tensor<3x12x13x2x9xi32>
  return
}
func.func @conv_3d_ndhwc_dhwcf(%a: tensor<3x13x27x43x10xf32>, %b: tensor<2x3x4x10x9xf32>, %c: tensor<3x11x12x13x9xf32>) {
  %0 = linalg.conv_3d_ndhwc_dhwcf {dilations = dense<2> : tensor<3xi64>, strides = dense<[1, 2, 3]> : tensor<3xi64>} ins(%a, %b : tensor<3x13x27x43x10xf32>, tensor<2x3x4x10x9xf32>) outs(%c : tensor<3x11x12x13x9xf32>) -> tensor<3x11x12x13x9xf32>
  return
}
func.func @conv_3d_ndhwc_dhwcf_q(%a: tensor<3x13x27x43x10xi8>, %b: tensor<2x3x4x10x9xi8>, %c: i32, %d: i32, %e: tensor<3x11x12x13x9xi32>) {
  %0 = linalg.conv_3d_ndhwc_dhwcf_q {dilations = dense<2> : tensor<3xi64>, strides = dense<[1, 2, 3]> : tensor<3xi64>} ins(%a, %b, %c, %d : tensor<3x13x27x43x10xi8>, tensor<2x3x4x10x9xi8>, i32, i32) outs(%e : tensor<3x11x12x13x9xi32>) -> tensor<3x11x12x13x9xi32>
  return
}
func.func @conv_3d_ncdhw_fcdhw(%a: tensor<3x10x13x27x43xf32>, %b: tensor<9x10x2x3x4xf32>, %c: tensor<3x9x11x12x13xf32>) {
  %0 = linalg.conv_3d_ncdhw_fcdhw {dilations = dense<2> : tensor<3xi64>, strides = dense<[1, 2, 3]> : tensor<3xi64>} ins(%a, %b : tensor<3x10x13x27x43xf32>, tensor<9x10x2x3x4xf32>) outs(%c : tensor<3x9x11x12x13xf32>) -> tensor<3x9x11x12x13xf32>
  return
}
func.func @depthwise_conv_1d_nwc_wc(%a: tensor<3x43x10xf32>, %b: tensor<4x10xf32>, %c: tensor<3x13x10xf32>) {
  %0 = linalg.depthwise_conv_1d_nwc_wc {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x43x10xf32>, tensor<4x10xf32>) outs(%c : tensor<3x13x10xf32>) -> tensor<3x13x10xf32>
  return
}
func.func @depthwise_conv_1d_ncw_cw(%a: tensor<3x10x43xf32>, %b: tensor<10x4xf32>, %c: tensor<3x10x13xf32>) {
  %0 = linalg.depthwise_conv_1d_ncw_cw {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x10x43xf32>, tensor<10x4xf32>) outs(%c : tensor<3x10x13xf32>) -> tensor<3x10x13xf32>
  return
}
func.func @depthwise_conv_1d_nwc_wcm(%a: tensor<3x43x10xf32>, %b: tensor<4x10x4xf32>, %c: tensor<3x13x10x4xf32>) {
  %0 = linalg.depthwise_conv_1d_nwc_wcm {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x43x10xf32>, tensor<4x10x4xf32>) outs(%c : tensor<3x13x10x4xf32>) -> tensor<3x13x10x4xf32>
  return
}
func.func @depthwise_conv_2d_nhwc_hwc(%a: tensor<3x27x43x10xf32>, %b: tensor<3x4x10xf32>, %c: tensor<3x12x13x10xf32>) {
  %0 = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x10xf32>, tensor<3x4x10xf32>) outs(%c : tensor<3x12x13x10xf32>) -> tensor<3x12x13x10xf32>
  return
}
func.func @depthwise_conv_2d_nhwc_hwc_q(%a: tensor<3x27x43x10xi8>, %b: tensor<3x4x10xi8>, %c: i32, %d: i32, %e: tensor<3x12x13x10xi32>) {
  %0 = linalg.depthwise_conv_2d_nhwc_hwc_q {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<3x27x43x10xi8>, tensor<3x4x10xi8>, i32, i32) outs(%e : tensor<3x12x13x10xi32>) -> tensor<3x12x13x10xi32>
  return
}
func.func @depthwise_conv_2d_nchw_chw(%a: tensor<3x10x27x43xf32>, %b: tensor<10x3x4xf32>, %c: tensor<3x10x12x13xf32>) {
  %0 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x10x27x43xf32>, tensor<10x3x4xf32>) outs(%c : tensor<3x10x12x13xf32>) -> tensor<3x10x12x13xf32>
  return
}
func.func @depthwise_conv_2d_nhwc_hwcm(%a: tensor<3x27x43x10xf32>, %b: tensor<3x4x10x4xf32>, %c: tensor<3x12x13x10x4xf32>) {
  %0 = linalg.depthwise_conv_2d_nhwc_hwcm {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x10xf32>, tensor<3x4x10x4xf32>) outs(%c : tensor<3x12x13x10x4xf32>) -> tensor<3x12x13x10x4xf32>
  return
}
func.func @depthwise_conv_2d_nhwc_hwcm_q(%a: tensor<3x27x43x10xi8>, %b: tensor<3x4x10x4xi8>, %c: i32, %d: i32, %e: tensor<3x12x13x10x4xi32>) {
  %0 = linalg.depthwise_conv_2d_nhwc_hwcm_q {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<3x27x43x10xi8>, tensor<3x4x10x4xi8>, i32, i32) outs(%e : tensor<3x12x13x10x4xi32>) -> tensor<3x12x13x10x4xi32>
  return
}
func.func @depthwise_conv_3d_ndhwc_dhwc(%a: tensor<3x13x27x43x10xf32>, %b: tensor<2x3x4x10xf32>, %c: tensor<3x11x12x13x10xf32>) {
  %0 = linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<2> : tensor<3xi64>, strides = dense<[1, 2, 3]> : tensor<3xi64>} ins(%a, %b : tensor<3x13x27x43x10xf32>, tensor<2x3x4x10xf32>) outs(%c : tensor<3x11x12x13x10xf32>) -> tensor<3x11x12x13x10xf32>
  return
}
func.func @depthwise_conv_3d_ncdhw_cdhw(%a: tensor<3x10x13x27x43xf32>, %b: tensor<10x2x3x4xf32>, %c: tensor<3x10x11x12x13xf32>) {
  %0 = linalg.depthwise_conv_3d_ncdhw_cdhw {dilations = dense<2> : tensor<3xi64>, strides = dense<[1, 2, 3]> : tensor<3xi64>} ins(%a, %b : tensor<3x10x13x27x43xf32>, tensor<10x2x3x4xf32>) outs(%c : tensor<3x10x11x12x13xf32>) -> tensor<3x10x11x12x13xf32>
  return
}
func.func @depthwise_conv_3d_ndhwc_dhwcm(%a: tensor<3x13x27x43x10xf32>, %b: tensor<2x3x4x10x4xf32>, %c: tensor<3x11x12x13x10x4xf32>) {
  %0 = linalg.depthwise_conv_3d_ndhwc_dhwcm {dilations = dense<2> : tensor<3xi64>, strides = dense<[1, 2, 3]> : tensor<3xi64>} ins(%a, %b : tensor<3x13x27x43x10xf32>, tensor<2x3x4x10x4xf32>) outs(%c : tensor<3x11x12x13x10x4xf32>) -> tensor<3x11x12x13x10x4xf32>
  return
}
func.func @pooling_nwc_sum(%a: tensor<3x43x10xf32>, %b: tensor<4xf32>, %c: tensor<3x13x10xf32>) {
  %0 = linalg.pooling_nwc_sum {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x43x10xf32>, tensor<4xf32>) outs(%c : tensor<3x13x10xf32>) -> tensor<3x13x10xf32>
  return
}
func.func @pooling_nwc_max(%a: tensor<3x43x10xf32>, %b: tensor<4xf32>, %c: tensor<3x13x10xf32>) {
  %0 = linalg.pooling_nwc_max {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x43x10xf32>, tensor<4xf32>) outs(%c : tensor<3x13x10xf32>) -> tensor<3x13x10xf32>
  return
}
func.func @pooling_nwc_max_unsigned(%a: tensor<3x43x10xi8>, %b: tensor<4xi8>, %c: tensor<3x13x10xi32>) {
  %0 = linalg.pooling_nwc_max_unsigned {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x43x10xi8>, tensor<4xi8>) outs(%c : tensor<3x13x10xi32>) -> tensor<3x13x10xi32>
  return
}
func.func @pooling_nwc_min(%a: tensor<3x43x10xf32>, %b: tensor<4xf32>, %c: tensor<3x13x10xf32>) {
  %0 = linalg.pooling_nwc_min {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x43x10xf32>, tensor<4xf32>) outs(%c : tensor<3x13x10xf32>) -> tensor<3x13x10xf32>
  return
}
func.func @pooling_nwc_min_unsigned(%a: tensor<3x43x10xi8>, %b: tensor<4xi8>, %c: tensor<3x13x10xi32>) {
  %0 = linalg.pooling_nwc_min_unsigned {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x43x10xi8>, tensor<4xi8>) outs(%c : tensor<3x13x10xi32>) -> tensor<3x13x10xi32>
  return
}
func.func @pooling_ncw_sum(%a: tensor<3x10x43xf32>, %b: tensor<4xf32>, %c: tensor<3x10x13xf32>) {
  %0 = linalg.pooling_ncw_sum {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x10x43xf32>, tensor<4xf32>) outs(%c : tensor<3x10x13xf32>) -> tensor<3x10x13xf32>
  return
}
func.func @pooling_ncw_max(%a: tensor<3x10x43xf32>, %b: tensor<4xf32>, %c: tensor<3x10x13xf32>) {
  %0 = linalg.pooling_ncw_max {dilations = dense<2> : tensor<1xi64>, strides = dense<[3]> : tensor<1xi64>} ins(%a, %b : tensor<3x10x43xf32>, tensor<4xf32>) outs(%c : tensor<3x10x13xf32>) -> tensor<3x10x13xf32>
  return
}
func.func @pooling_nhwc_sum(%a: tensor<3x27x43x10xf32>, %b: tensor<3x4xf32>, %c: tensor<3x12x13x10xf32>) {
  %0 = linalg.pooling_nhwc_sum {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x10xf32>, tensor<3x4xf32>) outs(%c : tensor<3x12x13x10xf32>) -> tensor<3x12x13x10xf32>
  return
}
func.func @pooling_nhwc_max(%a: tensor<3x27x43x10xf32>, %b: tensor<3x4xf32>, %c: tensor<3x12x13x10xf32>) {
  %0 = linalg.pooling_nhwc_max {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x10xf32>, tensor<3x4xf32>) outs(%c : tensor<3x12x13x10xf32>) -> tensor<3x12x13x10xf32>
  return
}
func.func @pooling_nhwc_max_unsigned(%a: tensor<3x27x43x10xi8>, %b: tensor<3x4xi8>, %c: tensor<3x12x13x10xi32>) {
  %0 = linalg.pooling_nhwc_max_unsigned {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x10xi8>, tensor<3x4xi8>) outs(%c : tensor<3x12x13x10xi32>) -> tensor<3x12x13x10xi32>
  return
}
func.func @pooling_nhwc_min(%a: tensor<3x27x43x10xf32>, %b: tensor<3x4xf32>, %c: tensor<3x12x13x10xf32>) {
  %0 = linalg.pooling_nhwc_min {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x10xf32>, tensor<3x4xf32>) outs(%c : tensor<3x12x13x10xf32>) -> tensor<3x12x13x10xf32>
  return
}
func.func @pooling_nhwc_min_unsigned(%a: tensor<3x27x43x10xi8>, %b: tensor<3x4xi8>, %c: tensor<3x12x13x10xi32>) {
  %0 = linalg.pooling_nhwc_min_unsigned {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x27x43x10xi8>, tensor<3x4xi8>) outs(%c : tensor<3x12x13x10xi32>) -> tensor<3x12x13x10xi32>
  return
}
func.func @pooling_nchw_sum(%a: tensor<3x10x27x43xf32>, %b: tensor<3x4xf32>, %c: tensor<3x10x12x13xf32>) {
  %0 = linalg.pooling_nchw_sum {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x10x27x43xf32>, tensor<3x4xf32>) outs(%c : tensor<3x10x12x13xf32>) -> tensor<3x10x12x13xf32>
  return
}
func.func @pooling_nchw_max(%a: tensor<3x10x27x43xf32>, %b: tensor<3x4xf32>, %c: tensor<3x10x12x13xf32>) {
  %0 = linalg.pooling_nchw_max {dilations = dense<2> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%a, %b : tensor<3x10x27x43xf32>, tensor<3x4xf32>) outs(%c : tensor<3x10x12x13xf32>) -> tensor<3x10x12x13xf32>
  return
}
func.func @pooling_ndhwc_sum(%a: tensor<3x13x27x43x10xf32>, %b: tensor<2x3x4xf32>, %c: tensor<3x11x12x13x10xf32>) {
  %0 = linalg.pooling_ndhwc_sum {dilations = dense<2> : tensor<3xi64>, strides = dense<[1, 2, 3]> : tensor<3xi64>} ins(%a, %b : tensor<3x13x27x43x10xf32>, tensor<2x3x4xf32>) outs(%c : tensor<3x11x12x13x10xf32>) -> tensor<3x11x12x13x10xf32>
  return
}
func.func @pooling_ndhwc_max(%a: tensor<3x13x27x43x10xf32>, %b: tensor<2x3x4xf32>, %c: tensor<3x11x12x13x10xf32>) {
  %0 = linalg.pooling_ndhwc_max {dilations = dense<2> : tensor<3xi64>, strides = dense<[1, 2, 3]> : tensor<3xi64>} ins(%a, %b : tensor<3x13x27x43x10xf32>, tensor<2x3x4xf32>) outs(%c : tensor<3x11x12x13x10xf32>) -> tensor<3x11x12x13x10xf32>
  return
}
func.func @pooling_ndhwc_min(%a: tensor<3x13x27x43x10xf32>, %b: tensor<2x3x4xf32>, %c: tensor<3x11x12x13x10xf32>) {
  %0 = linalg.pooling_ndhwc_min {dilations = dense<2> : tensor<3xi64>, strides = dense<[1, 2, 3]> : tensor<3xi64>} ins(%a, %b : tensor<3x13x27x43x10xf32>, tensor<2x3x4xf32>) outs(%c : tensor<3x11x12x13x10xf32>) -> tensor<3x11x12x13x10xf32>
  return
}
func.func @pointwise(%f: memref<4xf32>, %i: memref<4xi32>, %b: memref<4xi1>, %c: memref<4xcomplex<f32>>) {
  linalg.exp ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.log ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.abs ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.ceil ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.floor ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.negf ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.reciprocal ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.round ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.sqrt ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.rsqrt ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.square ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.tanh ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.erf ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.add ins(%f, %f : memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.add ins(%i, %i : memref<4xi32>, memref<4xi32>) outs(%i : memref<4xi32>)
  linalg.add ins(%b, %b : memref<4xi1>, memref<4xi1>) outs(%b : memref<4xi1>)
  linalg.add ins(%c, %c : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%c : memref<4xcomplex<f32>>)
  linalg.sub ins(%f, %f : memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.sub ins(%i, %i : memref<4xi32>, memref<4xi32>) outs(%i : memref<4xi32>)
  linalg.sub ins(%c, %c : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%c : memref<4xcomplex<f32>>)
  linalg.mul ins(%f, %f : memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.mul ins(%i, %i : memref<4xi32>, memref<4xi32>) outs(%i : memref<4xi32>)
  linalg.mul ins(%b, %b : memref<4xi1>, memref<4xi1>) outs(%b : memref<4xi1>)
  linalg.mul ins(%c, %c : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%c : memref<4xcomplex<f32>>)
  linalg.div ins(%f, %f : memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.div ins(%i, %i : memref<4xi32>, memref<4xi32>) outs(%i : memref<4xi32>)
  linalg.div ins(%c, %c : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%c : memref<4xcomplex<f32>>)
  linalg.div_unsigned ins(%i, %i : memref<4xi32>, memref<4xi32>) outs(%i : memref<4xi32>)
  linalg.max ins(%f, %f : memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.max ins(%i, %i : memref<4xi32>, memref<4xi32>) outs(%i : memref<4xi32>)
  linalg.min ins(%f, %f : memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.min ins(%i, %i : memref<4xi32>, memref<4xi32>) outs(%i : memref<4xi32>)
  linalg.powf ins(%f, %f : memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.copy ins(%f : memref<4xf32>) outs(%i : memref<4xi32>)
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%i : memref<4xi32>) outs(%f : memref<4xf32>)
  linalg.copy ins(%b : memref<4xi1>) outs(%i : memref<4xi32>)
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%i : memref<4xi32>) outs(%b : memref<4xi1>)
  linalg.copy ins(%f : memref<4xf32>) outs(%c : memref<4xcomplex<f32>>)
  return
}
