//! Affine expressions, maps and sets.

use rustc_hash::FxHashMap;

use super::{Parser, error_at};
use crate::{AffineExpr, AffineMap, AffineOp, Attr, Constraint, IntegerSet, Result};

/// Parses a dimension or a symbol.
type Leaf<'a, 'c, 's> = &'a mut dyn FnMut(&mut Parser<'c, 's>) -> Result<AffineExpr>;

/// The names that a map or a set declares.
#[derive(Default)]
struct Inputs<'s> {
    dims: u32,
    symbols: u32,
    by_name: FxHashMap<&'s str, AffineExpr>,
}

impl<'s> Inputs<'s> {
    /// Parses `(d0, d1)[s0]`.
    fn parse(parser: &mut Parser<'_, 's>) -> Result<Self> {
        let mut inputs = Self::default();
        parser.expect("(")?;
        inputs.dims = inputs.declare(parser, ")", AffineExpr::Dim)?;
        if parser.eat("[") {
            inputs.symbols = inputs.declare(parser, "]", AffineExpr::Symbol)?;
        }
        Ok(inputs)
    }

    fn declare(
        &mut self,
        parser: &mut Parser<'_, 's>,
        close: &str,
        input: fn(u32) -> AffineExpr,
    ) -> Result<u32> {
        let mut count = 0;
        parser.parse_list_until(close, |parser| {
            let start = parser.position;
            let name = parser.parse_identifier().ok_or_else(|| parser.expected_error("an identifier"))?;
            if self.by_name.insert(name, input(count)).is_some() {
                return Err(error_at(start, format!("'{name}' is declared twice")));
            }
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    fn parse_expr(&self, parser: &mut Parser<'_, 's>) -> Result<AffineExpr> {
        parser.parse_affine_expr(&mut |parser| {
            let start = parser.position;
            let name =
                parser.parse_identifier().ok_or_else(|| parser.expected_error("an affine expression"))?;
            self.by_name
                .get(name)
                .cloned()
                .ok_or_else(|| error_at(start, format!("'{name}' is not declared")))
        })
    }
}

impl<'c, 's> Parser<'c, 's> {
    /// Parses an affine map without the `affine_map<...>` around it.
    pub fn parse_affine_map_body(&mut self) -> Result<Attr> {
        let inputs = Inputs::parse(self)?;
        let mut results = Vec::new();
        self.expect("->")?;
        self.expect("(")?;
        self.parse_list_until(")", |parser| inputs.parse_expr(parser).map(|result| results.push(result)))?;
        Ok(self.ctx.affine_map_attr(AffineMap { dims: inputs.dims, symbols: inputs.symbols, results }))
    }

    pub(super) fn parse_integer_set_body(&mut self) -> Result<Attr> {
        let inputs = Inputs::parse(self)?;
        let mut constraints = Vec::new();
        self.expect(":")?;
        self.expect("(")?;
        self.parse_list_until(")", |parser| {
            let lhs = inputs.parse_expr(parser)?;
            let relation = parser.peek();
            if !((parser.eat(">") || parser.eat("<") || parser.eat("=")) && parser.eat("=")) {
                return Err(parser.expected_error("'>=', '<=' or '=='"));
            }
            let rhs = inputs.parse_expr(parser)?;
            let expr = if relation == b'<' { rhs - lhs } else { lhs - rhs };
            constraints.push(Constraint { expr, is_equality: relation == b'=' });
            Ok(())
        })?;
        if constraints.is_empty() {
            constraints.push(Constraint { expr: AffineExpr::Constant(0), is_equality: true });
        }
        Ok(self.ctx.integer_set_attr(IntegerSet { dims: inputs.dims, symbols: inputs.symbols, constraints }))
    }

    /// Parses an affine expression. `leaf` parses each operand that is not a number, a negation or parenthesized.
    pub fn parse_affine_expr(&mut self, leaf: Leaf<'_, 'c, 's>) -> Result<AffineExpr> {
        let mut sum = self.parse_affine_term(leaf)?;
        loop {
            if self.eat("+") {
                sum = sum + self.parse_affine_term(leaf)?;
            } else if self.eat("-") {
                sum = sum - self.parse_affine_term(leaf)?;
            } else {
                return Ok(sum);
            }
        }
    }

    fn parse_affine_term(&mut self, leaf: Leaf<'_, 'c, 's>) -> Result<AffineExpr> {
        let mut term = self.parse_affine_operand(leaf)?;
        loop {
            let start = self.position;
            let divisions = [AffineOp::FloorDiv, AffineOp::CeilDiv, AffineOp::Mod];
            let op = if self.eat("*") {
                Some(AffineOp::Mul)
            } else {
                divisions.into_iter().find(|op| self.eat_keyword(op.keyword()))
            };
            let Some(op) = op else { return Ok(term) };
            let rhs = self.parse_affine_operand(leaf)?;
            if rhs.has_dims() && (op != AffineOp::Mul || term.has_dims()) {
                let message =
                    format!("not affine: '{}' requires a constant or symbolic operand", op.keyword());
                return Err(error_at(start, message));
            }
            term = AffineExpr::binary(op, term, rhs);
        }
    }

    fn parse_affine_operand(&mut self, leaf: Leaf<'_, 'c, 's>) -> Result<AffineExpr> {
        if self.peek().is_ascii_digit() {
            self.parse_integer().map(AffineExpr::Constant)
        } else if self.eat("-") {
            Ok(-self.parse_nested(|parser| parser.parse_affine_operand(leaf))?)
        } else if self.eat("(") {
            let inner = self.parse_nested(|parser| parser.parse_affine_expr(leaf))?;
            self.expect(")")?;
            Ok(inner)
        } else {
            leaf(self)
        }
    }
}
