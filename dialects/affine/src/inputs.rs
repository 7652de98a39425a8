//! The operands of an affine map: their two syntaxes, and which values are valid dimensions and symbols.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_ir::builtin::UnregisteredOp;
use tenure_ir::def::Key;
use tenure_ir::text::{OpParser, OpPrinter, Parser, ValueRef};
use tenure_ir::{AffineExpr, AffineMap, Attr, AttrKind, Module, Op, Result, Traits, Type, Value, ensure};

use crate::{ForOp, ParallelOp};

/// The map in a property; an empty one on an op that does not verify.
pub(crate) fn get_map<'c>(ir: &Module<'c>, op: Op, property: impl Key) -> &'c AffineMap {
    static EMPTY: AffineMap = AffineMap { dims: 0, symbols: 0, results: Vec::new() };
    ir.property(op, property).and_then(|map| map.as_affine_map(ir.ctx())).unwrap_or(&EMPTY)
}

/// Whether a map or a set among the properties of `op` has a division that may trap.
pub(crate) fn has_trapping_map(ir: &Module, op: Op) -> bool {
    ir.properties(op).iter().flatten().any(|&property| match &ir.ctx()[property] {
        AttrKind::AffineMap(map) => map.results.iter().any(AffineExpr::may_trap),
        AttrKind::IntegerSet(set) => set.constraints.iter().any(|constraint| constraint.expr.may_trap()),
        _ => false,
    })
}

/// Parses a map or a set and then `(%dims)[%symbols]`.
pub(crate) fn parse_applied<'s>(
    parser: &mut OpParser<'_, 's>,
    operands: &mut Vec<ValueRef<'s>>,
) -> Result<Attr> {
    let ctx = parser.ctx();
    let attr = parser.parse_attribute()?;
    let expected = (attr.as_affine_map(ctx).map(|map| (map.dims, map.symbols)))
        .or_else(|| attr.as_integer_set(ctx).map(|set| (set.dims, set.symbols)))
        .ok_or_else(|| parser.error("expected an affine map or set before this"))?;
    let mut list = |parser: &mut OpParser<'_, 's>, open, close| {
        let before = operands.len();
        parser.parse_delimited(open, close, |parser| {
            parser.parse_operand().map(|operand| operands.push(operand))
        })?;
        Ok((operands.len() - before) as u32)
    };
    let dims = list(parser, "(", ")")?;
    let symbols = if parser.peek() == b'[' { list(parser, "[", "]")? } else { 0 };
    if (dims, symbols) != expected {
        return Err(parser.error(format!("expected {} dimensions and {} symbols", expected.0, expected.1)));
    }
    Ok(attr)
}

/// Prints the map or set in a property and then `(%dims)[%symbols]`.
pub(crate) fn print_applied(printer: &mut OpPrinter, op: Op, property: &str, dims: u32, operands: &[Value]) {
    let (dims, symbols) = operands.split_at(dims as usize);
    if let Some(attr) = printer.ir().property(op, property) {
        printer.print_attribute(attr);
    }
    printer.print_delimited("(", ")", dims, |printer, &dim| printer.print_value(dim));
    if !symbols.is_empty() {
        printer.print_delimited("[", "]", symbols, |printer, &symbol| printer.print_value(symbol));
    }
}

/// A map that is being read from expressions over values, such as `%i + symbol(%n)`.
#[derive(Default)]
pub(crate) struct InlineMap<'s> {
    dims: Vec<ValueRef<'s>>,
    symbols: Vec<ValueRef<'s>>,
    inputs: FxHashMap<(&'s str, u32, bool), AffineExpr>,
    /// Whether one value may be both a dimension and a symbol. If not, its first use determines which it is.
    two_roles: bool,
    results: Vec<AffineExpr>,
}

impl<'s> InlineMap<'s> {
    /// A map in which a value may be both a dimension and a symbol.
    pub(crate) fn with_two_roles() -> Self {
        InlineMap { two_roles: true, ..Self::default() }
    }

    /// Reads one more result.
    pub(crate) fn parse_result(&mut self, parser: &mut Parser<'_, 's>) -> Result {
        let result = parser.parse_affine_expr(&mut |parser| self.parse_input(parser))?;
        self.results.push(result);
        Ok(())
    }

    fn parse_input(&mut self, parser: &mut Parser<'_, 's>) -> Result<AffineExpr> {
        let is_symbol = parser.eat_keyword("symbol");
        if is_symbol {
            parser.expect("(")?;
        }
        let operand = parser.parse_operand()?;
        if is_symbol {
            parser.expect(")")?;
        }
        let input = self.inputs.entry((operand.name, operand.number, is_symbol && self.two_roles));
        let input = input.or_insert_with(|| {
            let list = if is_symbol { &mut self.symbols } else { &mut self.dims };
            list.push(operand);
            (if is_symbol { AffineExpr::Symbol } else { AffineExpr::Dim })(list.len() as u32 - 1)
        });
        Ok(input.clone())
    }

    /// The map; its dimensions and symbols go to `operands`.
    pub(crate) fn finish(self, parser: &Parser, operands: &mut Vec<ValueRef<'s>>) -> Attr {
        let dims = self.dims.len() as u32;
        let symbols = self.symbols.len() as u32;
        operands.extend(self.dims.into_iter().chain(self.symbols));
        parser.ctx().affine_map_attr(AffineMap { dims, symbols, results: self.results })
    }
}

/// Parses `[expressions]`, and returns their map.
pub(crate) fn parse_subscripts<'s>(
    parser: &mut Parser<'_, 's>,
    operands: &mut Vec<ValueRef<'s>>,
) -> Result<Attr> {
    let mut map = InlineMap::default();
    parser.parse_delimited("[", "]", |parser| map.parse_result(parser))?;
    Ok(map.finish(parser, operands))
}

/// Prints `[expressions]`.
pub(crate) fn print_subscripts(printer: &mut OpPrinter, map: &AffineMap, operands: &[Value]) {
    printer.print_delimited("[", "]", &map.results, |printer, result| {
        print_inline(printer, result, map, operands)
    });
}

/// Prints one result of `map` over the names of its operands.
pub(crate) fn print_inline(
    printer: &mut OpPrinter,
    result: &AffineExpr,
    map: &AffineMap,
    operands: &[Value],
) {
    let (dims, symbols) = operands.split_at(map.dims as usize);
    printer.print_affine_expr_of_values(result, dims, symbols);
}

/// Whether an index is one of several results. MLIR cannot read two such names, `%0#0` and `%0#1`, in a map.
pub(crate) fn has_numbered_index(ir: &Module, op: Op) -> bool {
    let is_numbered =
        |value| ir.defining_op(value).is_some_and(|defining_op| ir.results(defining_op).len() > 1);
    ir.operands(op).iter().any(|&value| ir.ty(value) == Type::INDEX && is_numbered(value))
}

/// Whether a value is both a dimension and a symbol, which subscripts cannot express.
pub(crate) fn has_two_roles(map: &AffineMap, indices: &[Value]) -> bool {
    let (dims, symbols) = indices.split_at(map.dims as usize);
    let symbols = FxHashSet::from_iter(symbols);
    dims.iter().any(|dim| symbols.contains(dim))
}

/// Verifies that there is one operand for each input of the map.
pub(crate) fn verify_count(ir: &Module, op: Op, map: &AffineMap, operands: &[Value]) -> Result {
    let count = operands.len();
    let expected = map.input_count();
    ensure!(ir, op, count == expected, "has {count} operands for a map of {expected} inputs");
    Ok(())
}

/// Verifies the operands of a map, of which the first `dims` are dimensions and the rest symbols.
///
/// The result of a pure op is accepted as either. MLIR also checks its operands recursively, which is not linear.
pub(crate) fn verify_roles(ir: &Module, op: Op, dims: usize, operands: &[Value]) -> Result {
    let is_scope = |op| ir.has_any_trait(op, Traits::AFFINE_SCOPE) || ir.is::<UnregisteredOp>(op);
    for (position, &operand) in operands.iter().enumerate() {
        let Some(owner) = ir.defining_block(operand).and_then(|block| ir.block_owner(block)) else {
            continue;
        };
        let is_valid = match ir.defining_op(operand) {
            Some(defining_op) => ir.has_any_trait(defining_op, Traits::PURE | Traits::RECURSIVE_EFFECTS),
            None => position < dims && (ir.is::<ForOp>(owner) || ir.is::<ParallelOp>(owner)),
        };
        let enters_scope = || ir.ancestors(op).take_while(|&ancestor| ancestor != owner).any(is_scope);
        let role = if position < dims { "dimension" } else { "symbol" };
        ensure!(
            ir,
            op,
            is_valid || is_scope(owner) || enters_scope(),
            "cannot use input #{position} as a {role}"
        );
    }
    Ok(())
}

/// Verifies the number and the roles of a map's operands.
pub(crate) fn verify_inputs(ir: &Module, op: Op, map: &AffineMap, operands: &[Value]) -> Result {
    verify_count(ir, op, map, operands)?;
    verify_roles(ir, op, map.dims as usize, operands)
}
