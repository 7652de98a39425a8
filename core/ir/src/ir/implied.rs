//! Regions that an op's custom form implies, kept once for all ops that imply the same one.
//!
//! A model has thousands of ops such as `linalg.matmul`, whose bodies would outnumber all other ops. An implied
//! region is isolated, immutable and free of side effects, so it is not among an op's [`regions`](Module::regions)
//! and no walk enters it. Its owner is the first op that used it.

use super::{Module, Op, Region, Types};
use crate::def::{OpDef, OpKind};

/// The inputs that determine an implied region.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ImpliedKey {
    kind: OpKind,
    variant: usize,
    types: Types,
}

impl Module<'_> {
    /// The region for ops of kind `def` with these `types` and a dialect-defined `variant`.
    /// `build` makes it the first time. Give it to an op with [`OpState::implied`](super::OpState::implied).
    pub fn implied_region<E>(
        &mut self,
        def: &OpDef,
        variant: usize,
        types: Types,
        build: impl FnOnce(&mut Self) -> Result<Region, E>,
    ) -> Result<Region, E> {
        let key = ImpliedKey { kind: def.kind(), variant, types };
        if let Some(&region) = self.implied.get(&key) {
            return Ok(region);
        }
        let region = build(self)?;
        self.implied.insert(key, region);
        Ok(region)
    }

    /// The implied region of `op`, which replaces a region of its own.
    #[inline]
    pub fn implied(&self, op: Op) -> Option<Region> {
        self.header(op).implied
    }

    /// The regions of the op's generic form: its own, or else the implied one. They must not be modified.
    #[inline]
    pub fn bodies(&self, op: Op) -> &[Region] {
        match self.header(op).implied.as_slice() {
            [] => self.regions(op),
            implied => implied,
        }
    }
}
