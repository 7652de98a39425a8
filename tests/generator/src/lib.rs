//! Generates random MLIR programs that exercise bufferization.
//!
//! Every program is valid, terminates, stays in bounds and reads no uninitialized element. To include an op of
//! your own, add a [`Production`]:
//!
//! ```
//! use tenure_generator::{Generator, Production, Writer, define};
//!
//! fn negate(w: &mut Writer) -> Option<()> {
//!     let input = w.tensor();
//!     let result = define!(w, "toy.negate {input} : {}", input.ty);
//!     w.offer_result(result, input.ty);
//!     Some(())
//! }
//!
//! let mut generator = Generator::default();
//! generator.productions.push(Production { name: "toy.negate", weight: 20, write: negate });
//! assert!((0..20).any(|seed| generator.program(seed).text.contains("toy.negate")));
//! ```

mod choices;
mod format;
mod operands;
mod productions;
mod scalars;
mod shrink;
#[cfg(test)]
mod tests;
mod values;
mod writer;

use std::ops::Range;

pub use choices::Choices;
pub use format::{format_arguments, format_assignments, format_typed, format_types, join, join_with};
pub use values::{Container, Dim, Element, Name, ShapedType, ShapedValue};
pub use writer::Writer;

/// A grammar rule: one kind of statement.
#[derive(Clone, Copy)]
pub struct Production {
    /// The name in statistics and on the command line.
    pub name: &'static str,
    /// The relative frequency. The built-in weights sum to about 250. With 0, only [`Generator::focus`] enables it.
    pub weight: u32,
    /// Writes the statement. If it does not apply, it returns `None`, but never in the middle of an op.
    pub write: fn(&mut Writer) -> Option<()>,
}

/// Generates programs from seeds.
#[derive(Clone)]
pub struct Generator {
    /// The kinds of statement.
    pub productions: Vec<Production>,
    /// The names of the productions that every program uses with a high weight.
    pub focus: Vec<&'static str>,
    /// Whether sizes and the trip counts of parallel loops may be dynamic.
    pub dynamic_shapes: bool,
    /// If false, control flow and calls pass only buffers.
    pub uses_tensors: bool,
}

/// A module with a public function `@main`.
#[derive(Clone, Debug)]
pub struct Program {
    /// The module. Each comment `// run: SIZE INTEGER...` describes a call of `@main`: the size of the arguments'
    /// dynamic dimensions, and the integer arguments. The elements of shaped arguments may be any small numbers.
    pub text: String,
    /// The name of each construct in the program, once for each occurrence.
    pub constructs: Vec<&'static str>,
    choices: Vec<u32>,
    /// For each statement, its range in `choices`.
    statements: Vec<Range<usize>>,
}

impl Default for Generator {
    fn default() -> Self {
        let productions =
            [productions::TENSORS, productions::CONTROL_FLOW, productions::BUFFERS, productions::MIXED];
        Self {
            productions: productions.concat(),
            focus: Vec::new(),
            dynamic_shapes: true,
            uses_tensors: true,
        }
    }
}

impl Generator {
    /// A generator of programs without tensors, for passes that run after bufferization.
    pub fn for_buffers() -> Self {
        let productions = [productions::CONTROL_FLOW, productions::BUFFERS];
        Self { productions: productions.concat(), uses_tensors: false, ..Self::default() }
    }

    /// The program of `seed`.
    pub fn program(&self, seed: u64) -> Program {
        self.write_program(Choices::from_seed(seed))
    }

    fn write_program(&self, choices: Choices) -> Program {
        let mut writer = Writer::new(self, choices);
        productions::write_main(&mut writer);
        let Choices { recorded, statements, .. } = writer.choices;
        Program { text: writer.module, constructs: writer.constructs, choices: recorded, statements }
    }
}
