//! Comma-separated lists. Each parser and printer has its own copy of these methods, so that the closure for an
//! item receives that same parser or printer and not the one that it dereferences to.

use super::{OpParser, OpPrinter, Parser, Printer};
use crate::Result;

macro_rules! list_parsing {
    ($($parser:ident),*) => {$(
        impl $parser<'_, '_> {
            /// Parses any number of items with commas between them, and `close`.
            #[inline]
            pub fn parse_list_until(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result) -> Result {
                let mut more = !self.eat(close);
                while more {
                    item(self)?;
                    more = self.eat(",");
                    if !more && !self.eat(close) {
                        return Err(self.expected_error(&format!("',' or '{close}'")));
                    }
                }
                Ok(())
            }

            /// Parses `open`, any number of items with commas between them, and `close`.
            #[inline]
            pub fn parse_delimited(
                &mut self,
                open: &str,
                close: &str,
                item: impl FnMut(&mut Self) -> Result,
            ) -> Result {
                self.expect(open)?;
                self.parse_list_until(close, item)
            }
        }
    )*};
}

macro_rules! list_printing {
    ($($printer:ty),*) => {$(
        impl $printer {
            /// Prints the items with commas between them.
            #[inline]
            pub fn print_list<T>(
                &mut self,
                items: impl IntoIterator<Item = T>,
                mut write: impl FnMut(&mut Self, T),
            ) {
                for (index, item) in items.into_iter().enumerate() {
                    if index > 0 {
                        self.print_str(", ");
                    }
                    write(self, item);
                }
            }

            /// Prints `open`, the items with commas between them, and `close`.
            #[inline]
            pub fn print_delimited<T>(
                &mut self,
                open: &str,
                close: &str,
                items: impl IntoIterator<Item = T>,
                write: impl FnMut(&mut Self, T),
            ) {
                self.print_str(open);
                self.print_list(items, write);
                self.print_str(close);
            }
        }
    )*};
}

list_parsing!(Parser, OpParser);
list_printing!(Printer<'_>, OpPrinter<'_, '_>);
