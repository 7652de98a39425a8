// RUN: --allow-unregistered-dialect

// The format has no zero, so both signed zeros become its minimum value. Any other literal keeps its sign.
"t.floats"() {minus_one = -1.0 : f8E8M0FNU, minus_zero = -0.0 : f8E8M0FNU, zero = 0.0 : f8E8M0FNU} : () -> ()
