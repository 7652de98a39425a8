//! Global buffers.

use tenure_ir::def::TypeRule;
use tenure_ir::shaped::Alignment;
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Attr, Builder, Module, Op, OpState, Result, Type, Value, ensure};

const STATIC: TypeRule =
    TypeRule::new("a memref of static shape", |ctx, ty| ty.is_memref(ctx) && ty.has_static_shape(ctx));

tenure_ir::ops! {
    /// Declares or defines a named buffer. A unit attribute as its initial value leaves it uninitialized.
    GlobalOp = "memref.global" {
        properties {
            sym_name: SymbolName,
            sym_visibility: Option<Str>,
            ty as "type": TypeAttr,
            initial_value: Option<AnyAttr>,
            constant: Flag,
            alignment: Option<Alignment>,
        }
        traits: SYMBOL,
        format: "{$sym_visibility} {constant$constant} $sym_name : $type @initializer {24: alignment = $alignment} @attrs",
        directives: &[Directive {
            name: "initializer",
            covers: &["initial_value"],
            parse: parse_initializer,
            print: print_initializer,
        }],
        verify: verify_global,
    }

    /// The buffer of a `memref.global`.
    GetGlobalOp = "memref.get_global" {
        results { result: One = STATIC }
        properties { name: SymbolRef }
        traits: PURE,
        format: "$name : #result @attrs",
        verify_symbols: |ir, op, symbols| {
            let name = GetGlobalOp(op).name(ir);
            match symbols.resolve(ir, op, name).and_then(|symbol| ir.cast::<GlobalOp>(symbol)) {
                Some(global) => ir.verify_inferred_type(op, ir.result(op, 0), global.ty(ir)),
                None => Err(ir.error(op, format_args!("refers to '@{name}', which is not a 'memref.global'"))),
            }
        },
    }
}

impl GlobalOp {
    /// A private global.
    pub fn build(
        b: &mut Builder,
        name: &str,
        ty: Type,
        initial_value: Option<Attr>,
        constant: bool,
        alignment: Option<i64>,
    ) -> GlobalOp {
        let ctx = b.ctx();
        let mut state = OpState::of::<Self>();
        state
            .property("sym_name", ctx.string_attr(name))
            .property("sym_visibility", ctx.string_attr("private"));
        state.property("type", ctx.type_attr(ty)).property("initial_value", initial_value);
        state.property("constant", constant.then_some(Attr::UNIT));
        GlobalOp(state.property("alignment", alignment.map(|bytes| ctx.int_attr(Type::I64, bytes))).build(b))
    }
}

impl GetGlobalOp {
    /// The buffer of the global called `name`, whose type is `ty`.
    pub fn build(b: &mut Builder, name: &str, ty: Type) -> Value {
        let name = b.ctx().symbol_attr(b.ctx().ident(name));
        OpState::of::<Self>().property("name", name).result(ty).build_value(b)
    }
}

fn parse_initializer<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    if !parser.eat("=") {
        return Ok(());
    }
    let ctx = parser.ctx();
    let value = if parser.eat_keyword("uninitialized") {
        Attr::UNIT
    } else {
        let memref = parsed.property("type").and_then(|ty| ty.as_type(ctx)?.as_memref(ctx));
        let memref = memref.ok_or_else(|| parsed.error("requires a ranked memref type"))?;
        parser.parse_attribute_of_type(ctx.tensor_type(&memref.shape, memref.element))?
    };
    parsed.set_property("initial_value", value);
    Ok(())
}

fn print_initializer(printer: &mut OpPrinter, op: Op) {
    match GlobalOp(op).initial_value(printer.ir()) {
        None => {}
        Some(Attr::UNIT) => printer.print_str("= uninitialized"),
        Some(value) => {
            printer.print_str("= ");
            printer.print_attribute_without_type(value);
        }
    }
}

fn verify_global(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let ty = GlobalOp(op).ty(ir);
    ensure!(ir, op, STATIC.accepts(ctx, ty), "requires a memref type of static shape");
    if let Some(value) = GlobalOp(op).initial_value(ir).filter(|&value| value != Attr::UNIT) {
        let is_compatible =
            |other: Type| other.shape(ctx) == ty.shape(ctx) && other.element(ctx) == ty.element(ctx);
        let is_valid = value.is_elements(ctx) && value.value_type(ctx).is_some_and(is_compatible);
        ensure!(ir, op, is_valid, "requires an initial value with the shape and the elements of its type");
    }
    Ok(())
}
