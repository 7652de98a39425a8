//! What all [`Traits::FUNCTION`] ops share: their syntax, their rules, and access
//! to their type and to the attributes of their arguments and results.
//!
//! Such an op has the properties `sym_name`, `function_type`, `arg_attrs` and `res_attrs`, and its body is its
//! first region. A typical format is `"@visibility $sym_name@prototype @attributes @body"`.

use crate::text::{Argument, Directive, OpParser, OpPrinter, ParsedOp};
use crate::{Attr, Block, Context, FunctionType, Module, Op, Result, SubtreeSummary, Traits, Type, ensure};

crate::properties! {
    /// A function type.
    pub FunctionTypeAttr<'c>: Type = "a function type",
        get |ctx, attr| attr.as_type(ctx).filter(|ty| ty.as_function(ctx).is_some()), or Type::NONE, {}
    /// An array of dictionaries.
    pub Dictionaries<'c>: &'c [Attr] = "an array of dictionaries",
        get |ctx, attr| attr.as_array(ctx).filter(|dictionaries| dictionaries.iter().all(|dictionary| dictionary.as_dictionary(ctx).is_some())),
        or &[], {}
}

/// `@visibility`: `private`, `public`, `nested` or nothing.
pub const VISIBILITY: Directive = Directive {
    name: "visibility",
    covers: &["sym_visibility"],
    parse: |parser, parsed| {
        let keyword = ["private", "public", "nested"].into_iter().find(|keyword| parser.eat_keyword(keyword));
        parsed.set_property("sym_visibility", keyword.map(|keyword| parser.ctx().string_attr(keyword)));
        Ok(())
    },
    print: |printer, op| {
        let keyword =
            printer.ir().property(op, "sym_visibility").and_then(|keyword| keyword.as_str(printer.ctx()));
        printer.print_str(keyword.unwrap_or_default());
    },
};

/// `@prototype`: `(%name: type {attributes}, ...) -> (type {attributes}, ...)`. Named arguments are left in
/// the draft for the next region.
pub const PROTOTYPE: Directive = Directive {
    name: "prototype",
    covers: &["function_type", "arg_attrs", "res_attrs"],
    parse: parse_prototype,
    print: print_prototype,
};

/// `@body`: the first region, which a declaration omits.
pub const BODY: Directive = Directive {
    name: "body",
    covers: &[],
    parse: |parser, parsed| {
        let is_in_signature = |name: &str| {
            matches!(name, "sym_name" | "sym_visibility" | "function_type")
                && parsed.def().property_position(name).is_some()
        };
        let mut names = parsed.attributes.iter().map(|&(name, _)| &parser.ctx()[name]);
        if let Some(name) = names.find(|name| is_in_signature(name)) {
            return Err(parsed.error(format_args!(
                "cannot have '{name}' in its attribute dictionary, since the signature defines it"
            )));
        }
        if parser.peek() == b'{' {
            let region = parser.parse_region(parsed)?;
            if parser.ir().blocks(region).is_empty() {
                return Err(parsed.error("cannot have an empty body"));
            }
        }
        Ok(())
    },
    print: |printer, op| {
        if printer.ir().function_entry(op).is_some() {
            printer.print_region(printer.ir().regions(op)[0]);
        }
    },
};

/// The directives that a typical format needs.
pub const DIRECTIVES: &[Directive] = &[VISIBILITY, PROTOTYPE, BODY];

/// One side of a function's type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    /// The inputs.
    Arguments,
    /// The results.
    Results,
}

impl Side {
    fn property(self) -> &'static str {
        match self {
            Side::Arguments => "arg_attrs",
            Side::Results => "res_attrs",
        }
    }

    fn types(self, function: &FunctionType) -> &[Type] {
        match self {
            Side::Arguments => &function.inputs,
            Side::Results => &function.results,
        }
    }
}

impl<'c> Module<'c> {
    /// The functions in a [walk](Self::walk) from `root`, declarations included.
    pub fn functions(&self, root: Op) -> Vec<Op> {
        self.walk_containing(root, SubtreeSummary::SYMBOLS)
            .filter(|&op| self.has_any_trait(op, Traits::FUNCTION))
            .collect()
    }

    /// Whether the parent of `op` is a function.
    #[inline]
    pub fn is_directly_in_function(&self, op: Op) -> bool {
        self.parent_op(op).is_some_and(|parent| self.has_any_trait(parent, Traits::FUNCTION))
    }

    /// The type of a function.
    ///
    /// # Panics
    /// If `function` has no valid `function_type` property.
    pub fn function_type(&self, function: Op) -> &'c FunctionType {
        let ty = self.property(function, "function_type").and_then(|ty| ty.as_type(self.ctx()));
        ty.and_then(|ty| ty.as_function(self.ctx())).expect("a function has a function type")
    }

    /// Changes the type of a function, and nothing else about it.
    pub fn set_function_type(&mut self, function: Op, inputs: &[Type], results: &[Type]) {
        let ctx = self.ctx();
        self.set_property(function, "function_type", ctx.type_attr(ctx.function_type(inputs, results)));
    }

    /// The first block of a function; a declaration has none.
    pub fn function_entry(&self, function: Op) -> Option<Block> {
        self.entry_block(self.regions(function)[0])
    }

    /// The attributes of one of a function's arguments or results, if it has any.
    pub fn signature_dictionary(&self, function: Op, side: Side, index: usize) -> Option<Attr> {
        let ctx = self.ctx();
        let dictionary = *self.property(function, side.property())?.as_array(ctx)?.get(index)?;
        (!dictionary.as_dictionary(ctx)?.is_empty()).then_some(dictionary)
    }

    /// One attribute of one of a function's arguments or results.
    pub fn signature_attribute(&self, function: Op, side: Side, index: usize, name: &str) -> Option<Attr> {
        self.signature_dictionary(function, side, index)?.get(self.ctx(), name)
    }

    /// The attributes of each of a function's arguments or results.
    pub fn signature_dictionaries(&self, function: Op, side: Side) -> Vec<Option<Attr>> {
        let count = side.types(self.function_type(function)).len();
        (0..count).map(|index| self.signature_dictionary(function, side, index)).collect()
    }

    /// Replaces the attributes of all of a function's arguments or results, with one entry for each.
    pub fn set_signature_dictionaries(&mut self, function: Op, side: Side, dictionaries: &[Option<Attr>]) {
        self.set_property(function, side.property(), dictionary_array(self.ctx(), dictionaries));
    }
}

fn dictionary_array(ctx: &Context, dictionaries: &[Option<Attr>]) -> Option<Attr> {
    if dictionaries.iter().all(Option::is_none) {
        return None;
    }
    let empty = ctx.dictionary_attr([]);
    let entries = Vec::from_iter(dictionaries.iter().map(|entry| entry.unwrap_or(empty)));
    Some(ctx.array_attr(&entries))
}

/// Verifies a function whose entry block arguments are exactly its inputs.
pub fn verify(ir: &Module, function: Op) -> Result {
    verify_header(ir, function)?;
    let inputs = ir.function_type(function).inputs.iter().copied();
    let is_valid = ir.function_entry(function).is_none_or(|entry| ir.types(ir.arguments(entry)).eq(inputs));
    ensure!(ir, function, is_valid, "requires entry block arguments of the input types of its function type");
    Ok(())
}

/// Verifies the visibility and the signature attributes of a function.
pub fn verify_header(ir: &Module, function: Op) -> Result {
    let ctx = ir.ctx();
    let has_body = ir.function_entry(function).is_some();
    ensure!(ir, function, has_body || !ir.is_public(function), "has no body, so it cannot be public");
    for side in [Side::Arguments, Side::Results] {
        let Some(dictionaries) =
            ir.property(function, side.property()).and_then(|dictionaries| dictionaries.as_array(ctx))
        else {
            continue;
        };
        let count = side.types(ir.function_type(function)).len();
        ensure!(
            ir,
            function,
            dictionaries.len() == count,
            "requires {count} entries in '{}'",
            side.property()
        );
        for &(name, _) in dictionaries.iter().filter_map(|dictionary| dictionary.as_dictionary(ctx)).flatten()
        {
            let name = &ctx[name];
            ensure!(
                ir,
                function,
                name.contains('.'),
                "requires a dialect prefix on the signature attribute '{name}'"
            );
        }
    }
    Ok(())
}

/// Verifies that the operands of `op` have the result types of the enclosing function.
pub fn verify_return(ir: &Module, op: Op) -> Result {
    let Some(function) = ir.parent_op(op) else { return Ok(()) };
    ir.verify_passed_types(op, ir.operands(op), ir.function_type(function).results.iter().copied())
}

/// The parsed types of a signature's arguments or results, with their attributes.
#[derive(Default)]
struct TypeList {
    types: Vec<Type>,
    dictionaries: Vec<Option<Attr>>,
}

impl TypeList {
    fn parse_entry(&mut self, parser: &mut OpParser) -> Result<Type> {
        let ty = parser.parse_type()?;
        let mut entries = Vec::new();
        if parser.peek() == b'{' {
            parser.parse_dictionary_entries(&mut entries)?;
        }
        self.types.push(ty);
        let dictionary = if entries.is_empty() { None } else { Some(parser.ctx().dictionary_attr(entries)) };
        self.dictionaries.push(dictionary);
        Ok(ty)
    }
}

fn parse_prototype<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let mut inputs = TypeList::default();
    let mut results = TypeList::default();
    let mut has_names = None;
    parser.parse_delimited("(", ")", |parser| {
        if !*has_names.get_or_insert(parser.peek() == b'%') {
            inputs.parse_entry(parser)?;
            return parser.parse_trailing_location().map(drop);
        }
        let name = parser.parse_value_name()?;
        parser.expect(":")?;
        let ty = inputs.parse_entry(parser)?;
        parsed.arguments.push(Argument {
            name,
            ty,
            location: parser.parse_optional_location(name.location())?,
        });
        Ok(())
    })?;
    if parser.eat("->") {
        match parser.peek() {
            b'(' => parser.parse_delimited("(", ")", |parser| results.parse_entry(parser).map(drop))?,
            _ => results.types.push(parser.parse_type()?),
        }
    }
    let ctx = parser.ctx();
    parsed.set_property("function_type", ctx.type_attr(ctx.function_type(&inputs.types, &results.types)));
    parsed.set_property("arg_attrs", dictionary_array(ctx, &inputs.dictionaries));
    parsed.set_property("res_attrs", dictionary_array(ctx, &results.dictionaries));
    Ok(())
}

fn print_prototype(printer: &mut OpPrinter, function: Op) {
    let ir = printer.ir();
    let FunctionType { inputs, results } = ir.function_type(function);
    let entry = |printer: &mut OpPrinter, side, (index, &ty): (usize, &Type)| {
        printer.print_type(ty);
        if let Some(dictionary) = ir.signature_dictionary(function, side, index) {
            printer.print_str(" ");
            printer.print_attribute(dictionary);
        }
    };
    let arguments = ir.function_entry(function).map(|entry| ir.arguments(entry));
    printer.print_delimited("(", ")", inputs.iter().enumerate(), |printer, input| match arguments {
        None => entry(printer, Side::Arguments, input),
        Some(arguments) => {
            printer.print_value(arguments[input.0]);
            printer.print_str(": ");
            entry(printer, Side::Arguments, input);
            printer.print_trailing_location(ir.value_location(arguments[input.0]));
        }
    });
    if results.is_empty() {
        return;
    }
    printer.print_str(" -> ");
    match (0..results.len()).find_map(|index| ir.signature_dictionary(function, Side::Results, index)) {
        None => printer.print_function_results(results),
        Some(_) => printer.print_delimited("(", ")", results.iter().enumerate(), |printer, result| {
            entry(printer, Side::Results, result);
        }),
    }
}
