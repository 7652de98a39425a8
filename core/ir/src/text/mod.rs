//! MLIR's textual form, in and out.

mod format;
mod format_parse;
mod format_print;
mod lexical;
mod lists;
mod names;
mod op_generic;
mod op_parser;
mod op_parts;
mod op_printer;
mod parse;
mod parsed_op;
mod print;
mod resources;
mod scopes;
mod version;

pub use lexical::is_bare_identifier;
pub use parse::Parser;
pub use print::{Printer, Text};
pub use resources::Resources;
pub use version::MlirVersion;

pub use format::{Directive, Format};
pub use op_parser::{OpParser, ParseOptions};
pub use op_printer::{OpPrinter, PrintOptions};
pub use parsed_op::{Argument, ParsedOp, ValueRef};
