//! `loc(...)`.

use super::{AliasKind, Printer};
use crate::{Attr, Location, LocationKind, Source, with_stack};

impl Printer<'_> {
    /// Prints the `loc(...)` of an op: its explicit location, or else its position in `source`.
    pub fn print_location(&mut self, location: Location, source: Option<&Source>) {
        self.print_str("loc(");
        if let Some(attr) = location.attr() {
            self.print_inner_location(attr);
        } else if let Some((source, offset)) = source.zip(location.offset()) {
            let (line, column) = source.line_column(offset);
            self.print_string(source.name().as_bytes());
            self.print_line_and_column(line as i64, column as i64);
        } else {
            self.print_str("unknown");
        }
        self.print_str(")");
    }

    fn print_line_and_column(&mut self, line: i64, column: i64) {
        for number in [line, column] {
            self.print_str(":");
            self.print_int(number);
        }
    }

    pub(super) fn format_location(&mut self, kind: &LocationKind) {
        self.print_str("loc(");
        self.print_location_body(kind);
        self.print_str(")");
    }

    fn print_inner_location(&mut self, attr: Attr) {
        let kind = attr.as_location(self.ctx).unwrap_or(&LocationKind::Unknown);
        with_stack(|| match self.aliases {
            Some(_) => self.print_aliased(attr, AliasKind::Location, |printer| printer.format_location(kind)),
            None => self.print_location_body(kind),
        });
    }

    fn print_location_body(&mut self, kind: &LocationKind) {
        match *kind {
            LocationKind::Unknown | LocationKind::Deferred(_) => self.print_str("unknown"),
            LocationKind::File { name, start, end } => {
                self.print_attribute(name);
                self.print_line_and_column(start.0.into(), start.1.into());
                if end.0 != start.0 {
                    self.print_display(format_args!(" to {}:{}", end.0, end.1));
                } else if end != start {
                    self.print_display(format_args!(" to :{}", end.1));
                }
            }
            LocationKind::Name { name, child } => {
                self.print_attribute(name);
                if let Some(child) = child {
                    self.print_str("(");
                    self.print_inner_location(child);
                    self.print_str(")");
                }
            }
            LocationKind::CallSite { callee, caller } => {
                self.print_str("callsite(");
                self.print_inner_location(callee);
                self.print_str(" at ");
                self.print_inner_location(caller);
                self.print_str(")");
            }
            LocationKind::Fused { metadata, ref parts } => {
                self.print_str("fused");
                if let Some(metadata) = metadata {
                    self.print_str("<");
                    self.print_attribute(metadata);
                    self.print_str(">");
                }
                self.print_str("[");
                self.print_list(parts.iter().copied(), Self::print_inner_location);
                self.print_str("]");
            }
        }
    }
}
