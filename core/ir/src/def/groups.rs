//! Named groups of operands, results, successors and regions.

use std::ops::{Deref, Range};

use super::{EffectKind, TypeRule};
use crate::{Block, Module, Region};

/// How many members a group has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Count {
    /// Exactly one.
    One,
    /// One or none.
    Optional,
    /// Any number.
    Many,
}

impl Count {
    /// Whether a group may have `members` members.
    #[inline]
    pub fn allows(self, members: usize) -> bool {
        match self {
            Count::One => members == 1,
            Count::Optional => members <= 1,
            Count::Many => true,
        }
    }
}

/// A named range of an op's operands, results or successors.
#[derive(Clone, Copy)]
pub struct Group {
    /// The name of its accessor, and in formats.
    pub name: &'static str,
    /// How many members it has.
    pub count: Count,
    /// The constraint on their types.
    pub rule: TypeRule,
}

/// An op's groups, in order.
#[derive(Clone, Copy)]
pub struct Groups {
    list: &'static [Group],
    /// How many groups vary in size.
    pub(crate) variable: u8,
    first_variable: u8,
    /// The effects of all groups together.
    pub(crate) effects: EffectKind,
}

impl Groups {
    pub(crate) const fn new(list: &'static [Group]) -> Self {
        let mut groups =
            Groups { list, variable: 0, first_variable: list.len() as u8, effects: EffectKind::empty() };
        let mut index = list.len();
        while index > 0 {
            index -= 1;
            groups.effects = groups.effects.union(list[index].rule.effects);
            if !matches!(list[index].count, Count::One) {
                groups.variable = groups.variable + 1;
                groups.first_variable = index as u8;
            }
        }
        groups
    }

    /// The positions of a group among `total` members, where at most one group varies.
    #[inline]
    pub(crate) fn range(self, group: usize, total: usize) -> Range<usize> {
        let end_of = |group| total + group + 1 - self.list.len();
        match group.cmp(&usize::from(self.first_variable)) {
            std::cmp::Ordering::Less => group..group + 1,
            std::cmp::Ordering::Equal => group..end_of(group),
            std::cmp::Ordering::Greater => end_of(group) - 1..end_of(group),
        }
    }

    /// Whether `total` members can be distributed over the groups, of which at most one may be variadic.
    #[inline]
    pub fn allow(self, total: usize) -> bool {
        match self.list.get(usize::from(self.first_variable)) {
            None => total == self.list.len(),
            Some(group) => {
                (total + 1).checked_sub(self.list.len()).is_some_and(|rest| group.count.allows(rest))
            }
        }
    }
}

impl Deref for Groups {
    type Target = [Group];

    fn deref(&self) -> &[Group] {
        self.list
    }
}

/// The constraint on one region of an op.
#[derive(Clone, Copy)]
pub struct RegionRule {
    /// The name of its accessor, and in formats.
    pub name: &'static str,
    /// How many blocks it has.
    pub blocks: Count,
    /// Whether the entry is variadic and covers all remaining regions.
    pub repeats: bool,
}

/// Determines the return type of a group's accessor.
pub trait Arity {
    /// How many members the group has.
    const COUNT: Count;
    /// What the accessor returns.
    type Of<'a, T: Copy + 'a>;
    /// Converts the members.
    fn pick<T: Copy>(members: &[T]) -> Self::Of<'_, T>;
}

/// Determines the return type of a region's accessor.
pub trait RegionShape {
    /// How many blocks the region has.
    const BLOCKS: Count;
    /// Whether the entry is variadic and covers all remaining regions.
    const REPEATS: bool = false;
    /// What the accessor returns.
    type Of<'a>;
    /// Converts the op's regions from this one on.
    fn pick<'a>(ir: &Module, regions: &'a [Region]) -> Self::Of<'a>;
}

/// The keywords that [`ops!`](crate::ops) accepts for the arity of a group or a region.
pub mod shapes {
    use super::{Arity, Block, Count, Module, Region, RegionShape};

    macro_rules! arities {
        ($($(#[$doc:meta])* $name:ident: $count:ident, |$members:ident| -> $ty:ty { $pick:expr })*) => {$(
            $(#[$doc])*
            pub struct $name;
            impl Arity for $name {
                const COUNT: Count = Count::$count;
                type Of<'a, T: Copy + 'a> = $ty;
                #[inline]
                fn pick<T: Copy>($members: &[T]) -> Self::Of<'_, T> {
                    $pick
                }
            }
        )*};
    }

    arities! {
        /// Exactly one member.
        One: One, |members| -> T { members[0] }
        /// One member or none.
        Optional: Optional, |members| -> Option<T> { members.first().copied() }
        /// Any number of members.
        Many: Many, |members| -> &'a [T] { members }
    }

    macro_rules! regions {
        ($($(#[$doc:meta])* $name:ident: $blocks:ident, $repeats:literal,
           |$ir:pat_param, $regions:ident| -> $ty:ty { $pick:expr })*) => {$(
            $(#[$doc])*
            pub struct $name;
            impl RegionShape for $name {
                const BLOCKS: Count = Count::$blocks;
                const REPEATS: bool = $repeats;
                type Of<'a> = $ty;
                #[inline]
                fn pick<'a>($ir: &Module, $regions: &'a [Region]) -> Self::Of<'a> {
                    $pick
                }
            }
        )*};
    }

    regions! {
        /// A region of exactly one block; the accessor returns the block.
        OneBlock: One, false, |ir, regions| -> Block { ir.blocks(regions[0])[0] }
        /// A region of one block or none; the accessor returns the block.
        OptionalBlock: Optional, false, |ir, regions| -> Option<Block> { ir.entry_block(regions[0]) }
        /// A region of any number of blocks.
        AnyBlocks: Many, false, |_, regions| -> Region { regions[0] }
        /// Any number of regions of one block each.
        ManyOneBlock: One, true, |_, regions| -> &'a [Region] { regions }
        /// Any number of regions of any number of blocks.
        ManyAnyBlocks: Many, true, |_, regions| -> &'a [Region] { regions }
    }
}

/// A list of an op's declared parts.
pub trait Named: Copy {
    /// The position of the part called `name`.
    fn position_of(self, name: &str) -> Option<usize>;
}

/// Compares without calling `memcmp`: names are short, and usually the same literal.
#[inline]
fn names_equal(declared: &str, name: &str) -> bool {
    let [one, other] = [declared, name].map(str::as_bytes);
    one.len() == other.len() && (one.as_ptr() == other.as_ptr() || one.iter().rev().eq(other.iter().rev()))
}

impl Named for Groups {
    #[inline]
    fn position_of(self, name: &str) -> Option<usize> {
        self.iter().position(|group| names_equal(group.name, name))
    }
}

impl Named for &[super::PropertyDef] {
    #[inline]
    fn position_of(self, name: &str) -> Option<usize> {
        self.iter().position(|property| names_equal(property.name, name))
    }
}

/// Selects one of an op's declared parts, by index or by name.
pub trait Key: Copy {
    /// The position of the part.
    ///
    /// # Panics
    /// If the op declares no such part, which no input can cause.
    fn among(self, parts: impl Named) -> usize;
}

impl Key for usize {
    #[inline]
    fn among(self, _: impl Named) -> usize {
        self
    }
}

impl Key for &str {
    #[inline]
    fn among(self, parts: impl Named) -> usize {
        parts.position_of(self).unwrap_or_else(|| panic!("the op declares no '{self}'"))
    }
}
