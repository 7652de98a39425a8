//! The map from Tenure's types, attributes and op headers to the nodes that represent them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_ir::def::OpKind;
use tenure_ir::{Attr, Module, Op, Type};

/// The nodes that the host already has. [`decode`](super::decode) records them for [`encode`](super::encode).
#[derive(Default)]
pub struct NodeIndices {
    pub(super) node_count: u32,
    pub(super) types: FxHashMap<Type, u32>,
    pub(super) attributes: FxHashMap<Attr, u32>,
    pub(super) summaries: FxHashMap<Attr, u32>,
    pub(super) headers: FxHashMap<HeaderKey, u32>,
}

/// Equal for the ops that can share a header node.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct HeaderKey {
    kind: OpKind,
    properties: SmallVec<Option<Attr>, 8>,
    group_sizes: SmallVec<u32, 6>,
    attributes: Option<Attr>,
}

impl HeaderKey {
    pub(super) fn new(ir: &Module, op: Op) -> Self {
        HeaderKey {
            kind: ir.def(op).kind(),
            properties: SmallVec::from(ir.properties(op)),
            group_sizes: SmallVec::from(ir.group_sizes(op)),
            attributes: ir.attribute_dictionary(op),
        }
    }
}
