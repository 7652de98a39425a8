//! The kinds of property (inherent attribute): how each is verified, parsed, printed and decoded.

use std::marker::PhantomData;

use crate::text::{MlirVersion, Parser, Printer};
use crate::{AffineMap, Attr, Context, Ident, Result, Type};

/// A kind of inherent attribute.
pub trait Property {
    /// What the op's accessor returns.
    type Value<'c>;
    /// The description for error messages, such as "an i64".
    const DESCRIPTION: &'static str;
    /// Whether every op has it.
    const REQUIRED: bool = true;
    /// The FIRST set of its custom form, if it may start an optional group of a format.
    const FIRST: &'static [u8] = &[];
    /// Whether MLIR 22 does not have the property. See [`Since24`].
    const IS_SINCE_24: bool = false;

    /// Whether the attribute is of this kind.
    fn accepts(ctx: &Context, attr: Attr) -> bool;

    /// Decodes the accessor's value. The result is unspecified for an attribute that the verifier rejects.
    fn decode(ctx: &Context, attr: Option<Attr>) -> Self::Value<'_>;

    /// Reads the custom form.
    fn parse(parser: &mut Parser) -> Result<Attr> {
        parser.parse_attribute()
    }

    /// Writes the custom form.
    fn print(printer: &mut Printer, attr: Attr) {
        printer.print_attribute(attr);
    }

    /// Whether `attr` is the default that MLIR assumes when the custom form omits the property.
    fn is_default(_ctx: &Context, _attr: Attr) -> bool {
        false
    }

    /// The attribute that represents the same value in the generic form of `version`.
    fn convert(_ctx: &Context, attr: Attr, _version: MlirVersion) -> Attr {
        attr
    }
}

/// A [`Property`] of one op, with its name.
#[derive(Clone, Copy)]
pub struct PropertyDef {
    /// Its name in the generic form, of its accessor, and in formats.
    pub name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) required: bool,
    pub(crate) first: &'static [u8],
    pub(crate) accepts: fn(&Context, Attr) -> bool,
    pub(crate) parse: fn(&mut Parser) -> Result<Attr>,
    pub(crate) print: fn(&mut Printer, Attr),
    pub(crate) is_default: fn(&Context, Attr) -> bool,
    pub(crate) is_since_24: bool,
    pub(crate) convert: fn(&Context, Attr, MlirVersion) -> Attr,
}

impl PropertyDef {
    /// A property of kind `P`.
    pub const fn of<P: Property>(name: &'static str) -> Self {
        PropertyDef {
            name,
            description: P::DESCRIPTION,
            required: P::REQUIRED,
            first: P::FIRST,
            accepts: P::accepts,
            parse: P::parse,
            print: P::print,
            is_default: P::is_default,
            is_since_24: P::IS_SINCE_24,
            convert: P::convert,
        }
    }
}

/// Implements every item of an optional [`Property`] except `Value` and `decode` by delegating to `$inner`.
macro_rules! delegate_as_optional {
    ($inner:ident) => {
        const DESCRIPTION: &'static str = $inner::DESCRIPTION;
        const REQUIRED: bool = false;
        const FIRST: &'static [u8] = $inner::FIRST;

        fn accepts(ctx: &Context, attr: Attr) -> bool {
            $inner::accepts(ctx, attr)
        }

        fn parse(parser: &mut Parser) -> Result<Attr> {
            $inner::parse(parser)
        }

        fn print(printer: &mut Printer, attr: Attr) {
            $inner::print(printer, attr);
        }
    };
}

impl<P: Property> Property for Option<P> {
    type Value<'c> = Option<P::Value<'c>>;
    delegate_as_optional!(P);

    fn decode(ctx: &Context, attr: Option<Attr>) -> Self::Value<'_> {
        attr.map(|attr| P::decode(ctx, Some(attr)))
    }
}

/// A `P` with a default, which is the value that `P` decodes from `None`: zero, false, empty, or the first case of
/// an enum.
pub struct Defaulted<P>(PhantomData<P>);

impl<P: Property> Property for Defaulted<P>
where
    for<'c> P::Value<'c>: PartialEq,
{
    type Value<'c> = P::Value<'c>;
    delegate_as_optional!(P);

    fn decode(ctx: &Context, attr: Option<Attr>) -> Self::Value<'_> {
        P::decode(ctx, attr)
    }

    fn is_default(ctx: &Context, attr: Attr) -> bool {
        P::decode(ctx, Some(attr)) == P::decode(ctx, None)
    }
}

/// An optional `P` that was added after MLIR 22. The generic form lists it among the discardable attributes, where
/// MLIR 22 preserves it and MLIR 24 recognizes it.
pub struct Since24<P>(PhantomData<P>);

impl<P: Property> Property for Since24<P> {
    type Value<'c> = P::Value<'c>;
    const IS_SINCE_24: bool = true;
    delegate_as_optional!(P);

    fn decode(ctx: &Context, attr: Option<Attr>) -> Self::Value<'_> {
        P::decode(ctx, attr)
    }

    fn is_default(ctx: &Context, attr: Attr) -> bool {
        P::is_default(ctx, attr)
    }
}

/// An array whose elements are all of kind `P`.
pub struct ArrayOf<P>(PhantomData<P>);

impl<P: Property> Property for ArrayOf<P> {
    type Value<'c> = smallvec::SmallVec<P::Value<'c>, 4>;
    const DESCRIPTION: &'static str = "an array with elements of the declared kind";
    const FIRST: &'static [u8] = b"[";

    fn accepts(ctx: &Context, attr: Attr) -> bool {
        attr.as_array(ctx).is_some_and(|elements| elements.iter().all(|&element| P::accepts(ctx, element)))
    }

    fn decode(ctx: &Context, attr: Option<Attr>) -> Self::Value<'_> {
        Array::decode(ctx, attr).iter().map(|&element| P::decode(ctx, Some(element))).collect()
    }
}

/// A `P` that a custom form writes in angle brackets, or as a whole attribute.
pub struct Angled<P>(PhantomData<P>);

impl<P: Property> Property for Angled<P> {
    type Value<'c> = P::Value<'c>;
    const DESCRIPTION: &'static str = P::DESCRIPTION;
    const FIRST: &'static [u8] = b"<#";

    fn accepts(ctx: &Context, attr: Attr) -> bool {
        P::accepts(ctx, attr)
    }

    fn decode(ctx: &Context, attr: Option<Attr>) -> Self::Value<'_> {
        P::decode(ctx, attr)
    }

    fn parse(parser: &mut Parser) -> Result<Attr> {
        if !parser.eat("<") {
            return parser.parse_attribute();
        }
        let attr = P::parse(parser)?;
        parser.expect(">")?;
        Ok(attr)
    }

    fn print(printer: &mut Printer, attr: Attr) {
        printer.print_str("<");
        P::print(printer, attr);
        printer.print_str(">");
    }
}

/// Declares kinds of property. `get` decodes the attribute or rejects it with `None`, `or` is the value for a
/// missing attribute, and the braces contain any further items of [`Property`].
#[macro_export]
macro_rules! properties {
    ($($(#[$doc:meta])* $vis:vis $name:ident<$c:lifetime>: $value:ty = $description:literal,
       get |$ctx:pat_param, $attr:ident| $get:expr, or $fallback:expr, { $($items:tt)* })*) => {$(
        $(#[$doc])*
        $vis struct $name;

        impl $name {
            #[inline]
            #[allow(clippy::needless_lifetimes)]
            fn get<$c>($ctx: &$c $crate::Context, $attr: $crate::Attr) -> Option<$value> {
                $get
            }
        }

        impl $crate::def::Property for $name {
            type Value<$c> = $value;
            const DESCRIPTION: &'static str = $description;

            fn accepts(ctx: &$crate::Context, attr: $crate::Attr) -> bool {
                Self::get(ctx, attr).is_some()
            }

            #[inline]
            fn decode(ctx: &$crate::Context, attr: Option<$crate::Attr>) -> Self::Value<'_> {
                attr.and_then(|attr| Self::get(ctx, attr)).unwrap_or($fallback)
            }

            $($items)*
        }
    )*};
}

macro_rules! integer_syntax {
    ($ty:expr) => {
        const FIRST: &'static [u8] = b"-0123456789";

        fn parse(parser: &mut Parser) -> Result<Attr> {
            parser.parse_attribute_of_type($ty)
        }

        fn print(printer: &mut Printer, attr: Attr) {
            printer.print_attribute_without_type(attr);
        }
    };
}

fn get_typed_integer(ctx: &Context, attr: Attr, ty: Type) -> Option<i64> {
    if attr.value_type(ctx) == Some(ty) { attr.as_int(ctx) } else { None }
}

properties! {
    /// Any attribute.
    pub AnyAttr<'c>: Attr = "an attribute", get |_, attr| Some(attr), or Attr::UNIT, {}
    /// An optional unit attribute. In a format it prints nothing, and is set when its optional group is present.
    pub Flag<'c>: bool = "a unit attribute", get |_, attr| (attr == Attr::UNIT).then_some(true), or false, {
        const REQUIRED: bool = false;

        fn parse(_: &mut Parser) -> Result<Attr> {
            Ok(Attr::UNIT)
        }

        fn print(_: &mut Printer, _: Attr) {}
    }
    /// `true` or `false`.
    pub Bool<'c>: bool = "a boolean", get |ctx, attr| attr.as_bool(ctx), or false, {}
    /// An `i32`, written without its type.
    pub I32<'c>: i64 = "an i32", get |ctx, attr| get_typed_integer(ctx, attr, Type::I32), or 0, {
        integer_syntax!(Type::I32);
    }
    /// An `i64`, written without its type.
    pub I64<'c>: i64 = "an i64", get |ctx, attr| get_typed_integer(ctx, attr, Type::I64), or 0, {
        integer_syntax!(Type::I64);
    }
    /// An `index`, written without its type.
    pub Index<'c>: i64 = "an index", get |ctx, attr| get_typed_integer(ctx, attr, Type::INDEX), or 0, {
        integer_syntax!(Type::INDEX);
    }
    /// A string of any bytes; the accessor gives an empty one unless they are UTF-8.
    pub Str<'c>: &'c str = "a string", get |ctx, attr| attr.as_bytes(ctx).map(|_| attr.as_str(ctx).unwrap_or("")), or "", {
        const FIRST: &'static [u8] = b"\"";

        fn parse(parser: &mut Parser) -> Result<Attr> {
            let bytes = parser.parse_string()?;
            Ok(parser.ctx().bytes_attr(&bytes))
        }
    }
    /// The string that names a symbol, written `@name`.
    pub SymbolName<'c>: &'c str = "a string", get |ctx, attr| attr.as_str(ctx), or "", {
        const FIRST: &'static [u8] = b"@";

        fn parse(parser: &mut Parser) -> Result<Attr> {
            let name = parser.parse_symbol_name()?;
            let ctx = parser.ctx();
            Ok(ctx.string_attr(&ctx[name]))
        }

        fn print(printer: &mut Printer, attr: Attr) {
            printer.print_symbol_name(Self::decode(printer.ctx(), Some(attr)));
        }
    }
    /// A reference to a symbol of the nearest table.
    pub SymbolRef<'c>: &'c str = "a flat symbol reference",
        get |ctx, attr| attr.as_symbol(ctx).map(|name| &ctx[name]), or "", {}
    /// A type.
    pub TypeAttr<'c>: Type = "a type", get |ctx, attr| attr.as_type(ctx), or Type::NONE, {
        fn parse(parser: &mut Parser) -> Result<Attr> {
            Ok(parser.ctx().type_attr(parser.parse_type()?))
        }
    }
    /// An array of any attributes.
    pub Array<'c>: &'c [Attr] = "an array", get |ctx, attr| attr.as_array(ctx), or &[], {
        const FIRST: &'static [u8] = b"[";
    }
    /// A dictionary.
    pub Dictionary<'c>: &'c [(Ident, Attr)] = "a dictionary", get |ctx, attr| attr.as_dictionary(ctx), or &[], {}
    /// An `array<i32>`.
    pub I32Array<'c>: &'c [i32] = "an array<i32>", get |ctx, attr| attr.as_i32_array(ctx), or &[], {}
    /// An `array<i64>`, written `[1, 2]`.
    pub I64Array<'c>: &'c [i64] = "an array<i64>", get |ctx, attr| attr.as_i64_array(ctx), or &[], {
        const FIRST: &'static [u8] = b"[";

        fn parse(parser: &mut Parser) -> Result<Attr> {
            let mut entries = crate::Shape::new();
            parser.parse_delimited("[", "]", |parser| parser.parse_integer().map(|entry| entries.push(entry)))?;
            Ok(parser.ctx().i64_array(&entries))
        }

        fn print(printer: &mut Printer, attr: Attr) {
            let entries = Self::decode(printer.ctx(), Some(attr));
            printer.print_delimited("[", "]", entries, |printer, &entry| printer.print_int(entry));
        }
    }
    /// An affine map; the accessor gives `None` only on an op that does not verify.
    pub Map<'c>: Option<&'c AffineMap> = "an affine map", get |ctx, attr| attr.as_affine_map(ctx).map(Some), or None, {}
}

/// How the cases of an [`enum_property!`](crate::enum_property) are stored.
#[derive(Clone, Copy)]
pub enum Storage {
    /// As the case's position, in an integer of this type.
    Integer(Type),
    /// As a dialect attribute: this text, the keyword and a `>`.
    Dialect(&'static str),
    /// As [`Self::Dialect`], with one text for MLIR 22 and another for MLIR 24.
    RenamedDialect([&'static str; 2]),
}

impl Storage {
    /// The index in `keywords` of the case that `attr` represents.
    pub fn case(self, ctx: &Context, attr: Attr, keywords: &[&str]) -> Option<usize> {
        match self {
            Storage::Integer(ty) => {
                usize::try_from(get_typed_integer(ctx, attr, ty)?).ok().filter(|&case| case < keywords.len())
            }
            Storage::Dialect(prefix) => {
                let name = attr.as_dialect(ctx)?.strip_prefix(prefix)?.strip_suffix('>')?.trim_ascii();
                keywords.iter().position(|&keyword| keyword == name)
            }
            Storage::RenamedDialect(prefixes) => {
                prefixes.into_iter().find_map(|prefix| Storage::Dialect(prefix).case(ctx, attr, keywords))
            }
        }
    }

    /// The attribute for a case.
    pub fn attr(self, ctx: &Context, case: usize, keywords: &[&str]) -> Attr {
        match self {
            Storage::Integer(ty) => ctx.int_attr(ty, case as i64),
            Storage::Dialect(prefix) | Storage::RenamedDialect([prefix, _]) => {
                ctx.dialect_attr(&[prefix, keywords[case], ">"].concat())
            }
        }
    }

    /// Implements [`Property::convert`].
    pub fn convert(self, ctx: &Context, attr: Attr, version: MlirVersion, keywords: &[&str]) -> Attr {
        if let Storage::RenamedDialect(prefixes) = self
            && let Some(case) = self.case(ctx, attr, keywords)
        {
            return Storage::Dialect(prefixes[version as usize]).attr(ctx, case, keywords);
        }
        attr
    }

    /// Reads one of `keywords`, bare or quoted.
    pub fn parse(self, parser: &mut Parser, keywords: &[&str]) -> Result<Attr> {
        let start = parser.position();
        let name = match parser.peek() {
            b'"' => parser.parse_string()?,
            _ => parser.parse_identifier().unwrap_or_default().as_bytes().into(),
        };
        match keywords.iter().position(|keyword| keyword.as_bytes() == &*name) {
            Some(case) => Ok(self.attr(parser.ctx(), case, keywords)),
            None => {
                parser.rewind(start);
                Err(parser.error(format!("expected one of: {}", keywords.join(", "))))
            }
        }
    }
}

/// Declares an enum that is a [`Property`], written as a bare keyword in custom forms.
///
/// ```
/// tenure_ir::enum_property! {
///     /// Which way to round.
///     pub enum Rounding in Dialect("toy.rounding<") { Up = "up", Down = "down" }
/// }
/// let ctx = tenure_ir::Context::new();
/// assert_eq!(Rounding::Down.attr(&ctx).as_dialect(&ctx), Some("toy.rounding<down>"));
/// ```
#[macro_export]
macro_rules! enum_property {
    ($($(#[$doc:meta])* $vis:vis enum $name:ident in $storage:ident($storage_argument:expr) {
        $($case:ident = $keyword:literal),+ $(,)?
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        $vis enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $case),+
        }

        impl $name {
            const STORAGE: $crate::def::property::Storage = $crate::def::property::Storage::$storage($storage_argument);
            const KEYWORDS: &[&str] = &[$($keyword),+];

            /// The attribute that represents this case.
            $vis fn attr(self, ctx: &$crate::Context) -> $crate::Attr {
                Self::STORAGE.attr(ctx, self as usize, Self::KEYWORDS)
            }

            /// The keyword of this case.
            $vis fn keyword(self) -> &'static str {
                Self::KEYWORDS[self as usize]
            }
        }

        impl $crate::def::Property for $name {
            type Value<'c> = Self;
            const DESCRIPTION: &'static str = concat!("one of:" $(, " ", $keyword)+);
            const FIRST: &'static [u8] = &[$($keyword.as_bytes()[0]),+];

            fn accepts(ctx: &$crate::Context, attr: $crate::Attr) -> bool {
                Self::STORAGE.case(ctx, attr, Self::KEYWORDS).is_some()
            }

            fn decode(ctx: &$crate::Context, attr: Option<$crate::Attr>) -> Self {
                let case = attr.and_then(|attr| Self::STORAGE.case(ctx, attr, Self::KEYWORDS));
                [$(Self::$case),+][case.unwrap_or(0)]
            }

            fn convert(ctx: &$crate::Context, attr: $crate::Attr, version: $crate::text::MlirVersion) -> $crate::Attr {
                Self::STORAGE.convert(ctx, attr, version, Self::KEYWORDS)
            }

            fn parse(parser: &mut $crate::text::Parser) -> $crate::Result<$crate::Attr> {
                Self::STORAGE.parse(parser, Self::KEYWORDS)
            }

            fn print(printer: &mut $crate::text::Printer, attr: $crate::Attr) {
                printer.print_str(Self::decode(printer.ctx(), Some(attr)).keyword());
            }
        }
    )*};
}
