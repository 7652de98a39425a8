//! Outlining of repeated fills, after bufferization.
//!
//! [Rematerialization](super::rematerialize) turns each copy of a fill into a fill. A copy lowers to one call, but a
//! fill lowers to a loop nest, and LLVM's loop passes take time quadratic in the loops of a function. So equal fills
//! become calls of one private function, which LLVM reduces to a `memset` or one loop before it inlines the calls.
//!
//! Collapsing the buffer to one dimension would also remove loops, but MLIR's affine passes do not see that the
//! collapsed view aliases the buffer. They do treat a call as an access.

use rustc_hash::FxHashMap;
use tenure_core::Session;
use tenure_func::{CallOp, FuncOp};
use tenure_ir::builtin::ModuleOp;
use tenure_ir::def::EffectKind;
use tenure_ir::{Attr, InsertPoint, Mapping, Module, Op, SubtreeSummary, SymbolTables, Traits, Type, Values};

super::plain_pass!(
    OUTLINE_FILLS = "outline-fills",
    outline_fills,
    "Replaces equal fills of buffers by calls of one private function, in functions with at least 32 fills."
);

/// In a function with fewer fills, their loops do not add noticeably to the time that LLVM takes.
const MIN_FILL_COUNT: usize = 32;

/// All that determines what a fill does to its buffer.
#[derive(PartialEq, Eq, Hash)]
struct FillKey {
    op_name: &'static str,
    value: Attr,
    buffer_type: Type,
}

/// Replaces equal fills of buffers by calls of one private function, in functions with many fills.
pub fn outline_fills(ir: &mut Module, session: &mut Session) {
    let is_host_function = |&op: &Op| ir.is::<FuncOp>(op) && ir.is::<ModuleOp>(ir.symbol_table(op));
    let functions: Vec<Op> =
        ir.walk_containing(ir.root(), SubtreeSummary::SYMBOLS).filter(is_host_function).collect();
    let mut symbols = SymbolTables::default();
    for function in functions {
        let groups = group_fills(ir, function);
        if groups.iter().map(Vec::len).sum::<usize>() < MIN_FILL_COUNT {
            continue;
        }
        for fills in groups.iter().filter(|fills| fills.len() > 1) {
            let callee = build_fill_function(ir, &mut symbols, function, fills[0]);
            for &fill in fills {
                let buffer = ir.operand(fill, 1);
                CallOp::build(&mut ir.before(fill), callee, &[buffer], &[]);
                ir.erase_op(fill);
            }
            session.count("num-outlined-fills", fills.len());
        }
    }
}

/// The fills directly in the body of `function`, with equal ones in one group. Those in nested regions stay, because
/// they may run on a device or belong to a tiled loop.
fn group_fills(ir: &Module, function: Op) -> Vec<Vec<Op>> {
    let mut groups = Vec::<Vec<Op>>::new();
    let mut group_indices = FxHashMap::default();
    for &block in ir.regions(function).iter().flat_map(|&region| ir.blocks(region)) {
        for op in ir.ops(block) {
            let Some(key) = match_fill(ir, op) else { continue };
            let index = *group_indices.entry(key).or_insert(groups.len());
            if index == groups.len() {
                groups.push(Vec::new());
            }
            groups[index].push(op);
        }
    }
    groups
}

/// The key of `op`, if it only writes one dense, static buffer, depending on one constant and nothing else.
fn match_fill(ir: &Module, op: Op) -> Option<FillKey> {
    let [scalar, buffer] = *ir.operands(op) else { return None };
    let value = ir.constant(scalar)?;
    let buffer_type = ir.ty(buffer);
    let memref = buffer_type.as_memref(ir.ctx())?;
    if memref.layout.is_some()
        || memref.shape.is_empty()
        || !buffer_type.has_static_shape(ir.ctx())
        || !ir.results(op).is_empty()
        || !ir.regions(op).is_empty()
        || ir.has_any_trait(op, Traits::TERMINATOR | Traits::CALL)
        || ir.properties(op).iter().any(Option::is_some)
        || !ir.attributes(op).is_empty()
    {
        return None;
    }
    let mut only_accesses_buffer = true;
    let is_declared = ir.effects(op, |effect| {
        only_accesses_buffer &=
            effect.on == Some(buffer) && (EffectKind::READ | EffectKind::WRITE).contains(effect.kind);
    });
    let is_fill = is_declared && only_accesses_buffer && ir.effect_kinds(op).contains(EffectKind::WRITE);
    is_fill.then_some(FillKey { op_name: ir.def(op).name, value, buffer_type })
}

/// Builds, after `caller`, a private function that applies `fill` to its argument. Returns its name.
fn build_fill_function<'c>(ir: &mut Module<'c>, symbols: &mut SymbolTables, caller: Op, fill: Op) -> &'c str {
    const STEM: &str = "__fill";
    let constant = ir.defining_op(ir.operand(fill, 0)).expect("the value of a fill is a constant");
    let buffer = ir.operand(fill, 1);
    let buffer_type = ir.ty(buffer);
    let location = ir.location(fill);
    let b = &mut ir.builder(InsertPoint::After(caller), location);
    let function = FuncOp::build(b, STEM, &[buffer_type], &[], |b, arguments| {
        let mut mapping = Mapping::default();
        mapping.insert(buffer, arguments[0]);
        let value = b.clone_op(constant, &mut mapping);
        mapping.insert(b.result(constant, 0), b.result(value, 0));
        b.clone_op(fill, &mut mapping);
        Values::new()
    });
    symbols.insert_unique(ir, ir.symbol_table(caller), function.0, STEM);
    ir.symbol_name(function.0).expect("a function has a name")
}
