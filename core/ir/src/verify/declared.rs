//! Checking an op against what its definition declares.

use crate::def::rules::TypeInference;
use crate::def::{Group, Named};
use crate::{Module, Op, Result, Traits, Type, TypeKind, Value, ensure};

impl Module<'_> {
    pub(super) fn verify_declared(&self, op: Op) -> Result {
        let ctx = self.ctx();
        let def = self.def(op);
        self.verify_group_sizes(op)?;
        self.verify_regions_and_successors(op)?;
        let mut operands = self.operands(op);
        let results = self.results(op);
        let sizes = self.group_sizes(op);
        let total = operands.len();
        for (index, group) in def.operands.iter().enumerate() {
            let size = sizes
                .get(index)
                .map_or_else(|| def.operands.range(index, total).len(), |&size| size as usize);
            self.verify_types(op, group, operands.split_off(..size).unwrap_or_default())?;
        }
        for (index, group) in def.results.iter().enumerate() {
            self.verify_types(op, group, &results[def.results.range(index, results.len())])?;
        }
        for (property, &value) in def.properties.iter().zip(self.properties(op)) {
            let is_valid = value.map_or(!property.required, |value| (property.accepts)(ctx, value));
            ensure!(
                self,
                op,
                is_valid,
                "requires the attribute '{}' to be {}",
                property.name,
                property.description
            );
        }
        if !def.parents.is_empty() {
            let has_valid_parent =
                self.parent_op(op).is_some_and(|parent| def.parents.contains(&self.def(parent).name));
            ensure!(
                self,
                op,
                has_valid_parent,
                "must be directly nested in '{}'",
                def.parents.join("' or '")
            );
        }
        if def.traits.contains(Traits::ELEMENTWISE) {
            self.verify_elementwise(op)?;
        }
        if def.traits.contains(Traits::SYMBOL) {
            self.verify_symbol(op)?;
        }
        if def.traits.contains(Traits::SYMBOL_TABLE) {
            self.verify_symbol_table(op)?;
        }
        Ok(())
    }

    fn verify_group_sizes(&self, op: Op) -> Result {
        let def = self.def(op);
        let operands = self.operands(op).len();
        let results = self.results(op).len();
        let is_valid = match self.group_sizes(op) {
            [] => def.operands.allow(operands),
            sizes => def.operands.iter().zip(sizes).all(|(group, &size)| group.count.allows(size as usize)),
        };
        ensure!(self, op, is_valid, "cannot have {operands} operands");
        ensure!(self, op, def.results.allow(results), "cannot have {results} results");
        Ok(())
    }

    /// Verifies the numbers of regions, blocks and successors. Run it right after creating an op from untrusted
    /// input, so that accessors cannot panic before the module is verified.
    #[inline]
    pub fn verify_regions_and_successors(&self, op: Op) -> Result {
        let def = self.def(op);
        let regions = self.bodies(op);
        let count = regions.len();
        let required = def.required_regions();
        let is_valid = count == required || (count > required && required < def.regions.len());
        ensure!(self, op, is_valid, "cannot have {} regions", regions.len());
        for (index, &region) in regions.iter().enumerate() {
            let rule = def.regions[index.min(def.regions.len() - 1)];
            let blocks = self.blocks(region).len();
            ensure!(self, op, rule.blocks.allows(blocks), "cannot have {blocks} blocks in '{}'", rule.name);
        }
        let successors = self.successors(op).len();
        ensure!(self, op, def.successors.allow(successors), "cannot have {successors} successors");
        Ok(())
    }

    #[inline(always)]
    fn verify_types(&self, op: Op, group: &Group, values: &[Value]) -> Result {
        let ctx = self.ctx();
        let name = group.name;
        for ty in self.types(values) {
            let found = || ty.display(ctx);
            ensure!(
                self,
                op,
                group.rule.accepts(ctx, ty),
                "requires '{name}' to be {}, not {}",
                group.rule.description,
                found()
            );
            if let TypeInference::Derived { group: other, derive } = group.rule.inference {
                let is_valid =
                    self.first_type(op, other).is_none_or(|source| derive(ctx, source) == Some(ty));
                ensure!(
                    self,
                    op,
                    is_valid,
                    "has '{name}' of type {}, which is incompatible with the type of '{other}'",
                    found()
                );
            }
        }
        Ok(())
    }

    fn first_type(&self, op: Op, group: &str) -> Option<Type> {
        let operands = self.def(op).operands.position_of(group).map(|index| self.operand_group(op, index));
        operands.unwrap_or_else(|| self.result_group(op, group)).first().map(|&value| self.ty(value))
    }

    fn verify_elementwise(&self, op: Op) -> Result {
        let ctx = self.ctx();
        let is_shaped = |ty: &Type| ty.is_tensor(ctx) || ty.is_vector(ctx);
        let mut operands = self.types(self.operands(op));
        let mut results = self.types(self.results(op));
        let Some(first) = operands.find(is_shaped) else {
            ensure!(self, op, !results.any(|ty| is_shaped(&ty)), "has a shaped result but no shaped operand");
            return Ok(());
        };
        let has_same_shape = |ty: Type| match (&ctx[first], &ctx[ty]) {
            (TypeKind::Vector(one), TypeKind::Vector(other)) => {
                one.shape == other.shape && one.scalable == other.scalable
            }
            (TypeKind::Tensor(one), TypeKind::Tensor(other)) => {
                crate::are_shapes_compatible(&one.shape, &other.shape)
            }
            (TypeKind::UnrankedTensor(_), TypeKind::UnrankedTensor(_)) => true,
            _ => false,
        };
        let is_valid = operands.filter(is_shaped).chain(results).all(has_same_shape);
        ensure!(self, op, is_valid, "requires its shaped operands and all results to have the same shape");
        Ok(())
    }

    fn verify_symbol(&self, op: Op) -> Result {
        if let Some(visibility) = self.attribute(op, "sym_visibility") {
            let is_known = matches!(visibility.as_str(self.ctx()), Some("public" | "private" | "nested"));
            ensure!(self, op, is_known, "requires its visibility to be public, private or nested");
        }
        let has_valid_parent = |parent| {
            self.has_any_trait(parent, Traits::SYMBOL_TABLE)
                || self.is::<crate::builtin::UnregisteredOp>(parent)
        };
        let is_valid = self.symbol_name(op).is_none() || self.parent_op(op).is_none_or(has_valid_parent);
        ensure!(self, op, is_valid, "is a symbol, so it must be directly nested in a symbol table");
        Ok(())
    }
}
