//! The dialect's attributes.

use tenure_ir::text::{Parser, Printer};
use tenure_ir::{Attr, Context, Result};

tenure_ir::enum_property! {
    /// How a float is rounded to fewer bits.
    pub enum RoundingMode in Integer(tenure_ir::Type::I32) {
        ToNearestEven = "to_nearest_even", Downward = "downward", Upward = "upward",
        TowardZero = "toward_zero", ToNearestAway = "to_nearest_away",
    }

    /// How an atomic update or a reduction combines two values.
    pub enum AtomicRmwKind in Integer(tenure_ir::Type::I64) {
        AddF = "addf", AddI = "addi", AndI = "andi", Assign = "assign", MaximumF = "maximumf",
        MaxNumF = "maxnumf", MaxS = "maxs", MaxU = "maxu", MinimumF = "minimumf", MinNumF = "minnumf",
        MinS = "mins", MinU = "minu", MulF = "mulf", MulI = "muli", OrI = "ori", XOrI = "xori",
    }
}

/// A bit-enum attribute: a list of keywords, each of which sets some bits.
struct FlagSet {
    /// The attribute's text before its `<`.
    name: &'static str,
    keywords: &'static [(&'static str, u8)],
}

const FAST_MATH: FlagSet = FlagSet {
    name: "arith.fastmath",
    keywords: &[
        ("none", 0),
        ("reassoc", 1),
        ("nnan", 2),
        ("ninf", 4),
        ("nsz", 8),
        ("arcp", 16),
        ("contract", 32),
        ("afn", 64),
        ("fast", 127),
    ],
};

const OVERFLOW: FlagSet =
    FlagSet { name: "arith.overflow", keywords: &[("none", 0), ("nsw", 1), ("nuw", 2)] };

impl FlagSet {
    /// The attribute's text from its `<` on.
    fn body<'c>(&self, ctx: &'c Context, attr: Attr) -> Option<&'c str> {
        attr.as_dialect(ctx)?.strip_prefix(self.name)
    }

    fn bits_of(&self, keyword: &str) -> Option<u8> {
        self.keywords.iter().find(|entry| entry.0 == keyword).map(|entry| entry.1)
    }

    fn bits(&self, ctx: &Context, attr: Attr) -> Option<u8> {
        let list = self.body(ctx, attr)?.strip_prefix('<')?.strip_suffix('>')?;
        list.split(',').try_fold(0, |bits, keyword| Some(bits | self.bits_of(keyword.trim())?))
    }

    fn parse(&self, parser: &mut Parser) -> Result<Attr> {
        let mut keywords = Vec::new();
        parser.parse_delimited("<", ">", |parser| {
            let keyword = parser.parse_identifier().filter(|keyword| self.bits_of(keyword).is_some());
            keywords
                .push(keyword.ok_or_else(|| parser.error(format!("expected a flag of '{}'", self.name)))?);
            Ok(())
        })?;
        Ok(parser.ctx().dialect_attr(&format!("{}<{}>", self.name, keywords.join(","))))
    }
}

macro_rules! flag_set_properties {
    ($($(#[$doc:meta])* $name:ident = $set:ident, $description:literal;)*) => {
        tenure_ir::properties! {$(
            $(#[$doc])*
            pub $name<'c>: u8 = $description, get |ctx, attr| $set.bits(ctx, attr), or 0, {
                fn parse(parser: &mut Parser) -> Result<Attr> {
                    $set.parse(parser)
                }

                fn print(printer: &mut Printer, attr: Attr) {
                    printer.print_str($set.body(printer.ctx(), attr).unwrap_or_default());
                }
            }
        )*}
    };
}

flag_set_properties! {
    /// Fast-math flags, such as `<nnan,ninf>`. The accessor returns their bits.
    FastMath = FAST_MATH, "fast-math flags";
    /// Integer overflow flags, such as `<nsw,nuw>`. The accessor returns their bits.
    Overflow = OVERFLOW, "overflow flags";
}
