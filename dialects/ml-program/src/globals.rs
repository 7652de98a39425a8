//! Globals, and the ops that load and store them.

use tenure_ir::def::rules::{TypeRule, built};
use tenure_ir::def::{Effect, EffectKind};
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Module, Op, Result, SymbolTables, Traits, Value, ensure, function};

const TOKEN: TypeRule = built("!ml_program.token", |ctx| ctx.dialect_type("ml_program.token"));

/// As [`function::VISIBILITY`], but always printed, because MLIR cannot parse a global without it.
const VISIBILITY: Directive = Directive {
    print: |printer, op| {
        let word = GlobalOp(op).sym_visibility(printer.ir());
        printer.print_str(word.unwrap_or("public"));
    },
    ..function::VISIBILITY
};

const ORDERING: Directive =
    Directive { name: "ordering", covers: &[], parse: parse_ordering, print: print_ordering };

tenure_ir::ops! {
    /// A value that lives as long as the program.
    GlobalOp = "ml_program.global" {
        properties {
            sym_name: SymbolName, ty as "type": TypeAttr, is_mutable: Flag, value: Option<AnyAttr>,
            sym_visibility: Option<Str>,
        }
        traits: SYMBOL,
        format: "@visibility {mutable$is_mutable} $sym_name{($value)} : $type @attrs",
        directives: &[VISIBILITY],
        verify: |ir, op| {
            let global = GlobalOp(op);
            ensure!(ir, op, global.is_mutable(ir) || global.value(ir).is_some(), "is immutable, so it requires a value");
            Ok(())
        },
    }

    /// Loads the current value of a global.
    GlobalLoadOp = "ml_program.global_load" {
        results { result: One = ANY }
        properties { global: AnyAttr }
        format: "$global : #result @attrs",
        effects: reads_global,
        verify_symbols: |ir, op, symbols| verify_access(ir, op, symbols, ir.result(op, 0), None),
    }

    /// Loads the value of an immutable global.
    GlobalLoadConstOp = "ml_program.global_load_const" {
        results { result: One = ANY }
        properties { global: AnyAttr }
        traits: PURE,
        format: "$global : #result @attrs",
        verify_symbols: |ir, op, symbols| verify_access(ir, op, symbols, ir.result(op, 0), Some(false)),
    }

    /// Stores a value to a mutable global.
    GlobalStoreOp = "ml_program.global_store" {
        operands { value: One = ANY }
        properties { global: AnyAttr }
        format: "$global = $value : #value @attrs",
        effects: writes_global,
        verify_symbols: |ir, op, symbols| verify_access(ir, op, symbols, ir.operand(op, 0), Some(true)),
    }

    /// A load in a graph, ordered by tokens.
    GlobalLoadGraphOp = "ml_program.global_load_graph" {
        operands { consumed: Many = TOKEN }
        results { result: One = ANY, produced: One = TOKEN }
        properties { global: AnyAttr }
        format: "$global @ordering : #result @attrs",
        directives: &[ORDERING],
        effects: reads_global,
        verify_symbols: |ir, op, symbols| verify_access(ir, op, symbols, ir.result(op, 0), None),
    }

    /// A store in a graph, ordered by tokens.
    GlobalStoreGraphOp = "ml_program.global_store_graph" {
        operands { value: One = ANY, consumed: Many = TOKEN }
        results { produced: One = TOKEN }
        properties { global: AnyAttr }
        format: "$global = $value @ordering : #value @attrs",
        directives: &[ORDERING],
        effects: writes_global,
        verify_symbols: |ir, op, symbols| verify_access(ir, op, symbols, ir.operand(op, 0), Some(true)),
    }

    /// A token that waits for nothing.
    TokenOp = "ml_program.token" {
        results { token: One = TOKEN }
        traits: PURE,
        format: "@attrs",
    }
}

impl GlobalOp {
    /// The global that a load or a store names.
    pub fn accessed_by(ir: &Module, access: Op, symbols: &mut SymbolTables) -> Option<Self> {
        let reference = ir.attribute(access, "global")?;
        let mut tables = ir.ancestors(access).filter(|&op| ir.has_any_trait(op, Traits::SYMBOL_TABLE));
        tables.find_map(|table| ir.cast(symbols.find_nested(ir, table, reference)?))
    }
}

fn reads_global(_: &Module, _: Op, report: &mut dyn FnMut(Effect)) {
    report(Effect { kind: EffectKind::READ, on: None });
}

fn writes_global(_: &Module, _: Op, report: &mut dyn FnMut(Effect)) {
    report(Effect { kind: EffectKind::WRITE, on: None });
}

/// Verifies that the global exists, has the type of `value`, and is `mutable` or not, if that matters.
fn verify_access(
    ir: &Module,
    op: Op,
    symbols: &mut SymbolTables,
    value: Value,
    mutable: Option<bool>,
) -> Result {
    let global = GlobalOp::accessed_by(ir, op, symbols)
        .ok_or_else(|| ir.error(op, "does not refer to an 'ml_program.global'"))?;
    let ty = global.ty(ir);
    let is_mutable = global.is_mutable(ir);
    ensure!(ir, op, ty == ir.ty(value), "refers to a global of the different type {}", ty.display(ir.ctx()));
    let found = if is_mutable { "a mutable" } else { "an immutable" };
    ensure!(ir, op, mutable.is_none_or(|expected| expected == is_mutable), "cannot refer to {found} global");
    Ok(())
}

/// Parses `ordering(%a, %b -> type)` or `ordering(() -> type)`.
fn parse_ordering<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    parser.expect_keyword("ordering")?;
    parser.expect("(")?;
    if parser.eat("(") { parser.expect(")") } else { parser.parse_operands(parsed.operands("consumed")) }?;
    parser.expect("->")?;
    parsed.result_types("produced").push(parser.parse_type()?);
    parser.expect(")")
}

fn print_ordering(printer: &mut OpPrinter, op: Op) {
    printer.print_str("ordering(");
    match printer.ir().operand_group(op, "consumed") {
        [] => printer.print_str("()"),
        tokens => printer.print_values(tokens),
    }
    printer.print_str(" -> ");
    printer.print_value_types(printer.ir().result_group(op, "produced"));
    printer.print_str(")");
}
