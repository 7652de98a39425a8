//! Comma-separated lists in MLIR syntax.

use std::fmt::{self, Display, Formatter};

use crate::ShapedValue;

/// Formats each of `items` with `format_item`, separated by commas.
pub fn join_with<I: IntoIterator + Clone>(
    items: I,
    format_item: impl Fn(I::Item, &mut Formatter) -> fmt::Result,
) -> impl Display {
    fmt::from_fn(move |f| {
        for (index, item) in items.clone().into_iter().enumerate() {
            if index > 0 {
                f.write_str(", ")?;
            }
            format_item(item, f)?;
        }
        Ok(())
    })
}

/// Formats `a, b`.
pub fn join(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    join_with(items, |item, f| item.fmt(f))
}

/// Formats `type, type`.
pub fn format_types(values: &[ShapedValue]) -> impl Display {
    join_with(values, |value, f| value.ty.fmt(f))
}

/// Formats `%a, %b : type, type`.
pub fn format_typed(values: &[ShapedValue]) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{} : {}", join(values), format_types(values)))
}

/// Formats `%a: type, %b: type`.
pub fn format_arguments(values: &[ShapedValue]) -> impl Display {
    join_with(values, |value, f| write!(f, "{value}: {}", value.ty))
}

/// Formats `%a = %x, %b = %y`.
pub fn format_assignments(arguments: &[ShapedValue], values: &[ShapedValue]) -> impl Display {
    join_with(arguments.iter().zip(values), |(argument, value), f| write!(f, "{argument} = {value}"))
}
