//! Type constraints on operands and results. The verifier checks a rule, and the parser uses the same rule to infer
//! the types that a format omits.

use super::EffectKind;
use crate::{Context, Type, TypeKind};

/// How the type of a group is inferred.
#[derive(Clone, Copy)]
pub(crate) enum TypeInference {
    Free,
    Fixed(Type),
    Built(fn(&Context) -> Type),
    Derived { group: &'static str, derive: fn(&Context, Type) -> Option<Type> },
}

/// A constraint on the types in a group, and the op's effects on the memrefs among them.
#[derive(Clone, Copy)]
pub struct TypeRule {
    pub(crate) description: &'static str,
    pub(crate) accepts: fn(&Context, Type) -> bool,
    pub(crate) inference: TypeInference,
    pub(crate) effects: EffectKind,
}

impl TypeRule {
    /// Any type for which `accepts` returns true. `description` appears in error messages.
    pub const fn new(description: &'static str, accepts: fn(&Context, Type) -> bool) -> Self {
        TypeRule { description, accepts, inference: TypeInference::Free, effects: EffectKind::empty() }
    }

    /// Whether the rule accepts `ty`, ignoring constraints relative to other groups.
    #[inline]
    pub fn accepts(&self, ctx: &Context, ty: Type) -> bool {
        match self.inference {
            TypeInference::Fixed(fixed) => ty == fixed,
            TypeInference::Built(build) => ty == build(ctx),
            _ => (self.accepts)(ctx, ty),
        }
    }

    /// Adds effects on the group's memrefs.
    pub const fn with(mut self, effects: EffectKind) -> Self {
        self.effects = self.effects.union(effects);
        self
    }

    /// The op reads the group's memrefs.
    pub const fn read(self) -> Self {
        self.with(EffectKind::READ)
    }

    /// The op writes the group's memrefs.
    pub const fn written(self) -> Self {
        self.with(EffectKind::WRITE)
    }
}

/// Exactly `ty`. `description` appears in error messages.
pub const fn exactly(description: &'static str, ty: Type) -> TypeRule {
    TypeRule { description, inference: TypeInference::Fixed(ty), ..ANY }
}

/// Exactly the type that `build` returns, for a type that is not a constant, such as a dialect type.
pub const fn built(description: &'static str, build: fn(&Context) -> Type) -> TypeRule {
    TypeRule { description, inference: TypeInference::Built(build), ..ANY }
}

/// The type that `derive` makes of the type of the first member of another operand or result group.
pub const fn derived(group: &'static str, derive: fn(&Context, Type) -> Option<Type>) -> TypeRule {
    TypeRule { inference: TypeInference::Derived { group, derive }, ..ANY }
}

/// The type of another operand or result group.
pub const fn same_as(group: &'static str) -> TypeRule {
    derived(group, |_, ty| Some(ty))
}

/// The element type of another operand or result group.
pub const fn element_of(group: &'static str) -> TypeRule {
    derived(group, |ctx, ty| ty.element(ctx))
}

/// Any type.
pub const ANY: TypeRule = TypeRule::new("any type", |_, _| true);
/// `index`.
pub const INDEX: TypeRule = exactly("index", Type::INDEX);
/// `i1`.
pub const BOOL: TypeRule = exactly("i1", Type::I1);
/// A float.
pub const FLOAT: TypeRule = TypeRule::new("a float", |ctx, ty| ty.is_float(ctx));
/// A signless integer or `index`.
pub const INTEGER_OR_INDEX: TypeRule =
    TypeRule::new("a signless integer or index", |ctx, ty| ty == Type::INDEX || ty.is_signless_integer(ctx));
/// A tensor, ranked or not.
pub const TENSOR: TypeRule = TypeRule::new("a tensor", |ctx, ty| ty.is_tensor(ctx));
/// A ranked tensor.
pub const RANKED_TENSOR: TypeRule = TypeRule::new("a ranked tensor", |ctx, ty| ty.as_tensor(ctx).is_some());
/// A memref, ranked or not.
pub const MEMREF: TypeRule = TypeRule::new("a memref", |ctx, ty| ty.is_memref(ctx));
/// A ranked memref.
pub const RANKED_MEMREF: TypeRule = TypeRule::new("a ranked memref", |ctx, ty| ty.as_memref(ctx).is_some());
/// A vector.
pub const VECTOR: TypeRule = TypeRule::new("a vector", |ctx, ty| ty.is_vector(ctx));
/// A tensor, a memref or a vector.
pub const SHAPED: TypeRule = TypeRule::new("a tensor, memref or vector", |ctx, ty| {
    ty.is_tensor(ctx) || ty.is_memref(ctx) || matches!(ctx[ty], TypeKind::Vector(_))
});
