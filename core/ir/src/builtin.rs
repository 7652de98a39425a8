//! The builtin dialect, and the definitions that represent unregistered and erased ops.

use crate::def::OpDef;
use crate::text::{Directive, OpParser, ParsedOp};
use crate::{Location, Module, Op, Result, ensure};

crate::dialect!("builtin", ops: [OPS]);

crate::ops! {
    /// A container of ops that is a symbol table.
    ModuleOp = "builtin.module" {
        properties { sym_name: Option<SymbolName>, sym_visibility: Option<Str> }
        regions { body: OneBlock }
        traits: ISOLATED | GRAPH_REGIONS | NO_TERMINATOR | SYMBOL | SYMBOL_TABLE | AFFINE_SCOPE,
        format: "{$sym_name} @properties @attributes @body",
        directives: &[BLOCK_BODY],
        default_dialect: "builtin",
        verify: verify_module,
    }

    /// Converts values between types in a way that a later pass must resolve.
    UnrealizedConversionCastOp = "builtin.unrealized_conversion_cast" {
        operands { inputs: Many = ANY }
        results { outputs: Many = ANY }
        traits: PURE,
        format: "{$inputs : #inputs} to #outputs @attrs",
        verify: |ir, op| {
            ensure!(ir, op, !ir.results(op).is_empty(), "requires a result");
            Ok(())
        },
    }
}

crate::op! {
    /// An op that no dialect declares. Its semantics are unknown, and it has only the generic form.
    UnregisteredOp = "<unregistered>" {
        operands { operands: Many = ANY }
        results { results: Many = ANY }
        properties { name: Str, properties: Option<AnyAttr> }
        regions { regions: ManyAnyBlocks }
        successors { successors: Many }
        format: "",
    }
}

/// The definition of an erased op.
pub(crate) static ERASED: OpDef = OpDef::new("<erased>");

/// `@body`: the first region, which has one block even if its braces are empty.
pub const BLOCK_BODY: Directive = Directive {
    name: "body",
    covers: &[],
    parse: parse_block_body,
    print: |printer, op| printer.print_region(printer.ir().regions(op)[0]),
};

fn parse_block_body<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let region = parser.parse_region(parsed)?;
    let ir = parser.ir();
    if ir.blocks(region).is_empty() {
        let block = ir.create_block(&[], Location::UNKNOWN);
        ir.append_block(region, block);
    }
    Ok(())
}

fn verify_module(ir: &Module, op: Op) -> Result {
    ensure!(ir, op, ir.arguments(ModuleOp(op).body(ir)).is_empty(), "cannot have block arguments");
    for &(name, _) in ir.attributes(op) {
        let name = &ir.ctx()[name];
        ensure!(
            ir,
            op,
            name.contains('.'),
            "cannot have the attribute '{name}', which has no dialect prefix"
        );
    }
    Ok(())
}
