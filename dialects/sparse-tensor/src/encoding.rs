//! What the ops need to know of the dialect's attributes and types.

use tenure_ir::def::TypeRule;
use tenure_ir::{Context, Module, Op, Result, Type, Value, ensure};

pub(crate) const ENCODING: &str = "sparse_tensor.encoding<";
const SPACE_PREFIX: &str = "sparse_tensor.iter_space<";
const ITERATOR_PREFIX: &str = "sparse_tensor.iterator<";

pub(crate) const SPARSE: TypeRule = TypeRule::new("a sparse tensor", is_sparse);
pub(crate) const SLICE: TypeRule = TypeRule::new("a slice of a sparse tensor", |ctx, ty| {
    encoding(ctx, ty).is_some_and(|text| text.contains("slice"))
});
pub(crate) const SPECIFIER: TypeRule = TypeRule::new("a storage specifier", |ctx, ty| {
    body(ctx, ty, "sparse_tensor.storage_specifier<").is_some()
});
pub(crate) const SPACE: TypeRule =
    TypeRule::new("an iteration space", |ctx, ty| body(ctx, ty, SPACE_PREFIX).is_some());
pub(crate) const ITERATOR: TypeRule =
    TypeRule::new("an iterator", |ctx, ty| body(ctx, ty, ITERATOR_PREFIX).is_some());

/// Whether the type is a tensor with a sparse encoding.
pub fn is_sparse(ctx: &Context, ty: Type) -> bool {
    encoding(ctx, ty).is_some()
}

fn encoding(ctx: &Context, ty: Type) -> Option<&str> {
    ty.as_tensor(ctx)?.encoding?.as_dialect(ctx)?.strip_prefix(ENCODING)
}

fn body<'c>(ctx: &'c Context, ty: Type, prefix: &str) -> Option<&'c str> {
    ty.as_dialect(ctx)?.strip_prefix(prefix)
}

/// The number of levels in the first encoding in `text`: each has one colon in the list after the arrow.
pub(crate) fn levels_in(text: &str) -> usize {
    let list = text.split_once("->").map_or("", |(_, list)| list);
    let mut depth = 0_isize;
    let within = list.trim_start().bytes().take_while(|&byte| {
        depth += isize::from(byte == b'(') - isize::from(byte == b')');
        depth > 0
    });
    within.filter(|&byte| byte == b':').count()
}

/// The number of levels of a sparse tensor or of a storage specifier.
pub(crate) fn level_count(ir: &Module, value: Value) -> usize {
    let ctx = ir.ctx();
    let ty = ir.ty(value);
    encoding(ctx, ty).or(ty.as_dialect(ctx)).map_or(0, levels_in)
}

/// Verifies that the op's `level`, if it has one, is a level of its first operand.
pub(crate) fn verify_level(ir: &Module, op: Op) -> Result {
    if let Some(level) = ir.attribute(op, "level").and_then(|level| level.as_int(ir.ctx())) {
        let count = level_count(ir, ir.operand(op, 0));
        ensure!(ir, op, (0..count as i64).contains(&level), "names level {level}, but there are {count}");
    }
    Ok(())
}

/// The type of the iterators over an iteration space.
pub(crate) fn iterator_over(ctx: &Context, space: Type) -> Option<Type> {
    Some(ctx.dialect_type(&[ITERATOR_PREFIX, body(ctx, space, SPACE_PREFIX)?].concat()))
}

/// The first level that an iteration space or an iterator covers, and the one after its last.
pub(crate) fn level_range(ctx: &Context, ty: Type) -> Option<(i64, i64)> {
    let range = ty.as_dialect(ctx)?.strip_suffix('>')?.rsplit_once('=')?.1;
    let number = |text: &str| text.trim().parse::<u32>().ok().map(i64::from);
    match range.split_once("to") {
        Some((first, end)) => number(first).zip(number(end)),
        None => number(range).map(|level| (level, level + 1)),
    }
}
