// RUN: --allow-unregistered-dialect

"t.use"(%missing) : (i32) -> () // expected-error {{'%missing' is never defined}}

// -----

%0 = "t.make"() : () -> i32
%0 = "t.make"() : () -> i32 // expected-error {{'%0' is already defined}}

// -----

%0 = "t.make"() : () -> i32
"t.use"(%0) : (f32) -> () // expected-error {{has type i32, but is used as f32}}

// -----

%0 = "t.make"() : () -> i32 // expected-note {{defined here}}
module {
  // expected-error @below {{operand #0 is defined outside the enclosing isolated op}}
  "t.use"(%0) : (i32) -> ()
}

// -----

"t.function"() ({
  // expected-error @+1 {{block '^nowhere' is never defined}}
  "t.branch"()[^nowhere] : () -> ()
}) : () -> ()

// -----

"t.op"() : () -> () loc(#later)
// expected-error @above {{'#later' is not defined as a location}}
