//! How the dimensions of an expanded shape group into those of a collapsed one.

use std::ops::Range;

use smallvec::SmallVec;

use super::static_product;
use crate::def::Property;
use crate::{Attr, Context, DYNAMIC, Module, Op, Result, Shape, Type, Value, ensure};

/// For each dimension of a collapsed shape, the range of expanded dimensions that it merges.
#[derive(Clone, Debug, Default)]
pub struct Reassociation {
    ends: SmallVec<u32, 6>,
    /// The attribute that this was decoded from, which avoids interning it again.
    source_attr: Option<Attr>,
}

impl PartialEq for Reassociation {
    fn eq(&self, other: &Self) -> bool {
        self.ends == other.ends
    }
}

impl Eq for Reassociation {}

impl std::hash::Hash for Reassociation {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.ends.hash(state);
    }
}

impl Reassociation {
    /// Consecutive groups with these numbers of dimensions.
    pub fn from_lengths(lengths: impl IntoIterator<Item = usize>) -> Self {
        let ends = lengths.into_iter().scan(0, |end, length| {
            *end += length as u32;
            Some(*end)
        });
        Reassociation { ends: ends.collect(), source_attr: None }
    }

    /// The groups, in order.
    pub fn groups(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator + '_ {
        (0..self.ends.len()).map(|dim| self.group(dim))
    }

    /// The group of one collapsed dimension.
    pub fn group(&self, dim: usize) -> Range<usize> {
        dim.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize)..self.ends[dim] as usize
    }

    /// The shape that `expanded` collapses to.
    pub fn collapse(&self, expanded: &[i64]) -> Shape {
        let size = |sizes: &[i64]| {
            if sizes.contains(&DYNAMIC) { DYNAMIC } else { sizes.iter().copied().fold(1, static_product) }
        };
        self.groups().map(|group| size(&expanded[group])).collect()
    }

    /// The attribute that lists the groups.
    pub fn attr(&self, ctx: &Context) -> Attr {
        let list = |group: Range<usize>| {
            let dims = group.map(|dim| ctx.int_attr(Type::I64, dim as i64));
            ctx.array_attr(&dims.collect::<SmallVec<Attr, 6>>())
        };
        self.source_attr
            .unwrap_or_else(|| ctx.array_attr(&self.groups().map(list).collect::<SmallVec<Attr, 6>>()))
    }
}

impl Property for Reassociation {
    type Value<'c> = Self;
    const DESCRIPTION: &'static str =
        "an array of non-empty groups of consecutive dimensions that starts at 0";

    fn accepts(ctx: &Context, attr: Attr) -> bool {
        let mut expected = 0..;
        let mut is_next =
            |dim: &Attr| dim.value_type(ctx) == Some(Type::I64) && dim.as_int(ctx) == expected.next();
        let is_group = |group: &Attr| {
            group.as_array(ctx).is_some_and(|dims| !dims.is_empty() && dims.iter().all(&mut is_next))
        };
        attr.as_array(ctx).is_some_and(|groups| groups.iter().all(is_group))
    }

    fn decode(ctx: &Context, attr: Option<Attr>) -> Self {
        let groups = attr.and_then(|attr| attr.as_array(ctx)).unwrap_or_default();
        Self {
            source_attr: attr,
            ..Self::from_lengths(groups.iter().map(|group| group.as_array(ctx).map_or(0, <[Attr]>::len)))
        }
    }
}

impl Module<'_> {
    /// Verifies that `groups` turn the type of `expanded` into that of `collapsed`, layouts aside.
    pub fn verify_reassociation(
        &self,
        op: Op,
        groups: &Reassociation,
        expanded: Value,
        collapsed: Value,
    ) -> Result {
        self.verify_same_elements(op, expanded, collapsed)?;
        let sizes = self.shape(expanded);
        let covers = match groups.ends.last() {
            Some(&end) => end as usize == sizes.len(),
            None => sizes.iter().all(|&size| size == 1 || (size == DYNAMIC && self.is_tensor(expanded))),
        };
        let is_valid = covers && *groups.collapse(sizes) == *self.shape(collapsed);
        let [expanded, collapsed] = [expanded, collapsed].map(|value| self.ty(value).display(self.ctx()));
        ensure!(self, op, is_valid, "has a reassociation that does not collapse {expanded} to {collapsed}");
        Ok(())
    }

    /// Verifies that an op that expands a shape lists one size for each dimension of its result.
    pub fn verify_output_shape(&self, op: Op) -> Result {
        self.verify_mixed_list(op, "output_shape", "static_output_shape")?;
        let sizes = self.mixed_list(op, "output_shape", "static_output_shape");
        let rank = self.shape(self.result(op, 0)).len();
        ensure!(self, op, sizes.len() == rank, "requires an output shape of {rank} sizes");
        let negative = sizes.iter().any(|size| size.as_static().is_some_and(|size| size < 0));
        ensure!(self, op, !negative, "cannot have negative sizes");
        Ok(())
    }
}
