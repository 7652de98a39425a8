//! Decodes the array of ops into a module.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::RegistryBuilder;
use tenure_ir::builtin::{ModuleOp, UnregisteredOp};
use tenure_ir::def::OpDef;
use tenure_ir::limits::MAX_NESTING;
use tenure_ir::{
    Attr, Block, Context, Diagnostic, InsertPoint, Location, Module, Op, OpState, OpType, Region, Result,
    Type, Value, with_stack,
};

use super::decode_nodes::{Header, Nodes};
use super::format::Sentinel;
use super::host_ops::{HostOps, HostSummary};
use super::node_indices::HeaderKey;
use super::{EncodedModule, NodeIndices, SEGMENT_SIZES, find_op_def, make_format_error};

/// Builds and verifies the module that `input` encodes. Each location becomes a [`Location::offset`].
///
/// Adds a model to `registry` for each op that has a summary, unless it is one of `described_ops`, which have
/// models from a [file](crate::model_file).
pub fn decode<'c>(
    ctx: &'c Context,
    input: &EncodedModule,
    described_ops: &[String],
    registry: &mut RegistryBuilder,
) -> Result<(Module<'c>, NodeIndices)> {
    let mut indices = NodeIndices::default();
    let nodes = Nodes::decode(ctx, input, &mut indices)?;
    let mut ir = Module::new(ctx);
    let placeholder_block = ir.create_block(&[Type::NONE], Location::UNKNOWN);
    let mut decoder = OpDecoder {
        placeholder: ir.arguments(placeholder_block)[0],
        ir,
        words: &input.ops,
        nodes,
        templates: (0..indices.node_count).map(|_| None).collect(),
        indices,
        declared_defs: FxHashMap::default(),
        described_ops,
        host_ops: HostOps::new(registry),
        values: vec![None; input.value_count as usize],
        forward_uses: Vec::new(),
        depth: 0,
    };
    decoder.decode_module()?;
    decoder.ir.verify()?;
    Ok((decoder.ir, decoder.indices))
}

/// A header, resolved against the definition of its op.
struct OpTemplate<'c> {
    state: OpState,
    /// The size of each operand group, if the op stores them.
    group_sizes: Option<&'c [i32]>,
    summary: Option<HostSummary<'c>>,
}

struct OpDecoder<'a, 'c> {
    ir: Module<'c>,
    /// The part of the array that has not been read.
    words: &'a [u32],
    nodes: Nodes<'c>,
    indices: NodeIndices,
    /// By the index of the header node.
    templates: Vec<Option<Box<OpTemplate<'c>>>>,
    /// The result of `find_op_def` for each op name.
    declared_defs: FxHashMap<Attr, Option<&'static OpDef>>,
    described_ops: &'a [String],
    host_ops: HostOps<'a>,
    /// By value id.
    values: Vec<Option<Value>>,
    /// The temporary operand of each use that precedes its definition.
    placeholder: Value,
    /// The user, the operand index and the value id of each such use.
    forward_uses: Vec<(Op, usize, u32)>,
    depth: usize,
}

impl<'a, 'c> OpDecoder<'a, 'c> {
    fn decode_module(&mut self) -> Result {
        let ctx = self.ir.ctx();
        let root = self.ir.root();
        let header_index = self.read_word()?;
        let header = self.nodes.get_header(header_index)?;
        if header.name.as_str(ctx) != Some(ModuleOp::DEF.name) {
            return Err(make_format_error("the outermost op is not 'builtin.module'"));
        }
        for dictionary in [header.properties, header.attributes] {
            for &(name, value) in get_entries(ctx, dictionary) {
                self.ir.set_attribute(root, &ctx[name], value);
            }
        }
        self.indices.headers.insert(HeaderKey::new(&self.ir, root), header_index);
        let location = self.read_location()?;
        self.ir.set_location(root, location);
        self.decode_ops(self.ir.body(), &[])?;
        if !self.words.is_empty() {
            return Err(make_format_error("the array of ops continues after the module"));
        }
        for &(user, operand_index, id) in &self.forward_uses {
            let value = self.values.get(id as usize).copied().flatten();
            let value = value.ok_or_else(|| make_format_error(format_args!("value {id} is not defined")))?;
            self.ir.set_operand(user, operand_index, value);
        }
        Ok(())
    }

    /// Fills `block`, one of `region_blocks`.
    fn decode_ops(&mut self, block: Block, region_blocks: &[Block]) -> Result {
        for _ in 0..self.read_word()? {
            self.decode_op(block, region_blocks)?;
        }
        Ok(())
    }

    fn decode_op(&mut self, block: Block, region_blocks: &[Block]) -> Result {
        let header_index = self.read_word()?;
        let location = self.read_location()?;
        let operand_ids = self.read_list(1)?;
        let successor_indices = self.read_list(1)?;
        let (results, _) = self.read_list(2)?.as_chunks::<2>();
        let region_count = self.read_count()?;

        let header = self.nodes.get_header(header_index)?;
        let is_new_header = self.templates[header_index as usize].is_none();
        let template = match self.templates[header_index as usize].take() {
            Some(template) => template,
            None => Box::new(self.create_template(header, location)?),
        };
        if let Some(summary) = template.summary
            && (summary.operand_flags.len(), summary.results.len()) != (operand_ids.len(), results.len())
        {
            return Err(make_format_error(format_args!(
                "the summary in node {header_index} does not match its op"
            )));
        }
        let mut state = template.state.clone();
        let get_value = |id: u32| self.values.get(id as usize).copied().flatten().unwrap_or(self.placeholder);
        let operands: SmallVec<Value, 8> = operand_ids.iter().copied().map(get_value).collect();
        add_operands(&mut state, &operands, template.group_sizes)?;
        self.templates[header_index as usize] = Some(template);

        for &index in successor_indices {
            let successor = region_blocks.get(index as usize);
            state.successor(
                *successor.ok_or_else(|| make_format_error(format_args!("block {index} does not exist")))?,
            );
        }
        for &[_, ty] in results {
            state.result(self.nodes.get_type(ty.into())?);
        }
        for _ in 0..region_count {
            state.region(self.ir.create_region());
        }
        let op = self.ir.create_op(&state, location);
        self.ir.move_op(op, InsertPoint::End(block));

        if is_new_header {
            self.indices.headers.entry(HeaderKey::new(&self.ir, op)).or_insert(header_index);
        }
        for (index, &operand) in operands.iter().enumerate() {
            if operand == self.placeholder {
                self.forward_uses.push((op, index, operand_ids[index]));
            }
        }
        for (index, &[id, _]) in results.iter().enumerate() {
            self.define_value(id, self.ir.result(op, index))?;
        }
        for index in 0..region_count {
            if self.depth == MAX_NESTING {
                return Err(self
                    .ir
                    .error(op, format_args!("is nested deeper than the limit of {MAX_NESTING} levels")));
            }
            self.depth += 1;
            with_stack(|| self.decode_region(self.ir.regions(op)[index]))?;
            self.depth -= 1;
        }
        Ok(())
    }

    fn decode_region(&mut self, region: Region) -> Result {
        let mut blocks = SmallVec::<Block, 2>::new();
        for _ in 0..self.read_count()? {
            let block = self.ir.create_block(&[], Location::UNKNOWN);
            self.ir.append_block(region, block);
            blocks.push(block);
        }
        for &block in &blocks {
            for &[id, ty, location] in self.read_list(3)?.as_chunks().0 {
                let argument =
                    self.ir.add_argument(block, self.nodes.get_type(ty.into())?, decode_location(location));
                self.define_value(id, argument)?;
            }
            self.decode_ops(block, &blocks)?;
        }
        Ok(())
    }

    fn create_template(&mut self, header: Header, location: Location) -> Result<OpTemplate<'c>> {
        let ctx = self.ir.ctx();
        let name =
            header.name.as_str(ctx).ok_or_else(|| make_format_error("an op name is not a UTF-8 string"))?;
        if let Some(def) = *self.declared_defs.entry(header.name).or_insert_with(|| find_op_def(name)) {
            return create_declared_template(ctx, def, header, location);
        }
        let summary = header.summary.and_then(|summary| HostSummary::parse(summary.as_i64_array(ctx)?));
        let has_named_properties =
            header.properties.is_none_or(|properties| properties.as_dictionary(ctx).is_some());
        if let Some(summary) = summary
            && has_named_properties
            && !self.described_ops.iter().any(|described| described == name)
        {
            let properties = get_entries(ctx, header.properties);
            let property_names = properties.iter().map(|&(name, _)| ctx[name].to_owned()).collect();
            let mut state = OpState::new(self.host_ops.define_op(name, property_names, summary));
            state.property(0, header.summary).attributes(header.attributes);
            for (index, &(_, value)) in properties.iter().enumerate() {
                state.property(index + 1, value);
            }
            return Ok(OpTemplate { state, group_sizes: None, summary: Some(summary) });
        }
        let mut state = OpState::of::<UnregisteredOp>();
        state
            .property("name", header.name)
            .property("properties", header.properties)
            .attributes(header.attributes);
        Ok(OpTemplate { state, group_sizes: None, summary: None })
    }

    fn define_value(&mut self, id: u32, value: Value) -> Result {
        let entry = self.values.get_mut(id as usize);
        *entry.ok_or_else(|| make_format_error(format_args!("value id {id} is not below value_count")))? =
            Some(value);
        Ok(())
    }

    fn read_word(&mut self) -> Result<u32> {
        self.words.split_off_first().copied().ok_or_else(make_truncation_error)
    }

    fn read_location(&mut self) -> Result<Location> {
        self.read_word().map(decode_location)
    }

    /// Reads the length of a list whose entries take at least one word each.
    fn read_count(&mut self) -> Result<usize> {
        let count = self.read_word()? as usize;
        if count <= self.words.len() { Ok(count) } else { Err(make_truncation_error()) }
    }

    /// Reads a count, then that many entries of `entry_size` words.
    fn read_list(&mut self, entry_size: usize) -> Result<&'a [u32]> {
        let count = self.read_count()?;
        self.words.split_off(..count * entry_size).ok_or_else(make_truncation_error)
    }
}

fn create_declared_template<'c>(
    ctx: &'c Context,
    def: &'static OpDef,
    header: Header,
    location: Location,
) -> Result<OpTemplate<'c>> {
    let mut state = OpState::new(def);
    state.attributes(header.attributes);
    let mut group_sizes = None;
    for &(name, value) in get_entries(ctx, header.properties) {
        let name = &ctx[name];
        if let Some(index) = def.property_position(name) {
            state.property(index, value);
        } else if name == SEGMENT_SIZES {
            group_sizes = value.as_i32_array(ctx);
        } else {
            let message = format!("'{}' has the property '{name}', which Tenure does not know", def.name);
            return Err(Diagnostic::error(location, message));
        }
    }
    if group_sizes.map_or(0, <[i32]>::len) != def.stored_group_sizes() {
        let message =
            format!("'{}' needs {} entries in '{SEGMENT_SIZES}'", def.name, def.stored_group_sizes());
        return Err(Diagnostic::error(location, message));
    }
    Ok(OpTemplate { state, group_sizes, summary: None })
}

fn add_operands(state: &mut OpState, mut operands: &[Value], group_sizes: Option<&[i32]>) -> Result {
    let Some(group_sizes) = group_sizes else {
        state.operands(operands);
        return Ok(());
    };
    let make_error =
        || make_format_error(format_args!("'{SEGMENT_SIZES}' does not add up to the operand count"));
    for &size in group_sizes {
        state.operands(operands.split_off(..size as usize).ok_or_else(make_error)?);
    }
    if operands.is_empty() { Ok(()) } else { Err(make_error()) }
}

fn get_entries(ctx: &Context, dictionary: Option<Attr>) -> &[(tenure_ir::Ident, Attr)] {
    dictionary.and_then(|dictionary| dictionary.as_dictionary(ctx)).unwrap_or_default()
}

fn decode_location(location: u32) -> Location {
    if location == Sentinel::NoLocation as u32 { Location::UNKNOWN } else { Location::at(location as usize) }
}

fn make_truncation_error() -> Diagnostic {
    make_format_error("the array of ops is truncated")
}
