//! Printing modules, regions, blocks and ops.
//!
//! A value is numbered when it is first printed, so one pass suffices. Numbering restarts after each isolated
//! region, whose names are not visible outside.

use std::ops::{Deref, DerefMut};

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{MlirVersion, Printer, Text};
use crate::def::DIALECTS;
use crate::{
    AffineExpr, Attr, Block, Location, Mixed, Module, Op, Region, Traits, Value, ValueDef, with_stack,
};

/// Deeper regions are indented no further, which keeps the text linear in the size of the IR.
const INDENTATION: &str = "                                                                                ";

/// An estimate of the text size of an op.
const BYTES_PER_OP: usize = 96;

/// Options of [`Module::print`].
#[derive(Clone, Copy, Default, Debug)]
pub struct PrintOptions {
    /// Print every op in generic form.
    pub generic: bool,
    /// Print locations.
    pub debug_info: bool,
    /// Print maps and locations inline instead of as aliases.
    pub local_scope: bool,
    /// The release of MLIR whose syntax to print.
    pub mlir_version: MlirVersion,
}

impl Module<'_> {
    /// The text of a module that verifies.
    pub fn print(&self, options: PrintOptions) -> Text {
        let ir = self.replace_removed_ops(options.mlir_version);
        let mut generic_dialects = Vec::new();
        if options.mlir_version == MlirVersion::V24 {
            generic_dialects
                .extend(DIALECTS.iter().filter(|dialect| dialect.generic_in_24).map(|dialect| dialect.name));
        }
        let mut printer = OpPrinter {
            text: Printer::new(ir.ctx(), options.local_scope),
            ir: &ir,
            options,
            generic_dialects,
            numbers: vec![0; ir.value_capacity()],
            counters: NameCounters::default(),
            depth: 0,
            default_dialect: "builtin",
            locator: None,
        };
        printer.reserve(ir.op_capacity() * BYTES_PER_OP);
        printer.print_op(ir.root());
        printer.print_str("\n");
        printer.text.finish(&ir.resources)
    }
}

impl std::fmt::Display for Module<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.print(PrintOptions::default()).fmt(formatter)
    }
}

#[derive(Clone, Copy, Default)]
struct NameCounters {
    arguments: u32,
    others: u32,
}

/// The name of a value, such as `%arg1` or `%4#1`.
struct ValueName {
    prefix: &'static str,
    number: u32,
    result: Option<u32>,
}

impl ValueName {
    #[inline]
    fn write(&self, printer: &mut Printer) {
        printer.print_str(self.prefix);
        printer.print_int(self.number.into());
        if let Some(index) = self.result {
            printer.print_str("#");
            printer.print_int(index.into());
        }
    }
}

/// Prints ops. It dereferences to the [`Printer`] of tokens, types and attributes.
pub struct OpPrinter<'a, 'c> {
    text: Printer<'c>,
    ir: &'a Module<'c>,
    options: PrintOptions,
    /// The dialects whose ops are printed in generic form.
    generic_dialects: Vec<&'static str>,
    /// One more than the number in each value's name; zero until it has one.
    numbers: Vec<u32>,
    counters: NameCounters,
    depth: usize,
    default_dialect: &'static str,
    /// The op that [locates](Traits::LOCATES_BODY) the implied region that is being printed.
    pub(super) locator: Option<Op>,
}

impl<'a, 'c> OpPrinter<'a, 'c> {
    /// The module that is being printed.
    #[inline]
    pub fn ir(&self) -> &'a Module<'c> {
        self.ir
    }

    /// The print options.
    pub fn options(&self) -> PrintOptions {
        self.options
    }

    /// Prints an op with its results and its location.
    pub fn print_op(&mut self, op: Op) {
        if let [first, rest @ ..] = self.ir.results(op) {
            self.assign_number("%", *first).write(&mut self.text);
            if !rest.is_empty() {
                self.print_str(":");
                self.print_int(rest.len() as i64 + 1);
            }
            self.print_str(" = ");
        }
        self.print_op_without_results(op);
    }

    /// Prints an op from its name on.
    pub fn print_op_without_results(&mut self, op: Op) {
        let def = self.ir.def(op);
        let dialect = std::mem::replace(&mut self.default_dialect, def.default_dialect);
        let counters = self.counters;
        let generic = self.options.generic
            || self.generic_dialects.iter().any(|&name| name == def.dialect())
            || def.generic_if.is_some_and(|applies| applies(self.ir, op));
        match def.compiled_format() {
            Ok(format) if !generic => {
                let implied = Some(dialect).filter(|dialect| !dialect.is_empty());
                let short = implied.and_then(|dialect| def.name.strip_prefix(dialect)?.strip_prefix('.'));
                self.print_str(short.filter(|short| !short.contains('.')).unwrap_or(def.name));
                self.print_format_items(&format.items, op, format);
                self.trim_space();
            }
            _ => self.print_generic_op(op),
        }
        self.default_dialect = dialect;
        if def.traits.contains(Traits::ISOLATED) && self.ir.operands(op).is_empty() {
            self.counters = counters;
        }
        if self.options.debug_info {
            let implied_location =
                self.locator.map(|locator| Location { attr: None, ..self.ir.location(locator) });
            self.print_trailing_location(implied_location.unwrap_or(self.ir.location(op)));
        }
    }

    /// Prints ` loc(...)`, if `debug_info` is set.
    #[inline]
    pub fn print_trailing_location(&mut self, location: Location) {
        if self.options.debug_info {
            self.print_str(" ");
            self.text.print_location(location, self.ir.source());
        }
    }

    /// Prints a value's name.
    pub fn print_value(&mut self, value: Value) {
        self.get_value_name(value).write(&mut self.text);
    }

    /// Prints an affine expression with these values as its dimensions and symbols.
    pub fn print_affine_expr_of_values(&mut self, expr: &AffineExpr, dims: &[Value], symbols: &[Value]) {
        let mut names = SmallVec::<ValueName, 4>::new();
        expr.fold(
            &mut |leaf| match *leaf {
                AffineExpr::Dim(dim) => names.push(self.get_value_name(dims[dim as usize])),
                AffineExpr::Symbol(symbol) => names.push(self.get_value_name(symbols[symbol as usize])),
                _ => {}
            },
            &mut |_, (), ()| (),
        );
        let mut names = names.into_iter();
        self.text.print_affine_expr(expr, &mut |printer, leaf| {
            let (open, close) = if leaf.has_dims() { ("", "") } else { ("symbol(", ")") };
            printer.print_str(open);
            if let Some(name) = names.next() {
                name.write(printer);
            }
            printer.print_str(close);
        });
    }

    #[inline]
    fn get_value_name(&mut self, value: Value) -> ValueName {
        match self.ir.value_def(value) {
            ValueDef::Argument(block, _) if self.ir.block_position(block) == 0 => {
                self.assign_number("%arg", value)
            }
            ValueDef::Result(op, index) if self.ir.results(op).len() > 1 => {
                ValueName { result: Some(index), ..self.assign_number("%", self.ir.result(op, 0)) }
            }
            _ => self.assign_number("%", value),
        }
    }

    #[inline]
    fn assign_number(&mut self, prefix: &'static str, value: Value) -> ValueName {
        let number = &mut self.numbers[value.index()];
        if *number == 0 {
            let count = if prefix == "%" { &mut self.counters.others } else { &mut self.counters.arguments };
            *count += 1;
            *number = *count;
        }
        ValueName { prefix, number: *number - 1, result: None }
    }

    /// Gives `arguments` the names of `named`, the already printed arguments of a sibling region.
    pub fn share_names(&mut self, arguments: &[Value], named: &[Value]) {
        for (argument, named) in arguments.iter().zip(named) {
            self.numbers[argument.index()] = self.numbers[named.index()];
        }
    }

    /// Prints the values' names with commas between them.
    pub fn print_values(&mut self, values: &[Value]) {
        self.print_list(values, |printer, &value| printer.print_value(value));
    }

    /// Prints the values' types with commas between them.
    pub fn print_value_types(&mut self, values: &[Value]) {
        self.print_list(values, |printer, &value| printer.text.print_type(printer.ir.ty(value)));
    }

    /// Prints `%name: type`, and its location if `debug_info` is set.
    pub fn print_argument(&mut self, argument: Value) {
        self.print_value(argument);
        self.print_str(": ");
        self.text.print_type(self.ir.ty(argument));
        if self.options.debug_info {
            let operand = self.locator.map(|locator| self.ir.operand(locator, self.ir.position(argument)));
            self.print_trailing_location(self.ir.value_location(operand.unwrap_or(argument)));
        }
    }

    /// Prints `(%argument = %operand, ...)`.
    pub fn print_assignments(&mut self, arguments: &[Value], operands: &[Value]) {
        self.print_delimited("(", ")", arguments.iter().zip(operands), |printer, (&argument, &operand)| {
            printer.print_value(argument);
            printer.print_str(" = ");
            printer.print_value(operand);
        });
    }

    /// Prints a list such as `[%i, 4]`.
    pub fn print_mixed_list(&mut self, open: &str, close: &str, list: &[Mixed]) {
        self.print_delimited(open, close, list, |printer, &entry| match entry {
            Mixed::Static(index) => printer.print_int(index),
            Mixed::Dynamic(value) => printer.print_value(value),
        });
    }

    /// Prints a block's name.
    pub fn print_successor(&mut self, block: Block) {
        self.print_str("^bb");
        self.text.print_int(self.ir.block_position(block) as i64);
    }

    /// Writes, after a space, the attributes and the properties other than `elided`, if there are any.
    pub fn print_attributes(&mut self, op: Op, elided: &[&str]) {
        self.print_uncovered_attributes(op, 0, elided, false);
    }

    /// As [`Self::print_attributes`], after the keyword `attributes`.
    pub fn print_keyword_attributes(&mut self, op: Op, elided: &[&str]) {
        self.print_uncovered_attributes(op, 0, elided, true);
    }

    pub(super) fn print_uncovered_attributes(
        &mut self,
        op: Op,
        covered: u64,
        elided: &[&str],
        keyword: bool,
    ) {
        let ctx = self.ctx();
        let mut entries = self.collect_uncovered_properties(op, covered);
        for &(name, value) in self.ir.attributes(op).iter() {
            entries.push((&ctx[name], value));
        }
        if !elided.is_empty() {
            entries.retain(|(name, _)| !elided.contains(name));
        }
        if !entries.is_empty() {
            self.print_space();
            if keyword {
                self.print_str("attributes ");
            }
            self.print_named_attributes(&mut entries);
        }
    }

    /// The properties of `op` that are not at their default and have no bit in `covered`.
    #[inline]
    pub(super) fn collect_uncovered_properties(&self, op: Op, covered: u64) -> SmallVec<(&'c str, Attr), 8> {
        let mut entries = SmallVec::new();
        for (slot, property) in self.ir.def(op).properties.iter().enumerate() {
            if covered >> slot & 1 == 0
                && let Some(value) = self.non_default_property(op, slot)
            {
                entries.push((property.name, value));
            }
        }
        entries
    }

    pub(super) fn non_default_property(&self, op: Op, slot: usize) -> Option<Attr> {
        self.ir
            .property(op, slot)
            .filter(|&value| !(self.ir.def(op).properties[slot].is_default)(self.ctx(), value))
    }

    /// Prints a dictionary of the entries, sorted by name.
    pub fn print_named_attributes(&mut self, entries: &mut [(&str, Attr)]) {
        entries.sort_unstable_by_key(|entry| entry.0);
        self.text.print_delimited("{", "}", entries.iter(), |printer, &(name, value)| {
            printer.print_named_attribute(name, value)
        });
    }

    /// Prints a region of an op in custom form. The entry block gets a label only if the op's text has not
    /// named its arguments yet, and an implicit terminator is left out.
    pub fn print_region(&mut self, region: Region) {
        let arguments = self.ir.entry_block(region).map_or(&[][..], |block| self.ir.arguments(block));
        let has_label = arguments.first().is_some_and(|argument| self.numbers[argument.index()] == 0);
        let implicit =
            self.ir.region_owner(region).is_some_and(|op| self.ir.def(op).implicit_terminator.is_some());
        self.print_blocks(region, has_label, implicit && !self.options.debug_info);
    }

    /// Prints a region with its terminator, and with a label if its entry block has arguments.
    pub fn print_region_with_terminator(&mut self, region: Region) {
        let needs_label = |block| !self.ir.arguments(block).is_empty() || self.ir.first_op(block).is_none();
        self.print_blocks(region, self.ir.entry_block(region).is_some_and(needs_label), false);
    }

    /// Clears the names in an implied region, so that it gets new ones when it is printed for another op.
    pub(super) fn forget_names(&mut self, region: Region) {
        let ir = self.ir;
        for &block in ir.blocks(region) {
            let values = ir.ops(block).flat_map(|op| ir.results(op)).chain(ir.arguments(block));
            for value in values {
                self.numbers[value.index()] = 0;
            }
        }
    }

    fn print_blocks(&mut self, region: Region, label_entry: bool, implicit_terminator: bool) {
        let ir = self.ir;
        let is_implied = |op| {
            ir.next_op(op).is_none()
                && (ir.operands(op).is_empty() && ir.regions(op).is_empty() && ir.attributes(op).is_empty())
        };
        self.print_str("{");
        for (position, &block) in ir.blocks(region).iter().enumerate() {
            if position > 0 || label_entry {
                self.print_newline(0);
                self.print_successor(block);
                if !ir.arguments(block).is_empty() {
                    self.print_delimited("(", ")", ir.arguments(block), |printer, &value| {
                        printer.print_argument(value)
                    });
                }
                self.print_str(":");
            }
            self.depth += 1;
            with_stack(|| {
                for op in ir.ops(block).filter(|&op| !(implicit_terminator && is_implied(op))) {
                    self.print_newline(0);
                    self.print_op(op);
                }
            });
            self.depth -= 1;
        }
        self.print_newline(0);
        self.print_str("}");
    }

    /// Starts a line that is indented `extra_depth` levels more than the current op.
    #[inline]
    pub fn print_newline(&mut self, extra_depth: usize) {
        self.print_str("\n");
        self.text.print_str(&INDENTATION[..INDENTATION.len().min(2 * (self.depth + extra_depth))]);
    }
}

impl<'c> Deref for OpPrinter<'_, 'c> {
    type Target = Printer<'c>;

    #[inline]
    fn deref(&self) -> &Printer<'c> {
        &self.text
    }
}

impl DerefMut for OpPrinter<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.text
    }
}
