//! Affine expressions, maps and sets. Parentheses keep the exact tree, so that it round-trips.

use super::Printer;
use crate::{AffineExpr, AffineMap, AffineOp, IntegerSet, with_stack};

/// Prints a dimension or a symbol.
type Leaf<'a, 'c> = &'a mut dyn FnMut(&mut Printer<'c>, &AffineExpr);

/// Operator precedence, lowest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Sum,
    Term,
    Operand,
}

impl<'c> Printer<'c> {
    pub(super) fn print_affine_map(&mut self, map: &AffineMap) {
        self.print_str("affine_map<");
        self.print_affine_map_body(map);
        self.print_str(">");
    }

    /// Prints an affine map without the `affine_map<...>` around it.
    pub fn print_affine_map_body(&mut self, map: &AffineMap) {
        self.print_affine_inputs(map.dims, map.symbols);
        self.print_str(" -> (");
        self.print_list(&map.results, |printer, result| {
            printer.print_affine_expr(result, &mut Self::print_affine_input)
        });
        self.print_str(")");
    }

    pub(super) fn print_integer_set(&mut self, set: &IntegerSet) {
        self.print_str("affine_set<");
        self.print_affine_inputs(set.dims, set.symbols);
        self.print_str(" : (");
        self.print_list(&set.constraints, |printer, constraint| {
            printer.print_affine_expr(&constraint.expr, &mut Self::print_affine_input);
            printer.print_str(if constraint.is_equality { " == 0" } else { " >= 0" });
        });
        self.print_str(")>");
    }

    fn print_affine_inputs(&mut self, dims: u32, symbols: u32) {
        self.print_str("(");
        self.print_list(0..dims, |printer, dim| printer.print_affine_input(&AffineExpr::Dim(dim)));
        self.print_str(")");
        if symbols > 0 {
            self.print_str("[");
            self.print_list(0..symbols, |printer, symbol| {
                printer.print_affine_input(&AffineExpr::Symbol(symbol))
            });
            self.print_str("]");
        }
    }

    fn print_affine_input(&mut self, input: &AffineExpr) {
        if let AffineExpr::Dim(position) | AffineExpr::Symbol(position) = *input {
            self.print_str(if input.has_dims() { "d" } else { "s" });
            self.print_int(position.into());
        }
    }

    /// Prints an affine expression. `leaf` writes each dimension and symbol.
    pub fn print_affine_expr(&mut self, expr: &AffineExpr, leaf: Leaf<'_, 'c>) {
        self.print_with_precedence(expr, Precedence::Sum, leaf);
    }

    fn print_with_precedence(&mut self, expr: &AffineExpr, min_precedence: Precedence, leaf: Leaf<'_, 'c>) {
        let binary = match expr {
            // The magnitude of `i64::MIN` is not a valid literal.
            AffineExpr::Constant(i64::MIN) => {
                return self.print_display(format_args!("({} - 1)", i64::MIN + 1));
            }
            AffineExpr::Constant(value) => return self.print_int(*value),
            AffineExpr::Dim(_) | AffineExpr::Symbol(_) => return leaf(self, expr),
            AffineExpr::Binary(binary) => binary,
        };
        let precedence = if binary.op == AffineOp::Add { Precedence::Sum } else { Precedence::Term };
        self.print_str(if precedence < min_precedence { "(" } else { "" });
        with_stack(|| {
            if let Some(operand) = get_negated_operand(expr) {
                self.print_str("-");
                self.print_with_precedence(&operand, Precedence::Operand, leaf);
            } else if binary.op == AffineOp::Add {
                let subtracted = get_negated_operand(&binary.rhs);
                self.print_with_precedence(&binary.lhs, Precedence::Sum, leaf);
                self.print_str(if subtracted.is_some() { " - " } else { " + " });
                self.print_with_precedence(
                    subtracted.as_ref().unwrap_or(&binary.rhs),
                    Precedence::Term,
                    leaf,
                );
            } else {
                self.print_with_precedence(&binary.lhs, Precedence::Operand, leaf);
                for piece in [" ", binary.op.keyword(), " "] {
                    self.print_str(piece);
                }
                self.print_with_precedence(&binary.rhs, Precedence::Operand, leaf);
            }
        });
        self.print_str(if precedence < min_precedence { ")" } else { "" });
    }
}

/// The `x` of an expression that reads `-x`.
fn get_negated_operand(expr: &AffineExpr) -> Option<AffineExpr> {
    match expr {
        AffineExpr::Constant(value @ ..0) => value.checked_neg().map(AffineExpr::Constant),
        AffineExpr::Binary(binary) if binary.op == AffineOp::Mul && binary.rhs.as_constant() == Some(-1) => {
            Some(binary.lhs.clone())
        }
        _ => None,
    }
}
