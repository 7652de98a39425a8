//! Encodes a module, adding a node only for what the host does not have yet.

use smallvec::SmallVec;
use tenure_ir::builtin::UnregisteredOp;
use tenure_ir::text::{Printer, Resources};
use tenure_ir::{
    Attr, AttrKind, Block, DenseArray, Diagnostic, EntityRef, Ident, Location, Module, Op, Result, Type,
    TypeKind, Value, with_stack,
};

use super::format::{NodeKind, Sentinel};
use super::host_ops::{SUMMARY_PROPERTY, get_summary_attr};
use super::node_indices::HeaderKey;
use super::{EncodedModule, NodeIndices, OPAQUE_PREFIX, SEGMENT_SIZES};

/// The value of an optional field that is absent.
const ABSENT: i64 = -1;

type Fields = SmallVec<i64, 12>;

/// Encodes `ir` for a host that has the nodes in `indices`.
///
/// Fails if a pass has derived new elements from opaque ones, which the host could not recreate.
pub fn encode(ir: &Module, indices: NodeIndices) -> Result<EncodedModule<'static>> {
    let mut encoder = Encoder {
        ir,
        indices,
        nodes: Vec::new(),
        ops: Vec::new(),
        strings: Vec::new(),
        derived_elements: None,
    };
    let header = encoder.encode_header(ir.root());
    encoder.ops.extend([header, encode_location(ir.location(ir.root()))]);
    encoder.encode_ops(ir.body());
    if let Some(ty) = encoder.derived_elements {
        let message = format!("cannot change the type of the host's constant to {}", ty.display(ir.ctx()));
        return Err(Diagnostic::error(Location::UNKNOWN, message));
    }
    let Encoder { nodes, ops, strings, .. } = encoder;
    Ok(EncodedModule {
        nodes: nodes.into(),
        ops: ops.into(),
        strings: strings.into(),
        value_count: ir.value_capacity() as u32,
    })
}

struct Encoder<'a, 'c> {
    ir: &'a Module<'c>,
    indices: NodeIndices,
    nodes: Vec<i64>,
    ops: Vec<u32>,
    strings: Vec<u8>,
    /// The type of an attribute that refers to opaque elements, but is not the one that the host sent.
    derived_elements: Option<Type>,
}

impl Encoder<'_, '_> {
    fn encode_ops(&mut self, block: Block) {
        let count_index = self.ops.len();
        self.ops.push(0);
        for op in self.ir.ops(block) {
            self.ops[count_index] += 1;
            self.encode_op(op);
        }
    }

    fn encode_op(&mut self, op: Op) {
        let ir = self.ir;
        let header = self.encode_header(op);
        self.ops.extend([header, encode_location(ir.location(op)), ir.operands(op).len() as u32]);
        self.ops.extend(ir.operands(op).iter().map(|operand| operand.index() as u32));
        self.ops.push(ir.successors(op).len() as u32);
        self.ops.extend(ir.successors(op).iter().map(|&block| ir.block_position(block) as u32));
        self.ops.push(ir.results(op).len() as u32);
        for &result in ir.results(op) {
            self.encode_definition(result);
        }
        self.ops.push(ir.bodies(op).len() as u32);
        for &region in ir.bodies(op) {
            self.ops.push(ir.blocks(region).len() as u32);
            for &block in ir.blocks(region) {
                self.ops.push(ir.arguments(block).len() as u32);
                for &argument in ir.arguments(block) {
                    self.encode_definition(argument);
                    self.ops.push(encode_location(ir.value_location(argument)));
                }
                with_stack(|| self.encode_ops(block));
            }
        }
    }

    fn encode_definition(&mut self, value: Value) {
        let ty = self.encode_type(self.ir.ty(value));
        self.ops.extend([value.index() as u32, ty as u32]);
    }

    fn encode_header(&mut self, op: Op) -> u32 {
        let ir = self.ir;
        let key = HeaderKey::new(ir, op);
        if let Some(&index) = self.indices.headers.get(&key) {
            return index;
        }
        let summary =
            get_summary_attr(ir, op).and_then(|summary| self.indices.summaries.get(&summary).copied());
        let fields = [
            self.encode_attribute(ir.ctx().string_attr(ir.name(op))),
            self.encode_optional_attribute(collect_properties(ir, op)),
            self.encode_optional_attribute(ir.attribute_dictionary(op)),
            summary.map_or(ABSENT, i64::from),
        ];
        let index = self.add_node(NodeKind::OpHeader, &fields);
        self.indices.headers.insert(key, index);
        index
    }

    fn encode_type(&mut self, ty: Type) -> i64 {
        if let Some(&index) = self.indices.types.get(&ty) {
            return index.into();
        }
        let mut fields = Fields::new();
        let kind = with_stack(|| self.collect_type_fields(ty, &mut fields));
        let index = self.add_node(kind, &fields);
        self.indices.types.insert(ty, index);
        index.into()
    }

    fn collect_type_fields(&mut self, ty: Type, fields: &mut Fields) -> NodeKind {
        let ctx = self.ir.ctx();
        match &ctx[ty] {
            TypeKind::Tensor(tensor) => {
                fields.extend([
                    self.encode_type(tensor.element),
                    self.encode_optional_attribute(tensor.encoding),
                ]);
                fields.extend(&tensor.shape);
                NodeKind::TensorType
            }
            &TypeKind::UnrankedTensor(element) => {
                fields.push(self.encode_type(element));
                NodeKind::UnrankedTensorType
            }
            TypeKind::MemRef(memref) => {
                fields.push(self.encode_type(memref.element));
                fields.push(self.encode_optional_attribute(memref.layout));
                fields.push(self.encode_optional_attribute(memref.space));
                fields.extend(&memref.shape);
                NodeKind::MemRefType
            }
            &TypeKind::UnrankedMemRef { element, space } => {
                fields.extend([self.encode_type(element), self.encode_optional_attribute(space)]);
                NodeKind::UnrankedMemRefType
            }
            TypeKind::Function(function) => {
                fields.push(function.inputs.len() as i64);
                fields
                    .extend(function.inputs.iter().chain(&function.results).map(|&ty| self.encode_type(ty)));
                NodeKind::FunctionType
            }
            _ => {
                fields.extend(self.add_text(ty.display(ctx).to_string().as_bytes()));
                NodeKind::TypeText
            }
        }
    }

    fn encode_optional_attribute(&mut self, attr: Option<Attr>) -> i64 {
        attr.map_or(ABSENT, |attr| self.encode_attribute(attr))
    }

    fn encode_attribute(&mut self, attr: Attr) -> i64 {
        if let Some(&index) = self.indices.attributes.get(&attr) {
            return index.into();
        }
        let mut fields = Fields::new();
        let kind = with_stack(|| self.collect_attribute_fields(attr, &mut fields));
        let index = self.add_node(kind, &fields);
        self.indices.attributes.insert(attr, index);
        index.into()
    }

    fn collect_attribute_fields(&mut self, attr: Attr, fields: &mut Fields) -> NodeKind {
        let ctx = self.ir.ctx();
        match &ctx[attr] {
            AttrKind::String { bytes, ty: None } => {
                fields.extend(self.add_text(bytes));
                NodeKind::String
            }
            &AttrKind::Integer { ty, value } if ty.bit_width(ctx).is_none_or(|width| width <= 64) => {
                fields.extend([self.encode_type(ty), value]);
                NodeKind::Integer
            }
            &AttrKind::Type(ty) => {
                fields.push(self.encode_type(ty));
                NodeKind::TypeAttribute
            }
            AttrKind::Array(elements) => {
                fields.extend(elements.iter().map(|&element| self.encode_attribute(element)));
                NodeKind::Array
            }
            AttrKind::Dictionary(entries) => {
                for &(name, value) in entries {
                    fields.extend([self.encode_identifier(name), self.encode_attribute(value)]);
                }
                NodeKind::Dictionary
            }
            AttrKind::SymbolRef { root, nested } => {
                fields.extend(std::iter::once(root).chain(nested).map(|&name| self.encode_identifier(name)));
                NodeKind::SymbolRef
            }
            AttrKind::DenseArray(DenseArray::I32(values)) => {
                fields.extend(values.iter().map(|&value| i64::from(value)));
                NodeKind::I32Array
            }
            AttrKind::DenseArray(DenseArray::I64(values)) => {
                fields.extend(values);
                NodeKind::I64Array
            }
            AttrKind::Strided(layout) => {
                fields.push(layout.offset);
                fields.extend(&layout.strides);
                NodeKind::StridedLayout
            }
            kind => {
                if let &AttrKind::DenseResource { ty, name } = kind
                    && ctx[name].starts_with(OPAQUE_PREFIX)
                {
                    self.derived_elements = Some(ty);
                }
                let mut printer = Printer::new(ctx, true);
                printer.print_attribute_without_type(attr);
                fields.extend(self.add_text(printer.finish(&Resources::default()).to_string().as_bytes()));
                fields.push(attr.value_type(ctx).map_or(ABSENT, |ty| self.encode_type(ty)));
                NodeKind::AttributeText
            }
        }
    }

    fn encode_identifier(&mut self, name: Ident) -> i64 {
        let ctx = self.ir.ctx();
        self.encode_attribute(ctx.string_attr(&ctx[name]))
    }

    /// Returns the offset and the length of the text.
    fn add_text(&mut self, text: &[u8]) -> [i64; 2] {
        let offset = self.strings.len();
        self.strings.extend_from_slice(text);
        [offset as i64, text.len() as i64]
    }

    /// Returns the index of the node.
    fn add_node(&mut self, kind: NodeKind, fields: &[i64]) -> u32 {
        self.nodes.extend([kind as i64, fields.len() as i64]);
        self.nodes.extend_from_slice(fields);
        self.indices.node_count += 1;
        self.indices.node_count - 1
    }
}

/// Returns the properties of the op's generic form.
fn collect_properties(ir: &Module, op: Op) -> Option<Attr> {
    let ctx = ir.ctx();
    if let Some(op) = ir.cast::<UnregisteredOp>(op) {
        return op.properties(ir);
    }
    let mut entries = Vec::new();
    for (property, &value) in ir.def(op).properties.iter().zip(ir.properties(op)) {
        if let Some(value) = value
            && property.name != SUMMARY_PROPERTY
        {
            entries.push((ctx.ident(property.name), value));
        }
    }
    if !ir.group_sizes(op).is_empty() {
        let sizes: Vec<_> = ir.group_sizes(op).iter().map(|&size| size as i32).collect();
        entries.push((ctx.ident(SEGMENT_SIZES), ctx.i32_array(&sizes)));
    }
    if entries.is_empty() { None } else { Some(ctx.dictionary_attr(entries)) }
}

/// Returns the number that the host chose for a location, or [`Sentinel::NoLocation`].
pub fn encode_location(location: Location) -> u32 {
    location.offset().map_or(Sentinel::NoLocation as u32, |offset| offset as u32)
}
