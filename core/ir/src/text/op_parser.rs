//! Parsing modules, regions, blocks and ops.

use std::ops::{Deref, DerefMut, Range};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::scopes::Scopes;
use super::{ParsedOp, Parser, ValueRef};
use crate::builtin::{ModuleOp, UnregisteredOp};
use crate::def::{DIALECTS, Dialect, OpDef, OpType};
use crate::ir::{HeaderParts, OpParts};
use crate::{Block, Context, Diagnostic, InsertPoint, Location, Module, Op, Region, Result};
use crate::{Source, Traits, Type, Value, with_stack};

/// Which ops a parser knows.
#[derive(Clone)]
pub struct ParseOptions {
    /// The dialects; by default all that are linked.
    pub dialects: Vec<&'static Dialect>,
    /// Whether ops of any other dialect pass through in generic form.
    pub allow_unregistered: bool,
    /// Dialects whose unknown ops pass through even without `allow_unregistered`.
    pub open_dialects: Vec<String>,
    /// Returns the advice to add to the error for an op of a missing dialect.
    pub advise: fn(&str) -> Option<String>,
}

impl Default for ParseOptions {
    fn default() -> Self {
        let dialects = DIALECTS.to_vec();
        ParseOptions { dialects, allow_unregistered: false, open_dialects: Vec::new(), advise: |_| None }
    }
}

impl<'c> Module<'c> {
    /// Parses and verifies a whole source.
    pub fn parse(ctx: &'c Context, source: &Source, options: &ParseOptions) -> Result<Self> {
        let module = Self::parse_unverified(ctx, source, 0..source.bytes().len(), options)?;
        module.verify()?;
        Ok(module)
    }

    /// Parses part of a source. Ops at the top are wrapped in a module, unless they are just one module.
    pub fn parse_unverified(
        ctx: &'c Context,
        source: &Source,
        range: Range<usize>,
        options: &ParseOptions,
    ) -> Result<Self> {
        /// A low estimate of the text size of an op.
        const BYTES_PER_OP: usize = 64;
        let mut ir = Module::new(ctx);
        ir.reserve(range.len() / BYTES_PER_OP);
        let mut parser = OpParser {
            scopes: Scopes::default(),
            text: Parser::new(ctx, source, range),
            ir,
            options,
            operands: Vec::new(),
            group_sizes: Vec::new(),
            result_types: Vec::new(),
            defs: FxHashMap::default(),
            default_dialect: "builtin",
            parsed_op_pool: Vec::new(),
            location_owners: Vec::new(),
        };
        parser.parse_file()?;
        parser.ir.resources = parser.text.take_resources();
        parser.ir.source = Some(source.clone());
        Ok(parser.ir)
    }
}

/// An op or argument with an explicit location, which may name an alias that is defined later in the file.
enum LocationOwner {
    Op(Op),
    Argument(Value),
}

/// Parses ops into a module. It dereferences to the [`Parser`] of tokens, types and attributes.
pub struct OpParser<'c, 's> {
    text: Parser<'c, 's>,
    pub(super) ir: Module<'c>,
    options: &'s ParseOptions,
    pub(super) scopes: Scopes<'s>,
    /// Op definitions by omitted dialect prefix, if any, and name as written.
    defs: FxHashMap<(Option<&'static str>, &'s str), &'static OpDef>,
    default_dialect: &'static str,
    #[allow(clippy::vec_box)] // A `ParsedOp` is large, and is popped and pushed for every op.
    parsed_op_pool: Vec<Box<ParsedOp<'s>>>,
    location_owners: Vec<LocationOwner>,
    // Scratch space for concatenating the groups of a `ParsedOp`.
    operands: Vec<Value>,
    group_sizes: Vec<u32>,
    result_types: Vec<Type>,
}

impl<'c, 's> OpParser<'c, 's> {
    /// The module under construction, for a directive that builds what the text omits.
    pub fn ir(&mut self) -> &mut Module<'c> {
        &mut self.ir
    }

    fn parse_file(&mut self) -> Result {
        let root = self.ir.root();
        let body = self.ir.body();
        self.ir.set_location(root, self.text.location());
        self.scopes.enter();
        while !self.at_end() {
            if !self.parse_top_level_definition()? {
                self.parse_op(body)?;
            }
        }
        self.scopes.leave()?;
        self.scopes.finish()?;
        for location_owners in std::mem::take(&mut self.location_owners) {
            match location_owners {
                LocationOwner::Op(op) => {
                    let location = self.resolve_location_alias(self.ir.location(op))?;
                    self.ir.set_location(op, location);
                }
                LocationOwner::Argument(value) => {
                    let location = self.resolve_location_alias(self.ir.value_location(value))?;
                    self.ir.set_argument_location(value, location);
                }
            }
        }
        let only = self.ir.first_op(body).filter(|&op| self.ir.next_op(op).is_none());
        if let Some(module) = only.filter(|&op| self.ir.is::<ModuleOp>(op)) {
            self.ir.detach_op(module);
            self.ir.set_root(module);
        }
        Ok(())
    }

    fn resolve_location_alias(&mut self, location: Location) -> Result<Location> {
        match location.attr() {
            Some(attr) => Ok(location.with_attr(self.resolve_location(attr)?)),
            None => Ok(location),
        }
    }

    /// Parses one op, in custom or generic form, and appends it to `block`.
    pub fn parse_op(&mut self, block: Block) -> Result<Op> {
        let names = self.parse_result_names()?;
        let mut parsed = self.parsed_op_pool.pop().unwrap_or_else(|| Box::new(ParsedOp::new()));
        if self.peek() == b'"' {
            self.parse_generic_op(&mut parsed)?;
        } else {
            self.parse_custom_op(&mut parsed)?;
        }
        parsed.location = self.parse_optional_location(parsed.location)?;
        let op = self.create_op(&mut parsed)?;
        self.parsed_op_pool.push(parsed);
        self.ir.move_op(op, InsertPoint::End(block));

        let name_count = names.iter().map(|name| name.1 as usize).sum::<usize>();
        let results = self.ir.results(op).len();
        crate::ensure!(
            self.ir,
            op,
            names.is_empty() || name_count == results,
            "has {results} results, not {name_count}"
        );
        let mut next = 0;
        for (name, count) in names {
            let first = self.ir.result(op, next);
            self.scopes.define(&mut self.ir, name, first, count)?;
            next += count as usize;
        }
        Ok(op)
    }

    fn parse_result_names(&mut self) -> Result<SmallVec<(ValueRef<'s>, u32), 1>> {
        let mut names = SmallVec::new();
        if self.peek() != b'%' {
            return Ok(names);
        }
        loop {
            let name = self.parse_value_name()?;
            let count = if self.eat(":") { u32::try_from(self.parse_integer()?).unwrap_or(0) } else { 1 };
            if count == 0 {
                return Err(Diagnostic::error(name.location(), "expected a result count of at least 1"));
            }
            names.push((name, count));
            if !self.eat(",") {
                self.expect("=")?;
                return Ok(names);
            }
        }
    }

    /// Parses the bare name of an op.
    #[inline]
    pub fn parse_op_name(&mut self) -> Result<&'static OpDef> {
        let location = self.location();
        let name = self.parse_identifier().ok_or_else(|| self.error("expected an operation"))?;
        let prefix = Some(self.default_dialect).filter(|dialect| !dialect.is_empty() && !name.contains('.'));
        self.find_def(prefix, name, location, false)
    }

    fn parse_custom_op(&mut self, parsed: &mut ParsedOp<'s>) -> Result {
        let location = self.location();
        let def = self.parse_op_name()?;
        parsed.reset(def, location);
        let format = def.compiled_format().map_err(|reason| parsed.error(reason))?;
        let outer = std::mem::replace(&mut self.default_dialect, def.default_dialect);
        self.parse_format_items(&format.items, parsed)?;
        self.default_dialect = outer;
        if let Some(build) = def.implicit_terminator {
            self.add_missing_terminators(parsed, build);
        }
        Ok(())
    }

    fn add_missing_terminators(&mut self, parsed: &ParsedOp, build: fn(&mut crate::Builder)) {
        for &region in &parsed.regions {
            let Some(&block) = self.ir.blocks(region).last() else { continue };
            if !self.ir.last_op(block).is_some_and(|last| self.ir.has_any_trait(last, Traits::TERMINATOR)) {
                build(&mut self.ir.builder(InsertPoint::End(block), parsed.location));
            }
        }
    }

    #[inline]
    pub(super) fn find_def(
        &mut self,
        prefix: Option<&'static str>,
        name: &'s str,
        location: Location,
        generic: bool,
    ) -> Result<&'static OpDef> {
        match self.defs.get(&(prefix, name)) {
            Some(&def) => Ok(def),
            None => {
                let full_name = if let Some(prefix) = prefix { &[prefix, ".", name].concat() } else { name };
                let def = self.look_up(full_name, location, generic)?;
                if def != UnregisteredOp::DEF {
                    self.defs.insert((prefix, name), def);
                }
                Ok(def)
            }
        }
    }

    pub(super) fn look_up(&self, name: &str, location: Location, generic: bool) -> Result<&'static OpDef> {
        let prefix = name.split_once('.').map_or(name, |(prefix, _)| prefix);
        let dialect = self.options.dialects.iter().find(|dialect| dialect.name == prefix);
        if let Some(def) = dialect.and_then(|dialect| dialect.ops().find(|def| def.name == name)) {
            return Ok(def);
        }
        let allowed =
            self.options.allow_unregistered || self.options.open_dialects.iter().any(|open| open == prefix);
        let advice = match dialect {
            _ if generic && dialect.map_or(allowed, |dialect| dialect.open) => {
                return Ok(UnregisteredOp::DEF);
            }
            Some(dialect) if !dialect.open => "its dialect has no such op".into(),
            Some(_) => "write it in generic form".into(),
            None => (self.options.advise)(prefix).unwrap_or_else(|| {
                "an op of an unknown dialect requires the generic form and --allow-unregistered-dialect"
                    .into()
            }),
        };
        Err(Diagnostic::error(location, format!("unknown op '{name}': {advice}")))
    }

    fn create_op(&mut self, parsed: &mut ParsedOp<'s>) -> Result<Op> {
        let ctx = self.ctx();
        let def = parsed.def();
        parsed.infer_missing_types(ctx)?;
        self.operands.clear();
        self.group_sizes.clear();
        self.result_types.clear();
        for (references, types) in parsed.operands.iter().zip(&parsed.operand_types).take(def.operands.len())
        {
            for (reference, &ty) in references.iter().zip(types) {
                self.operands.push(self.scopes.resolve(&mut self.ir, reference, ty)?);
            }
            self.group_sizes.push(references.len() as u32);
        }
        for &ty in parsed.result_types[..def.results.len()].iter().flatten() {
            self.result_types.push(ty);
        }
        let mut attributes = None;
        if !parsed.attributes.is_empty() {
            self.claim_properties(parsed);
        }
        if !parsed.attributes.is_empty() {
            attributes = Some(ctx.dictionary_attr(parsed.attributes.drain(..)));
        }
        while parsed.implied.is_none() && parsed.regions.len() < def.required_regions() {
            parsed.regions.push(self.ir.create_region());
        }
        let operands = &self.operands;
        let group_sizes = &self.group_sizes;
        let result_types = &self.result_types;
        let &mut ParsedOp { ref properties, ref regions, ref successors, implied, .. } = parsed;
        let header =
            HeaderParts { def, operand_count: operands.len(), group_sizes, properties, attributes, implied };
        let parts = OpParts { header, operands, result_types, regions, successors };
        let op = self.ir.assemble_op(&parts, parsed.location);
        self.ir.verify_regions_and_successors(op)?;
        if parsed.location.attr().is_some() {
            self.location_owners.push(LocationOwner::Op(op));
        }
        Ok(op)
    }

    /// Parses a region of the op. Its entry block gets [`ParsedOp::arguments`].
    pub fn parse_region(&mut self, parsed: &mut ParsedOp<'s>) -> Result<Region> {
        self.parse_braced_blocks(parsed, parsed.def().implicit_terminator.is_some())
    }

    /// Parses a region. Empty braces contain a block only if `implies_block` is set or the op declared arguments.
    pub(super) fn parse_braced_blocks(
        &mut self,
        parsed: &mut ParsedOp<'s>,
        implies_block: bool,
    ) -> Result<Region> {
        self.expect("{")?;
        self.enter_nesting()?;
        self.scopes.enter();
        let region = self.ir.create_region();
        let has_label = self.peek() == b'^';
        if has_label && !parsed.arguments.is_empty() {
            return Err(self.error("an entry block cannot have a label if the op declares its arguments"));
        }
        let needs_block = implies_block || !parsed.arguments.is_empty();
        if !has_label && (needs_block || self.peek() != b'}') {
            let block = self.ir.create_block(&[], Location::UNKNOWN);
            for argument in parsed.arguments.drain(..) {
                self.define_argument(block, argument)?;
            }
            self.parse_block_body(region, block)?;
        }
        while !self.eat("}") {
            let block = self.parse_block_label()?;
            self.parse_block_body(region, block)?;
        }
        self.scopes.leave()?;
        self.leave_nesting();
        parsed.regions.push(region);
        Ok(region)
    }

    fn parse_block_label(&mut self) -> Result<Block> {
        let position = self.position();
        let name = self.parse_suffix_id(b'^')?;
        let block = self.scopes.define_block(&mut self.ir, name, position)?;
        if self.peek() == b'(' {
            self.parse_delimited("(", ")", |parser| {
                let argument = parser.parse_argument()?;
                parser.define_argument(block, argument)
            })?;
        }
        self.expect(":")?;
        Ok(block)
    }

    fn define_argument(&mut self, block: Block, argument: super::Argument<'s>) -> Result {
        let value = self.ir.add_argument(block, argument.ty, argument.location);
        if argument.location.attr().is_some() {
            self.location_owners.push(LocationOwner::Argument(value));
        }
        self.scopes.define(&mut self.ir, argument.name, value, 1)
    }

    fn parse_block_body(&mut self, region: Region, block: Block) -> Result {
        self.ir.append_block(region, block);
        with_stack(|| {
            while !matches!(self.peek(), b'}' | b'^') {
                self.parse_op(block)?;
            }
            Ok(())
        })
    }
}

impl<'c, 's> Deref for OpParser<'c, 's> {
    type Target = Parser<'c, 's>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.text
    }
}

impl DerefMut for OpParser<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.text
    }
}
