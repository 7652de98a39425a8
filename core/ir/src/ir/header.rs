//! Op headers: the definition, properties and attributes of an op, shared between ops (hash-consing).
//!
//! A header is immutable: changing a property gives the op another header. Sharing only saves memory, so look-up
//! uses a direct-mapped cache, and a collision creates a duplicate.

use std::hash::{Hash, Hasher};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHasher;

use super::{Module, Op, OpState, Region, SubtreeSummary};
use crate::Attr;
use crate::builtin::ERASED;
use crate::def::{OpDef, Traits};

const CACHE_SIZE: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct HeaderId(u32);
entity_impl!(HeaderId);

impl HeaderId {
    pub(super) const ERASED: HeaderId = HeaderId(0);
}

/// The borrowed fields of a header.
pub(crate) struct HeaderParts<'a> {
    pub(crate) def: &'static OpDef,
    pub(crate) operand_count: usize,
    /// Trailing empty groups may be omitted.
    pub(crate) group_sizes: &'a [u32],
    pub(crate) properties: &'a [Option<Attr>],
    pub(crate) attributes: Option<Attr>,
    pub(crate) implied: Option<Region>,
}

#[derive(Clone)]
pub(super) struct Header {
    pub(super) def: &'static OpDef,
    /// A copy of `def.traits`, which saves a load.
    pub(super) traits: Traits,
    pub(super) operand_count: u32,
    first_property: u32,
    first_group_size: u32,
    pub(super) attributes: Option<Attr>,
    pub(super) implied: Option<Region>,
    /// The summary bits that follow from the header alone.
    pub(super) contents: SubtreeSummary,
}

#[derive(Clone)]
pub(super) struct Headers {
    entries: PrimaryMap<HeaderId, Header>,
    properties: Vec<Option<Attr>>,
    group_sizes: Vec<u32>,
    cache: Box<[HeaderId; CACHE_SIZE]>,
}

impl Headers {
    pub(super) fn new() -> Self {
        let mut headers = Headers {
            entries: PrimaryMap::new(),
            properties: Vec::new(),
            group_sizes: Vec::new(),
            cache: Box::new([HeaderId::ERASED; _]),
        };
        headers.push(&OpState::new(&ERASED).header(), SubtreeSummary::empty());
        headers
    }

    #[inline]
    pub(super) fn properties(&self, header: &Header) -> &[Option<Attr>] {
        &self.properties[header.first_property as usize..][..header.def.properties.len()]
    }

    #[inline]
    pub(super) fn group_sizes(&self, header: &Header) -> &[u32] {
        &self.group_sizes[header.first_group_size as usize..][..header.def.stored_group_sizes()]
    }

    #[inline]
    fn matches_parts(&self, id: HeaderId, parts: &HeaderParts) -> bool {
        let header = &self.entries[id];
        (header.def, header.attributes, header.implied) == (parts.def, parts.attributes, parts.implied)
            && header.operand_count as usize == parts.operand_count
            && self.properties(header).iter().zip(parts.properties).all(|(old, new)| old == new)
            // The sizes sum to the operand count, so omitted groups are equal too.
            && self.group_sizes(header).iter().zip(parts.group_sizes).all(|(old, new)| old == new)
    }

    fn push(&mut self, parts: &HeaderParts, contents: SubtreeSummary) -> HeaderId {
        let &HeaderParts { def, attributes, implied, .. } = parts;
        let first_property = self.properties.len() as u32;
        let first_group_size = self.group_sizes.len() as u32;
        self.properties.extend(parts.properties);
        let sizes = parts.group_sizes.iter().copied().chain(std::iter::repeat(0));
        self.group_sizes.extend(sizes.take(def.stored_group_sizes()));
        let traits = def.traits;
        let operand_count = parts.operand_count as u32;
        self.entries.push(Header {
            def,
            traits,
            operand_count,
            first_property,
            first_group_size,
            attributes,
            implied,
            contents,
        })
    }
}

impl Module<'_> {
    #[inline]
    pub(super) fn header(&self, op: Op) -> &Header {
        &self.headers.entries[self.ops[op].header]
    }

    /// Finds or creates the header for `parts`, and returns it with its summary.
    #[inline]
    pub(super) fn intern_header(&mut self, parts: &HeaderParts) -> (HeaderId, SubtreeSummary) {
        let mut hasher = FxHasher::default();
        (parts.def.kind(), parts.operand_count, parts.attributes, parts.implied).hash(&mut hasher);
        for property in parts.properties.iter().flatten() {
            property.hash(&mut hasher);
        }
        for size in parts.group_sizes.iter() {
            size.hash(&mut hasher);
        }
        let slot = hasher.finish() as usize % CACHE_SIZE;
        if !self.headers.matches_parts(self.headers.cache[slot], parts) {
            self.headers.cache[slot] = self.headers.push(parts, SubtreeSummary::of_header(self.ctx, parts));
        }
        let id = self.headers.cache[slot];
        (id, self.headers.entries[id].contents)
    }

    /// Gives the op the header of `state`, with `operand_count` operands.
    pub(super) fn set_header(&mut self, op: Op, state: &OpState, operand_count: usize) {
        let (header, contents) = self.intern_header(&HeaderParts { operand_count, ..state.header() });
        self.ops[op].header = header;
        self.update_op_summary(op, contents);
    }

    /// Changes the op's properties or attributes.
    pub(super) fn edit_header(&mut self, op: Op, edit: impl FnOnce(&mut OpState)) {
        let mut state = OpState::grouped_like(self, op);
        edit(&mut state);
        self.set_header(op, &state, self.operands(op).len());
    }
}
