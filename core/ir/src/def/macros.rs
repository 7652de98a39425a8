//! The macros that declare ops and dialects.

/// Declares ops: for each a typed view with an accessor per part, and its [`OpDef`](crate::def::OpDef).
/// It also defines `OPS`, their list, for [`dialect!`](crate::dialect).
///
/// Sizes come from [`shapes`](crate::def::shapes), type rules from [`rules`](crate::def::rules) and kinds of
/// property from [`property`](crate::def::property); all three are in scope. Each `key: value` after the
/// [format](crate::text::Format) calls the `OpDef` method of that name.
///
/// ```
/// tenure_ir::ops! {
///     /// Scales a tensor.
///     ScaleOp = "toy.scale" {
///         operands { input: One = RANKED_TENSOR, factor: One = element_of("input") }
///         results { result: One = same_as("input") }
///         properties { exact: Flag }
///         traits: PURE,
///         format: "$input by $factor {exact$exact} @attrs : #input",
///     }
/// }
/// assert_eq!(OPS[0].name, "toy.scale");
/// ```
#[macro_export]
macro_rules! ops {
    ($($(#[$doc:meta])* $type:ident = $name:literal { $($body:tt)* })*) => {
        $($crate::op! { $(#[$doc])* $type = $name { $($body)* } })*

        /// The ops of this module.
        #[allow(unreachable_pub)]
        pub const OPS: &[&$crate::def::OpDef] = &[$(<$type as $crate::def::OpType>::DEF),*];
    };
}

/// Declares ops that differ only in name: a constant that lists them, the body that [`ops!`](crate::ops)
/// would take for each, the items that each gets, and their names.
#[macro_export]
macro_rules! op_family {
    ($vis:vis const $list:ident = $body:tt impl $items:tt $($(#[$doc:meta])* $type:ident = $name:literal;)*) => {
        $($crate::op! { $(#[$doc])* $type = $name $body } impl $type $items)*

        $vis const $list: &[&$crate::def::OpDef] = &[$(<$type as $crate::def::OpType>::DEF),*];
    };
}

/// Declares one op as [`ops!`](crate::ops) does, without listing it.
#[macro_export]
macro_rules! op {
    ($(#[$doc:meta])* $type:ident = $name:literal {
        $(operands { $($operand:ident: $operand_size:ident = $operand_rule:expr),* $(,)? })?
        $(results { $($result:ident: $result_size:ident = $result_rule:expr),* $(,)? })?
        $(properties { $($property:ident $(as $property_name:literal)?: $kind:ty),* $(,)? })?
        $(regions { $($region:ident: $region_shape:ident),* $(,)? })?
        $(successors { $($successor:ident: $successor_size:ident),* $(,)? })?
        $(traits: $($trait:ident)|+,)?
        format: $format:expr
        $(, $key:ident: $value:expr)* $(,)?
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub struct $type(pub $crate::Op);

        #[allow(unused_imports, dead_code, non_camel_case_types, clippy::wrong_self_convention)]
        const _: () = {
            use $crate::def::property::*;
            use $crate::def::rules::*;
            use $crate::def::{Arity, Group, OpDef, PropertyDef, RegionRule, RegionShape, Traits, shapes};

            enum Operand { $($($operand),*)? }
            enum ResultGroup { $($($result),*)? }
            enum PropertyIndex { $($($property),*)? }
            enum RegionIndex { $($($region),*)? }
            enum Successor { $($($successor),*)? }

            static DEF: OpDef = OpDef::new($name)
                $(.operands(&[$(Group {
                    name: stringify!($operand), count: shapes::$operand_size::COUNT, rule: $operand_rule
                }),*]))?
                $(.results(&[$(Group {
                    name: stringify!($result), count: shapes::$result_size::COUNT, rule: $result_rule
                }),*]))?
                $(.properties(&[$(PropertyDef::of::<$kind>([$($property_name,)? stringify!($property)][0])),*]))?
                $(.regions(&[$(RegionRule {
                    name: stringify!($region),
                    blocks: shapes::$region_shape::BLOCKS,
                    repeats: shapes::$region_shape::REPEATS,
                }),*]))?
                $(.successors(&[$(Group {
                    name: stringify!($successor), count: shapes::$successor_size::COUNT, rule: ANY
                }),*]))?
                $(.traits(Traits::empty()$(.union(Traits::$trait))+))?
                .format($format)
                $(.$key($value))*;

            impl $crate::def::OpType for $type {
                const DEF: &'static OpDef = &DEF;

                #[inline]
                fn wrap(op: $crate::Op) -> Self {
                    Self(op)
                }
            }

            impl From<$type> for $crate::Op {
                fn from(op: $type) -> Self {
                    op.0
                }
            }

            impl $type {
                $($(
                    #[doc = concat!("The `", stringify!($operand), "` operand group.")]
                    #[inline]
                    pub fn $operand<'a>(self, ir: &'a $crate::Module) -> <shapes::$operand_size as Arity>::Of<'a, $crate::Value> {
                        shapes::$operand_size::pick(ir.operand_group(self.0, Operand::$operand as usize))
                    }
                )*)?
                $($(
                    #[doc = concat!("The `", stringify!($result), "` result group.")]
                    #[inline]
                    pub fn $result<'a>(self, ir: &'a $crate::Module) -> <shapes::$result_size as Arity>::Of<'a, $crate::Value> {
                        shapes::$result_size::pick(ir.result_group(self.0, ResultGroup::$result as usize))
                    }
                )*)?
                $($(
                    #[doc = concat!("The `", stringify!($property), "` property.")]
                    #[inline]
                    pub fn $property<'c>(self, ir: &$crate::Module<'c>) -> <$kind as Property>::Value<'c> {
                        <$kind as Property>::decode(ir.ctx(), ir.property(self.0, PropertyIndex::$property as usize))
                    }
                )*)?
                $($(
                    #[doc = concat!("The `", stringify!($region), "` region.")]
                    #[inline]
                    pub fn $region<'a>(self, ir: &'a $crate::Module) -> <shapes::$region_shape as RegionShape>::Of<'a> {
                        shapes::$region_shape::pick(ir, &ir.bodies(self.0)[RegionIndex::$region as usize..])
                    }
                )*)?
                $($(
                    #[doc = concat!("The `", stringify!($successor), "` successor group.")]
                    pub fn $successor<'a>(self, ir: &'a $crate::Module) -> <shapes::$successor_size as Arity>::Of<'a, $crate::Block> {
                        shapes::$successor_size::pick(ir.successor_group(self.0, Successor::$successor as usize))
                    }
                )*)?
            }
        };
    };
}

/// Defines `DIALECT` from lists of ops, and registers it at link time. Each further `key: value` sets the
/// [`Dialect`](crate::def::Dialect) field of that name.
#[macro_export]
macro_rules! dialect {
    ($name:literal, ops: [$($ops:expr),* $(,)?] $(, $key:ident: $value:expr)* $(,)?) => {
        #[doc = concat!("The `", $name, "` dialect.")]
        pub static DIALECT: $crate::def::Dialect =
            $crate::def::Dialect { $($key: $value,)* ..$crate::def::Dialect::new($name, &[$($ops),*]) };

        #[allow(unsafe_code)] // The lint covers `link_section`, which is how linkme collects entries.
        const _: () = {
            #[$crate::linkme::distributed_slice($crate::def::DIALECTS)]
            #[linkme(crate = $crate::linkme)]
            static ENTRY: &$crate::def::Dialect = &DIALECT;
        };
    };
}

/// Returns an error at the op, formatted by [`Module::error`](crate::Module::error), unless the condition is true.
#[macro_export]
macro_rules! ensure {
    ($ir:expr, $op:expr, $condition:expr, $($message:tt)+) => {
        let is_valid: bool = $condition;
        if !is_valid {
            return Err($ir.error($op, format_args!($($message)+)));
        }
    };
}
