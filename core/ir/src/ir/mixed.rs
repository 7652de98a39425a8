//! Static or dynamic indices, and slices that consist of them.

use std::iter::repeat_n;

use smallvec::SmallVec;

use super::{Module, Op, OpState, Value, Values};
use crate::def::Key;
use crate::{Context, DYNAMIC, Result, Shape};

/// An index that is either a compile-time constant or an SSA value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub enum Mixed {
    /// A known index.
    Static(i64),
    /// A value of type `index`.
    Dynamic(Value),
}

/// One [`Mixed`] for each dimension.
pub type MixedList = SmallVec<Mixed, 4>;

impl Mixed {
    /// The index, if it is known.
    pub fn as_static(self) -> Option<i64> {
        match self {
            Mixed::Static(index) => Some(index),
            Mixed::Dynamic(_) => None,
        }
    }

    /// The value, if the index is not known.
    pub fn as_value(self) -> Option<Value> {
        match self {
            Mixed::Static(_) => None,
            Mixed::Dynamic(value) => Some(value),
        }
    }

    /// The same index, as a known one if its value is a constant.
    pub fn folded(self, ir: &Module) -> Mixed {
        let constant = self.as_value().and_then(|value| ir.constant_int(value));
        constant.filter(|&index| index != DYNAMIC).map_or(self, Mixed::Static)
    }

    /// Fills each [`DYNAMIC`] entry of `statics` with the next of `values`.
    #[inline]
    pub fn join(statics: &[i64], values: &[Value]) -> MixedList {
        let mut list = MixedList::new();
        Self::join_into(statics, values, &mut list);
        list
    }

    /// Appends to `list` instead of returning one, because a `MixedList` is expensive to move.
    #[inline]
    fn join_into(statics: &[i64], values: &[Value], list: &mut MixedList) {
        let mut values = values.iter().copied();
        for &index in statics {
            let value = if index == DYNAMIC { values.next() } else { None };
            list.push(value.map_or(Mixed::Static(index), Mixed::Dynamic));
        }
    }

    /// The inverse of [`Mixed::join`].
    #[inline]
    pub fn split(list: &[Mixed]) -> (Shape, Values) {
        (crate::shaped::static_entries(list), list.iter().filter_map(|index| index.as_value()).collect())
    }
}

impl From<Value> for Mixed {
    fn from(value: Value) -> Self {
        Mixed::Dynamic(value)
    }
}

/// A strided hyperrectangle within a tensor or a memref.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Slice {
    /// The first index in each dimension.
    pub offsets: MixedList,
    /// How many indices are taken in each dimension.
    pub sizes: MixedList,
    /// The step between indices in each dimension.
    pub strides: MixedList,
}

impl Slice {
    /// The slice with these offsets and sizes, and strides of one.
    pub fn contiguous(offsets: MixedList, sizes: MixedList) -> Slice {
        Slice { strides: MixedList::from_iter(repeat_n(Mixed::Static(1), sizes.len())), offsets, sizes }
    }

    /// The slice of an op with the operand groups `offsets`, `sizes` and `strides`, and a `static_`
    /// property for each.
    pub fn of(ir: &Module, op: Op) -> Slice {
        let mut slice = Slice::default();
        let fill = |list, group: &str, property: &str| {
            Mixed::join_into(ir.static_list(op, property), ir.operand_group(op, group), list);
        };
        fill(&mut slice.offsets, "offsets", "static_offsets");
        fill(&mut slice.sizes, "sizes", "static_sizes");
        fill(&mut slice.strides, "strides", "static_strides");
        slice
    }

    /// The same slice, with constants as known indices.
    pub fn folded(mut self, ir: &Module) -> Slice {
        for index in self.offsets.iter_mut().chain(&mut self.sizes).chain(&mut self.strides) {
            *index = index.folded(ir);
        }
        self
    }
}

impl Module<'_> {
    /// The list that an operand group and an `array<i64>` property encode together.
    #[inline]
    pub fn mixed_list(&self, op: Op, group: impl Key, property: impl Key) -> MixedList {
        Mixed::join(self.static_list(op, property), self.operand_group(op, group))
    }

    /// Verifies that the group has one operand for each [`DYNAMIC`] entry of the property.
    pub fn verify_mixed_list(&self, op: Op, group: impl Key, property: impl Key) -> Result {
        let expected = self.static_list(op, property).iter().filter(|&&index| index == DYNAMIC).count();
        let found = self.operand_group(op, group).len();
        let groups = self.def(op).operands;
        crate::ensure!(self, op, found == expected, "requires {expected} operands for '{}', not {found}", {
            groups[group.among(groups)].name
        });
        Ok(())
    }

    fn static_list(&self, op: Op, property: impl Key) -> &[i64] {
        self.property(op, property).and_then(|list| list.as_i64_array(self.ctx)).unwrap_or_default()
    }
}

impl OpState {
    /// Fills the next operand group and `property` with a mixed list.
    pub fn mixed_list(&mut self, ctx: &Context, property: impl Key, list: &[Mixed]) -> &mut Self {
        let (statics, values) = Mixed::split(list);
        self.operands(&values).property(property, ctx.i64_array(&statics))
    }

    /// Fills the next three operand groups and their properties, as [`Slice::of`] reads them.
    pub fn slice(&mut self, ctx: &Context, slice: &Slice) -> &mut Self {
        self.mixed_list(ctx, "static_offsets", &slice.offsets)
            .mixed_list(ctx, "static_sizes", &slice.sizes)
            .mixed_list(ctx, "static_strides", &slice.strides)
    }
}
