//! Printing an op by its format.

use super::format::Item;
use super::{Format, MlirVersion, OpPrinter};
use crate::{Op, Types};

impl OpPrinter<'_, '_> {
    pub(super) fn print_format_items(&mut self, items: &[Item], op: Op, format: &Format) {
        let version = self.options().mlir_version;
        let ir = self.ir();
        let def = self.ir().def(op);
        for item in items {
            match *item {
                Item::Space => self.print_space(),
                Item::Punctuation(text) | Item::Keyword(text) => self.print_str(text),
                Item::Operands(group) => self.print_values(ir.operand_group(op, group)),
                Item::Property(slot) => {
                    if let Some(attr) = ir.property(op, slot) {
                        (def.properties[slot].print)(self, attr);
                    }
                }
                Item::Region(position) => {
                    let count = if def.regions[position].repeats { usize::MAX } else { 1 };
                    let regions = ir.regions(op).iter().skip(position).take(count);
                    self.print_list(regions, |printer, &region| printer.print_region(region));
                }
                Item::Successors(group) => {
                    self.print_list(ir.successor_group(op, group), |printer, &block| {
                        printer.print_successor(block)
                    });
                }
                Item::OperandTypes(group) => self.print_value_types(ir.operand_group(op, group)),
                Item::ResultTypes(group) => self.print_value_types(ir.result_group(op, group)),
                Item::Attributes { keyword } => {
                    self.print_uncovered_attributes(op, format.elided_properties(version), &[], keyword)
                }
                Item::Mixed { group, property } => {
                    self.print_mixed_list("[", "]", &ir.mixed_list(op, group, property))
                }
                Item::Signature(groups) => {
                    let all = (ir.operands(op), ir.results(op));
                    let (operands, results) = groups.map_or(all, |(operands, results)| {
                        (ir.operand_group(op, operands), ir.result_group(op, results))
                    });
                    let types = |values| ir.types(values).collect::<Types>();
                    self.print_function_type(&types(operands), &types(results));
                }
                Item::Custom(directive) => (directive.print)(self, op),
                Item::Clauses24 { .. } | Item::Properties24 if version == MlirVersion::V22 => {}
                Item::Clauses24 { ref clauses, has_commas } => {
                    self.print_clauses(clauses, has_commas, op, format)
                }
                Item::Properties24 => self.print_property_dictionary(op, format.covered_properties(version)),
                Item::Optional(ref items) => {
                    if self.has_content(items, op) {
                        self.print_format_items(items, op, format);
                    }
                }
            }
        }
    }

    fn print_clauses(&mut self, clauses: &[Vec<Item>], has_commas: bool, op: Op, format: &Format) {
        let mut is_first = true;
        for clause in clauses {
            if !self.has_content(clause, op) {
                continue;
            }
            if has_commas && !is_first {
                self.trim_space();
                self.print_str(",");
            }
            self.print_format_items(clause, op, format);
            is_first = false;
        }
    }

    fn print_property_dictionary(&mut self, op: Op, covered: u64) {
        let mut entries = self.collect_uncovered_properties(op, covered);
        if !entries.is_empty() {
            self.print_str("<");
            self.print_named_attributes(&mut entries);
            self.print_str(">");
        }
    }

    fn has_content(&self, items: &[Item], op: Op) -> bool {
        let ir = self.ir();
        items.iter().any(|item| match *item {
            Item::Operands(group) | Item::OperandTypes(group) => !ir.operand_range(op, group).is_empty(),
            Item::ResultTypes(group) => !ir.result_group(op, group).is_empty(),
            Item::Property(slot) => self.non_default_property(op, slot).is_some(),
            Item::Mixed { group, property } => !ir.mixed_list(op, group, property).is_empty(),
            Item::Region(position) => ir.regions(op).get(position).is_some_and(|&r| !ir.blocks(r).is_empty()),
            Item::Successors(group) => !ir.successor_group(op, group).is_empty(),
            Item::Optional(ref items) => self.has_content(items, op),
            _ => false,
        })
    }
}
