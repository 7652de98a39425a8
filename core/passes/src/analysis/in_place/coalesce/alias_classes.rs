//! Alias classes: a union-find over the buffers that one value may be stored in.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use tenure_ir::{UnionFind, Use, Value};

use crate::analysis::in_place::linear_ir::{ProgramPoint, ValueId};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub(crate) struct AliasClass(u32);
entity_impl!(AliasClass);

#[derive(Default)]
pub(super) struct ClassData {
    /// The tensors of the class that may still be live.
    pub members: SmallVec<ValueId, 4>,
    /// The allocation point of its oldest buffer.
    pub allocated_at: ProgramPoint,
    /// The point just after its latest write; zero if there was none.
    pub written_until: ProgramPoint,
    /// The start of the latest loop that took over one of its buffers.
    pub carried_since: ProgramPoint,
    /// A value of the class that must not be written.
    pub read_only_value: PackedOption<Value>,
    /// Whether a write went to a merged region, which may be any of its buffers.
    pub has_merged_write: bool,
    /// Whether one of its values was forwarded along an edge, so that a later phi may join the class.
    pub was_forwarded: bool,
    /// Whether a slice of it has a stride other than one.
    pub has_strided_view: bool,
    /// An operand through which one of its buffers escaped.
    pub escaping_operand: PackedOption<Use>,
}

#[derive(Default)]
pub(super) struct AliasClasses {
    partition: UnionFind<AliasClass>,
    /// Only the entries of representatives are current.
    data: PrimaryMap<AliasClass, ClassData>,
}

impl AliasClasses {
    pub(super) fn add(&mut self, allocated_at: ProgramPoint, read_only_value: Option<Value>) -> AliasClass {
        self.data.push(ClassData {
            allocated_at,
            read_only_value: read_only_value.into(),
            ..ClassData::default()
        })
    }

    pub(super) fn find(&mut self, class: AliasClass) -> AliasClass {
        self.partition.find(class)
    }

    pub(super) fn get_mut(&mut self, class: AliasClass) -> &mut ClassData {
        &mut self.data[self.partition.find(class)]
    }

    /// Merges the class with fewer members into the other.
    pub(super) fn union(&mut self, first: AliasClass, second: AliasClass) {
        let mut pair = [self.find(first), self.find(second)];
        if pair[0] == pair[1] {
            return;
        }
        pair.sort_by_key(|&class| (std::cmp::Reverse(self.data[class].members.len()), class));
        let [target, source] = pair;
        self.partition.union_into(source, target);
        let source = std::mem::take(&mut self.data[source]);
        let target = &mut self.data[target];
        target.members.extend(source.members);
        target.allocated_at = target.allocated_at.min(source.allocated_at);
        target.written_until = target.written_until.max(source.written_until);
        target.carried_since = target.carried_since.max(source.carried_since);
        target.was_forwarded |= source.was_forwarded;
        target.has_strided_view |= source.has_strided_view;
        target.has_merged_write |= source.has_merged_write;
        if target.read_only_value.is_none() {
            target.read_only_value = source.read_only_value;
        }
        if target.escaping_operand.is_none() {
            target.escaping_operand = source.escaping_operand;
        }
    }
}
