//! Dynamic totals as expressions over the arguments of a function.

use std::fmt::Write;

use tenure_core::IndexOp;
use tenure_ir::{Module, Value};

use crate::analysis::live_intervals::Interval;
use crate::analysis::symbolic_size::{Atom, Size, SizeAlgebra};

/// A longer expression is reported as unknown. This also bounds the recursion of the formatter.
const MAX_LENGTH: usize = 2000;
/// The maximum number of loads of which none is provably the highest.
const MAX_INCOMPARABLE_LOADS: usize = 32;

/// The maximum over time of the sum of the live sizes.
pub(super) fn format_peak(
    ir: &Module,
    algebra: &mut SizeAlgebra,
    allocations: &[(Interval, Size)],
) -> Option<String> {
    let mut endpoints = Vec::new();
    for &(interval, size) in allocations {
        endpoints.extend([(interval.start, false, size), (interval.end, true, size)]);
    }
    endpoints.sort_unstable();
    let mut load = Size::ZERO;
    let mut highest = Vec::new();
    for (_, is_end, size) in endpoints {
        load = if is_end { algebra.sub(load, size) } else { algebra.add(load, size) };
        if !is_end && !highest.iter().any(|&other| algebra.is_at_least(other, load)) {
            highest.retain(|&other| !algebra.is_at_least(load, other));
            highest.push(load);
        }
        if highest.len() > MAX_INCOMPARABLE_LOADS {
            return None;
        }
    }
    if let [peak] = highest[..] {
        return format_size(ir, algebra, peak);
    }
    let mut formatter = SizeFormatter { ir, algebra, text: String::new() };
    formatter.write_call("max", &highest)?;
    Some(formatter.text)
}

pub(super) fn format_size(ir: &Module, algebra: &SizeAlgebra, size: Size) -> Option<String> {
    let mut formatter = SizeFormatter { ir, algebra, text: String::new() };
    formatter.write_size(size)?;
    Some(formatter.text)
}

struct SizeFormatter<'a, 'c> {
    ir: &'a Module<'c>,
    algebra: &'a SizeAlgebra,
    text: String,
}

impl SizeFormatter<'_, '_> {
    fn write_size(&mut self, size: Size) -> Option<()> {
        if let Size::Constant(constant) = size {
            return write!(self.text, "{constant}").ok();
        }
        for (index, term) in self.algebra.terms(size).iter().rev().enumerate() {
            self.text += match (index, term.coefficient < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            let mut separator = "";
            if term.coefficient.unsigned_abs() != 1 || term.atoms.is_empty() {
                write!(self.text, "{}", term.coefficient.unsigned_abs()).ok()?;
                separator = " * ";
            }
            for &atom in &term.atoms {
                self.text += separator;
                self.write_atom(self.algebra.atom(atom))?;
                separator = " * ";
            }
        }
        Some(())
    }

    fn write_atom(&mut self, atom: Atom) -> Option<()> {
        if self.text.len() > MAX_LENGTH {
            return None;
        }
        match atom {
            Atom::Value(value) => write!(self.text, "arg{}", self.get_argument_index(value)?).ok(),
            Atom::Dim(shaped, dim) => {
                write!(self.text, "dim(arg{}, {dim})", self.get_argument_index(shaped)?).ok()
            }
            Atom::SelectIfLess(operands) => self.write_call("select_if_less", &operands),
            Atom::Binary(op, lhs, rhs) => {
                let name = match op {
                    IndexOp::Add => "add",
                    IndexOp::Sub => "sub",
                    IndexOp::Mul => "mul",
                    IndexOp::TruncDiv => "div",
                    IndexOp::FloorDiv => "floordiv",
                    IndexOp::CeilDiv => "ceildiv",
                    IndexOp::Mod => "mod",
                    IndexOp::Min => "min",
                    IndexOp::Max => "max",
                };
                self.write_call(name, &[lhs, rhs])
            }
        }
    }

    fn write_call(&mut self, name: &str, operands: &[Size]) -> Option<()> {
        self.text += name;
        for (index, &operand) in operands.iter().enumerate() {
            self.text += if index == 0 { "(" } else { ", " };
            tenure_ir::with_stack(|| self.write_size(operand))?;
        }
        self.text += ")";
        Some(())
    }

    fn get_argument_index(&self, value: Value) -> Option<usize> {
        self.ir.defining_op(value).is_none().then(|| self.ir.position(value))
    }
}
