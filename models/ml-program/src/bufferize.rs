//! A global that holds a tensor becomes a `memref.global`.
//!
//! A load is the global's own buffer, and a store copies into it unless the value was computed there. The analysis
//! knows which global each op refers to, and copies a loaded tensor that is live when the global is overwritten.

use tenure_core::{
    BufferTypes, BufferizableOpInterface, Buffers, Facts, Layout, Options, Origin, RegistryBuilder,
    verify_element_type,
};
use tenure_ir::{Attr, Builder, Ident, Module, Op, Result, Type, Value, ensure};
use tenure_memref as memref;
use tenure_ml_program::{
    GlobalLoadConstOp, GlobalLoadGraphOp, GlobalLoadOp, GlobalOp, GlobalStoreGraphOp, GlobalStoreOp,
};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry
        .add::<GlobalOp, dyn BufferizableOpInterface>(Box::new(Global))
        .add::<GlobalLoadOp, dyn BufferizableOpInterface>(Box::new(Load))
        .add::<GlobalLoadConstOp, dyn BufferizableOpInterface>(Box::new(Load))
        .add::<GlobalStoreOp, dyn BufferizableOpInterface>(Box::new(Store))
        .add::<GlobalLoadGraphOp, dyn BufferizableOpInterface>(Box::new(GraphAccess))
        .add::<GlobalStoreGraphOp, dyn BufferizableOpInterface>(Box::new(GraphAccess));
}

/// The name of the global that a load or a store accesses, unless that is in a nested symbol table.
fn get_global_name(ir: &Module, access: Op) -> Option<Ident> {
    ir.property(access, "global")?.as_symbol(ir.ctx())
}

/// The type of a global's buffer, given the type of the global or of a buffer that is stored to it.
fn get_storage_type(ir: &Module, options: &Options, ty: Type) -> Type {
    options.buffer_type(ir.ctx(), ty, Layout::Identity)
}

/// Builds the buffer of the global that a load or a store accesses.
fn build_get_global(b: &mut Builder, access: Op, buffers: &mut dyn Buffers<'_>) -> Result<Value> {
    let name = get_global_name(b, access).map(|name| &b.ctx()[name]);
    let global = name.and_then(|name| buffers.symbols().resolve(b, access, name));
    let ty = global.and_then(|global| b.attribute(global, "type")?.as_type(b.ctx()));
    let (Some(name), Some(ty)) = (name, ty) else {
        return Err(b.error(access, "cannot be bufferized: its global is in another symbol table"));
    };
    let ty = if ty.is_memref(b.ctx()) { ty } else { get_storage_type(b, buffers.options(), ty) };
    Ok(memref::GetGlobalOp::build(b, name, ty))
}

struct Global;

impl BufferizableOpInterface for Global {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn holds_tensor(&self, ir: &Module, op: Op) -> bool {
        GlobalOp(op).ty(ir).is_tensor(ir.ctx())
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let ctx = b.ctx();
        let global = GlobalOp(op);
        let name = global.sym_name(b);
        let tensor = global.ty(b);
        verify_element_type(buffers.session().registry, ctx, tensor, b.location)?;
        ensure!(
            b,
            op,
            tensor.has_static_shape(ctx),
            "cannot be bufferized: a global buffer needs a static shape"
        );
        let is_extern =
            |value: Attr| value.as_dialect(ctx).is_some_and(|text| text.starts_with("ml_program.extern"));
        let initial = match global.value(b) {
            None => Some(Attr::UNIT),
            Some(value) if is_extern(value) => None,
            Some(value) => {
                let is_constant = value.is_elements(ctx) && value.value_type(ctx) == Some(tensor);
                ensure!(b, op, is_constant, "cannot be bufferized: its value is not a constant of its type");
                Some(value)
            }
        };
        let ty = get_storage_type(b, buffers.options(), tensor);
        let buffer = memref::GlobalOp::build(b, name, ty, initial, !global.is_mutable(b), None);
        let visibility = b.property(op, "sym_visibility");
        b.set_property(buffer.0, "sym_visibility", visibility);
        buffers.symbols().replace(b, op, buffer.0);
        buffers.replace(b, op, &[])
    }
}

struct Load;

impl BufferizableOpInterface for Load {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        match get_global_name(ir, op) {
            Some(name) if ir.is::<GlobalLoadOp>(op) => facts.set_origin(0, Origin::Global(name)),
            _ => facts.set_origin(0, Origin::ReadOnly),
        }
    }

    fn buffer_type(&self, ir: &Module, _: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        Some(get_storage_type(ir, types.options(), ir.ty(result)))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let buffer = build_get_global(b, op, buffers)?;
        buffers.replace(b, op, &[buffer])
    }
}

struct Store;

impl BufferizableOpInterface for Store {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        facts.overwritten_global = get_global_name(ir, op);
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        if !buffers.is_already_in_place(op) {
            let buffer = build_get_global(b, op, buffers)?;
            buffers.copy(b, GlobalStoreOp(op).value(b), buffer)?;
        }
        buffers.replace(b, op, &[])
    }
}

/// Ops on buffers take no tokens, so nothing would keep them in order in a graph.
struct GraphAccess;

impl BufferizableOpInterface for GraphAccess {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn rewrite(&self, b: &mut Builder, op: Op, _: &mut dyn Buffers<'_>) -> Result {
        Err(b.error(op, "cannot be bufferized: schedule the graph first, and use plain loads and stores"))
    }
}
