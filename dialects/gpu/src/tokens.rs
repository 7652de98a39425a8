//! Async tokens, which order ops that return before their work is complete.

use tenure_ir::Type;
use tenure_ir::def::rules::{TypeRule, built, exactly};
use tenure_ir::text::Directive;

const TOKEN_NAME: &str = "gpu.async.token";

pub(crate) const TOKEN: TypeRule = built("!gpu.async.token", |ctx| ctx.dialect_type(TOKEN_NAME));
pub(crate) const INT32: TypeRule = exactly("i32", Type::I32);

/// `async` if the op has a `token`, and `[%a, %b]` if it has `dependencies`.
pub(crate) const ASYNC: Directive = Directive {
    name: "async",
    covers: &[],
    parse: |parser, parsed| {
        if parser.eat_keyword("async") {
            parsed.result_types("token").push(parser.ctx().dialect_type(TOKEN_NAME));
        }
        if parser.eat("[") {
            parser.parse_operands(parsed.operands("dependencies"))?;
            parser.expect("]")?;
        }
        Ok(())
    },
    print: |printer, op| {
        let ir = printer.ir();
        if !ir.result_group(op, "token").is_empty() {
            printer.print_str("async ");
        }
        if let dependencies @ [_, ..] = ir.operand_group(op, "dependencies") {
            printer.print_delimited("[", "]", dependencies, |printer, &token| printer.print_value(token));
        }
    },
};

tenure_ir::ops! {
    /// Waits for tokens, or with `async` joins them into one.
    WaitOp = "gpu.wait" {
        operands { dependencies: Many = TOKEN }
        results { token: Optional = TOKEN }
        format: "@async @attrs",
        directives: &[ASYNC],
    }
}
