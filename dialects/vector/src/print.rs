//! Printing at run time.

use tenure_ir::def::{Effect, TypeRule};
use tenure_ir::{Type, ensure};

tenure_ir::enum_property! {
    /// What is printed after a value.
    pub enum Punctuation in Dialect("vector.punctuation<") {
        Newline = "newline", None = "no_punctuation", Comma = "comma", Open = "open", Close = "close",
    }
}

tenure_ir::ops! {
    /// Prints a value, a string or punctuation.
    PrintOp = "vector.print" {
        operands { source: Optional = PRINTABLE }
        properties { punctuation: Defaulted<Angled<Punctuation>>, string_literal as "stringLiteral": Option<Str> }
        format: "{$source : #source} {str $stringLiteral} {punctuation $punctuation} @attrs",
        effects: Effect::writes_outside,
        verify: |ir, op| {
            let print = PrintOp(op);
            let plain = print.source(ir).is_none() && print.punctuation(ir) == Punctuation::Newline;
            ensure!(ir, op, plain || print.string_literal(ir).is_none(), "cannot print anything besides a string");
            Ok(())
        },
    }
}

const PRINTABLE: TypeRule = TypeRule::new("a vector or a number", |ctx, ty| {
    ty == Type::INDEX || ty.is_vector(ctx) || ty.is_integer(ctx) || ty.is_float(ctx)
});
