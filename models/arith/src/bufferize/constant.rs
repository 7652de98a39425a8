//! A constant tensor becomes a constant global, one for each distinct value.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use tenure_arith::ConstantOp;
use tenure_core::{BufferizableOpInterface, Buffers, Facts, Origin};
use tenure_ir::{Attr, Builder, Context, InsertPoint, Module, Op, Result, Type};
use tenure_memref::{GetGlobalOp, GlobalOp};

pub(super) struct Constant;

/// The globals that were created, keyed by symbol table, value and buffer type.
#[derive(Default)]
struct GlobalCache(FxHashMap<(Op, Attr, Type), GlobalOp>);

impl BufferizableOpInterface for Constant {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.set_origin(0, Origin::ReadOnly);
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let ty = buffers.type_of(b.result(op, 0));
        let global = get_or_create_global(b, ConstantOp(op), ty, buffers);
        let buffer = GetGlobalOp::build(b, global.sym_name(b), ty);
        buffers.replace(b, op, &[buffer])
    }
}

fn get_or_create_global(
    b: &mut Builder,
    constant: ConstantOp,
    ty: Type,
    buffers: &mut dyn Buffers<'_>,
) -> GlobalOp {
    let symbol_table = b.symbol_table(constant.0);
    let value = constant.value(b);
    let key = (symbol_table, value, ty);
    if let Some(&global) = buffers.session().state::<GlobalCache>().0.get(&key)
        && !b.is_erased(global.0)
    {
        return global;
    }
    let alignment = i64::try_from(buffers.options().alignment).ok().filter(|&bytes| bytes > 0);
    let table_start = InsertPoint::Start(b.blocks(b.regions(symbol_table)[0])[0]);
    let global = GlobalOp::build(&mut b.at(table_start), "", ty, Some(value), true, alignment);
    let name_prefix = format_name_prefix(b.ctx(), ty);
    buffers.symbols().insert_unique(b, symbol_table, global.0, &name_prefix);
    buffers.session().state::<GlobalCache>().0.insert(key, global);
    global
}

/// A name such as `__constant_2x3xf32`.
fn format_name_prefix(ctx: &Context, ty: Type) -> String {
    let mut name = String::from("__constant_");
    for size in ty.shape(ctx).unwrap_or_default() {
        _ = write!(name, "{size}x");
    }
    _ = write!(name, "{}", ty.element_or_self(ctx).display(ctx));
    name.retain(|character| character.is_ascii_alphanumeric() || character == '_');
    name
}
