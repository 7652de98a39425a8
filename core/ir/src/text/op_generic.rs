//! Parsing and printing the generic form of an op.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{MlirVersion, OpParser, OpPrinter, ParsedOp, ValueRef};
use crate::builtin::UnregisteredOp;
use crate::def::OpType;
use crate::{Attr, Op, Result, Traits, Types};

const GROUP_SIZES: &str = "operandSegmentSizes";

fn is_group_sizes_name(name: &str) -> bool {
    name == GROUP_SIZES || name == "operand_segment_sizes"
}

impl<'s> OpParser<'_, 's> {
    pub(super) fn parse_generic_op(&mut self, parsed: &mut ParsedOp<'s>) -> Result {
        let ctx = self.ctx();
        let location = self.location();
        let name = self.parse_string()?;
        let def = match (&name, std::str::from_utf8(&name)) {
            (_, Ok("") | Err(_)) => {
                return Err(crate::Diagnostic::error(location, "expected a non-empty UTF-8 op name"));
            }
            (&Cow::Borrowed(name), _) => {
                self.find_def(None, str::from_utf8(name).unwrap_or(""), location, true)?
            }
            (_, Ok(name)) => self.look_up(name, location, true)?,
        };
        parsed.reset(def, location);

        let mut operands = Vec::new();
        self.expect("(")?;
        self.parse_operands(&mut operands)?;
        self.expect(")")?;
        if self.peek() == b'[' {
            self.parse_delimited("[", "]", |parser| {
                parser.parse_successor().map(|block| parsed.successors.push(block))
            })?;
        }
        let mut properties = None;
        if self.eat("<") {
            properties = Some(self.parse_attribute()?);
            self.expect(">")?;
        }
        if self.peek() == b'(' {
            self.parse_delimited("(", ")", |parser| parser.parse_braced_blocks(parsed, false).map(drop))?;
        }
        if parsed.regions.len() < def.required_regions() {
            return Err(parsed.error("has too few regions"));
        }
        self.parse_attributes(parsed)?;
        self.expect(":")?;
        let signature = self.parse_function_signature()?;

        let mut group_sizes =
            parsed.attributes.iter().find(|entry| is_group_sizes_name(&ctx[entry.0])).map(|entry| entry.1);
        if def == UnregisteredOp::DEF {
            parsed.set_property("name", ctx.bytes_attr(&name));
            parsed.set_property("properties", properties);
        } else if let Some(properties) = properties {
            let entries = properties
                .as_dictionary(ctx)
                .ok_or_else(|| parsed.error("requires a dictionary of properties"))?;
            for &(name, value) in entries {
                match def.property_position(&ctx[name]) {
                    Some(slot) => parsed.set_property(slot, value),
                    None if is_group_sizes_name(&ctx[name]) => group_sizes = Some(value),
                    // A property of a later release is kept as an attribute, which that release also accepts.
                    None => {
                        let renamed = def.renamed_in_24.iter().find(|names| names.0 == &ctx[name]);
                        parsed.attributes.push((renamed.map_or(name, |names| ctx.ident(names.1)), value));
                    }
                }
            }
        }
        self.assign_operand_groups(parsed, &operands, group_sizes)?;
        parsed.set_signature(signature)
    }

    fn assign_operand_groups(
        &self,
        parsed: &mut ParsedOp<'s>,
        mut operands: &[ValueRef<'s>],
        sizes: Option<Attr>,
    ) -> Result {
        let groups = parsed.def().operands;
        let total = operands.len();
        let sizes: SmallVec<usize, 8> = if parsed.def().stored_group_sizes() == 0 {
            if !groups.allow(total) {
                return Err(parsed.error(format_args!("cannot have {total} operands")));
            }
            (0..groups.len()).map(|group| groups.range(group, total).len()).collect()
        } else {
            let declared =
                sizes.map_or(Some(&[0; 64][..groups.len()]), |sizes| sizes.as_i32_array(self.ctx()));
            let mut sizes: SmallVec<_, _> =
                declared.unwrap_or_default().iter().map(|&size| size as u32 as usize).collect();
            if sizes.len() == groups.len() + parsed.def().extra_groups_in_24 {
                sizes.truncate(groups.len());
            }
            if sizes.len() != groups.len() || sizes.iter().sum::<usize>() != total {
                let count = groups.len();
                return Err(
                    parsed.error(format_args!("requires '{GROUP_SIZES}': {count} sizes that sum to {total}"))
                );
            }
            sizes
        };
        for (group, size) in sizes.into_iter().enumerate() {
            parsed.operands(group).extend_from_slice(operands.split_off(..size).unwrap_or_default());
        }
        Ok(())
    }

    /// Moves each attribute that has the name of a property into that property.
    pub(super) fn claim_properties(&self, parsed: &mut ParsedOp) {
        let ctx = self.ctx();
        let def = parsed.def();
        if def != UnregisteredOp::DEF {
            parsed.attributes.retain(|&(name, value)| match def.property_position(&ctx[name]) {
                Some(slot) => {
                    parsed.properties[slot] = Some(value);
                    false
                }
                None => {
                    def.stored_group_sizes() + def.extra_groups_in_24 == 0 || !is_group_sizes_name(&ctx[name])
                }
            });
        }
    }
}

impl OpPrinter<'_, '_> {
    pub(super) fn print_generic_op(&mut self, op: Op) {
        let ir = self.ir();
        self.print_string(ir.name(op).as_bytes());
        self.print_delimited("(", ")", ir.operands(op), |printer, &value| printer.print_value(value));
        if !ir.successors(op).is_empty() {
            self.print_delimited("[", "]", ir.successors(op), |printer, &block| {
                printer.print_successor(block)
            });
        }
        match ir.cast::<UnregisteredOp>(op) {
            Some(op) => {
                if let Some(properties) = op.properties(ir) {
                    self.print_delimited(" <", ">", [properties], |printer, dictionary| {
                        printer.print_attribute(dictionary)
                    });
                }
            }
            None => self.print_generic_properties(op),
        }
        if !ir.bodies(op).is_empty() {
            let outer = self.locator;
            let locates_body = ir.implied(op).is_some() && ir.has_any_trait(op, Traits::LOCATES_BODY);
            self.locator = locates_body.then_some(op);
            self.print_delimited(" (", ")", ir.bodies(op), |printer, &region| {
                printer.print_region_with_terminator(region)
            });
            self.locator = outer;
        }
        if let Some(region) = ir.implied(op) {
            self.forget_names(region);
        }
        let mut printed_properties = 0;
        for (slot, property) in ir.def(op).properties.iter().enumerate() {
            printed_properties |= u64::from(!property.is_since_24) << slot;
        }
        self.print_uncovered_attributes(op, printed_properties, &[], false);
        self.print_str(" : ");
        let types = |values| ir.types(values).collect::<Types>();
        self.print_function_type(&types(ir.operands(op)), &types(ir.results(op)));
    }

    fn print_generic_properties(&mut self, op: Op) {
        let ir = self.ir();
        let def = ir.def(op);
        let version = self.options().mlir_version;
        let mut entries = SmallVec::<_, 8>::new();
        for (property, &value) in def.properties.iter().zip(ir.properties(op)) {
            if let Some(value) = value
                && !property.is_since_24
            {
                entries.push((property.name, (property.convert)(ir.ctx(), value, version)));
            }
        }
        if !ir.group_sizes(op).is_empty() {
            let mut sizes: SmallVec<i32, 8> = ir.group_sizes(op).iter().map(|&size| size as i32).collect();
            if version == MlirVersion::V24 {
                sizes.extend(std::iter::repeat_n(0, def.extra_groups_in_24));
            }
            entries.push((GROUP_SIZES, ir.ctx().i32_array(&sizes)));
        }
        if !entries.is_empty() {
            self.print_str(" <");
            self.print_named_attributes(&mut entries);
            self.print_str(">");
        }
    }
}
