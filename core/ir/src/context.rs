//! The owner of all types, attributes and identifiers.

use std::borrow::Borrow;
use std::ops::Index;

use crate::def::{OpDef, OpKind};
use crate::interner::{Interner, TAG_SHIFT, handle};
use crate::{Attr, AttrKind, Type, TypeKind};

handle! {
    /// An interned name. `ctx[ident]` is its text.
    Ident
}

/// Interns types, attributes and identifiers, so that equal ones have equal handles. Threads share it.
pub struct Context {
    types: Interner<TypeKind>,
    attrs: Interner<AttrKind>,
    idents: Interner<Box<str>>,
    derived: Interner<DerivedAttr>,
}

type DerivedKey = (OpKind, [usize; 2]);

/// A cached derived attribute with its key.
struct DerivedAttr(DerivedKey, Attr);

impl Borrow<DerivedKey> for DerivedAttr {
    fn borrow(&self) -> &DerivedKey {
        &self.0
    }
}

impl Context {
    /// A context that holds only the constants of [`Type`] and [`Attr`].
    pub fn new() -> Self {
        let ctx = Self {
            types: Interner::new(),
            attrs: Interner::new(),
            idents: Interner::new(),
            derived: Interner::new(),
        };
        for (ty, kind) in Type::PREDEFINED {
            assert_eq!(ctx.intern_type(kind), ty);
        }
        for (attr, kind) in Attr::PREDEFINED {
            assert_eq!(ctx.intern_attr(kind), attr);
        }
        ctx
    }

    /// The handle of a type. The named constructors, such as [`Self::memref_type`], also normalize.
    pub fn intern_type(&self, kind: TypeKind) -> Type {
        let tag = kind.family() as u32;
        Type(self.types.intern::<TypeKind, _>(kind, |kind| kind) | (tag << TAG_SHIFT))
    }

    /// The handle of an attribute. The named constructors, such as [`Self::int_attr`], also normalize.
    pub fn intern_attr(&self, kind: AttrKind) -> Attr {
        let tag = u32::from(matches!(kind, AttrKind::SymbolRef { .. }));
        Attr(self.attrs.intern::<AttrKind, _>(kind, |kind| kind) | (tag << TAG_SHIFT))
    }

    /// Caches the attribute that `create` computes from a kind of op and a dialect-defined `key`.
    #[inline]
    pub fn derived_attr(&self, def: &OpDef, key: [usize; 2], create: impl FnOnce() -> Attr) -> Attr {
        let key = (def.kind(), key);
        // `create` may derive others, so it must not run under the interner's lock.
        let id = self.derived.find(&key).unwrap_or_else(|| {
            let attr = create();
            self.derived.intern::<DerivedKey, _>(key, |key| DerivedAttr(key, attr))
        });
        self.derived.get(id).1
    }

    /// The handle of a name.
    pub fn ident(&self, name: &str) -> Ident {
        Ident(self.idents.intern::<str, _>(name, Box::from))
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Index<Type> for Context {
    type Output = TypeKind;

    #[inline]
    fn index(&self, ty: Type) -> &TypeKind {
        self.types.get(ty.0)
    }
}

impl Index<Attr> for Context {
    type Output = AttrKind;

    #[inline]
    fn index(&self, attr: Attr) -> &AttrKind {
        self.attrs.get(attr.0)
    }
}

impl Index<Ident> for Context {
    type Output = str;

    #[inline]
    fn index(&self, ident: Ident) -> &str {
        self.idents.get(ident.0)
    }
}
