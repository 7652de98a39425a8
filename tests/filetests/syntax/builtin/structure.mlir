// RUN: --allow-unregistered-dialect

// Results in groups, successors, properties and a use that comes before its definition in the text.
"t.function"() ({
^entry(%flag: i1):
  "t.branch"()[^define] : () -> ()
^use:
  "t.return"(%pair#1, %single) : (f32, index) -> ()
^define:
  %pair:2, %single = "t.values"(%flag) <{kind = 1 : i8}> {note = "kept"} : (i1) -> (i32, f32, index)
  "t.branch"()[^use] : () -> ()
}) : () -> ()

// -----

module @outer attributes {t.flag} {
  module {}
  %0 = unrealized_conversion_cast to i32
  %1:2 = unrealized_conversion_cast %0 : i32 to i16, i16
}

// -----

#shift = affine_map<(i) -> (i + 1)>
!buffer = memref<4xf32, #shift>
"t.weights"() {value = dense_resource<w> : tensor<2xi8>, type = !buffer} : () -> ()
{-# dialect_resources: { builtin: { w: "0x010000000102" } } #-}
