//! The state of the program that is being generated: its text, its scopes and its statement budget.

use std::fmt::{Arguments, Write};
use std::mem;
use std::ops::{Deref, DerefMut, RangeInclusive};

use crate::productions::{Function, Global, Slice};
use crate::{Choices, Element, Generator, Name, Production, ShapedType, ShapedValue};

/// Writes one line of a program. The arguments are those of `format!`.
#[macro_export]
macro_rules! emit {
    ($writer:expr, $($text:tt)+) => { $writer.write_line(format_args!($($text)+)) };
}

/// Writes an op with one result, and returns the [`Name`] of the result.
#[macro_export]
macro_rules! define {
    ($writer:expr, $($text:tt)+) => { $writer.define_value(format_args!($($text)+)) };
}

/// The statement budget of a program of normal length, including nested statements.
const STATEMENT_BUDGET: usize = 10;
/// The maximum number of statements that enclose a statement.
const MAX_NESTING_DEPTH: usize = 3;

/// A value that later statements may use.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<T> {
    pub(crate) value: T,
    pub(crate) is_used: bool,
}

/// The function that is being written.
#[derive(Default)]
pub(crate) struct FunctionBody {
    pub(crate) text: String,
    pub(crate) tensors: Vec<Candidate<ShapedValue>>,
    /// Each is initialized, may alias any other, and may be written outside parallel regions.
    pub(crate) buffers: Vec<Candidate<ShapedValue>>,
    pub(crate) scalars: Vec<Candidate<(Name, Element)>>,
    /// Indices that vary at run time, each with its maximum value.
    pub(crate) indices: Vec<(Name, usize)>,
    pub(crate) slices: Vec<Slice>,
    /// The bit set of the index constants that the entry block must define.
    pub(crate) constants: u64,
    /// The same for indices whose value the compiler cannot know.
    pub(crate) opaque_constants: u64,
    /// Whether the current region must consist of one block.
    pub(crate) is_single_block: bool,
    pub(crate) indent: usize,
    /// Set in `@main` only: the buffers that statements have added to its signature.
    pub(crate) external_buffers: Option<ExternalBuffers>,
}

/// The buffers that `@main` exchanges with its caller.
#[derive(Default)]
pub(crate) struct ExternalBuffers {
    pub(crate) arguments: Vec<ShapedValue>,
    pub(crate) results: Vec<ShapedValue>,
}

/// The interface through which a [`Production`] writes statements. It dereferences to [`Choices`].
pub struct Writer<'g> {
    pub(crate) generator: &'g Generator,
    pub(crate) choices: Choices,
    pub(crate) body: FunctionBody,
    /// The text of the completed symbols.
    pub(crate) module: String,
    pub(crate) functions: Vec<Function>,
    pub(crate) globals: Vec<Global>,
    /// The type of most tensors, so that many values are interchangeable.
    pub(crate) common_type: ShapedType,
    pub(crate) dynamic_shapes: bool,
    /// Whether the current statement runs in a parallel region, where a write to shared memory is a data race.
    pub(crate) is_parallel: bool,
    pub(crate) constructs: Vec<&'static str>,
    pub(crate) statement_budget: usize,
    /// The number of statement lists that are being written.
    pub(crate) depth: usize,
    /// The prefix sums of the productions' weights in this program.
    cumulative_weights: Vec<u32>,
    last_id: usize,
}

impl<'g> Writer<'g> {
    pub(crate) fn new(generator: &'g Generator, mut choices: Choices) -> Self {
        let mut writer = Self {
            generator,
            cumulative_weights: choose_cumulative_weights(generator, &mut choices),
            dynamic_shapes: generator.dynamic_shapes && choices.one_in(3),
            common_type: ShapedType::new(Element::ALL[0], []),
            choices,
            body: FunctionBody::default(),
            module: String::with_capacity(4096),
            functions: Vec::new(),
            globals: Vec::new(),
            is_parallel: false,
            constructs: Vec::new(),
            statement_budget: STATEMENT_BUDGET,
            depth: 0,
            last_id: 0,
        };
        writer.common_type = writer.choose_new_type();
        writer
    }

    /// Writes one line; see [`emit!`].
    pub fn write_line(&mut self, text: Arguments) {
        self.body.text.extend(std::iter::repeat_n("  ", self.body.indent + 1));
        append_line(&mut self.body.text, text);
    }

    /// Writes an op with one result; see [`define!`].
    pub fn define_value(&mut self, op: Arguments) -> Name {
        let name = self.create_name();
        emit!(self, "{name} = {op}");
        name
    }

    /// Writes one line at the top level of the module.
    pub fn write_module_line(&mut self, text: Arguments) {
        append_line(&mut self.module, text);
    }

    /// Marks the program as one that a pass may reject with a located error, for this `reason`.
    pub fn allow_rejection(&mut self, reason: &str) {
        self.write_module_line(format_args!("// may-be-rejected: {reason}"));
    }

    /// Returns a number that is unique in this program.
    pub fn create_id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    /// Returns an SSA name that is unique in this program.
    pub fn create_name(&mut self) -> Name {
        Name("%", self.create_id())
    }

    /// Creates an initialized value of type `ty`. It is not yet offered to later statements.
    pub fn declare_value(&mut self, ty: ShapedType) -> ShapedValue {
        ShapedValue::new(self.create_name(), ty)
    }

    /// Creates a value for each of `templates`, with its type and its initialization state.
    pub fn declare_like(&mut self, templates: &[ShapedValue]) -> Vec<ShapedValue> {
        templates.iter().map(|&template| ShapedValue { name: self.create_name(), ..template }).collect()
    }

    /// Creates an initialized value for each of `templates`, with its type.
    pub fn declare_initialized_like(&mut self, templates: &[ShapedValue]) -> Vec<ShapedValue> {
        templates.iter().map(|template| self.declare_value(template.ty)).collect()
    }

    /// Offers a tensor or a buffer to later statements.
    pub fn offer(&mut self, value: ShapedValue) -> ShapedValue {
        let candidates = if value.ty.is_memref() { &mut self.body.buffers } else { &mut self.body.tensors };
        candidates.push(Candidate { value, is_used: false });
        value
    }

    /// Offers each of `values`.
    pub fn offer_all(&mut self, values: &[ShapedValue]) {
        for &value in values {
            self.offer(value);
        }
    }

    /// Offers a result whose elements are all initialized.
    pub fn offer_result(&mut self, name: Name, ty: ShapedType) -> ShapedValue {
        self.offer(ShapedValue::new(name, ty))
    }

    /// Offers a scalar.
    pub fn offer_scalar(&mut self, name: Name, element: Element) {
        self.body.scalars.push(Candidate { value: (name, element), is_used: false });
    }

    /// Offers an index that is at most `max`.
    pub fn offer_index(&mut self, name: Name, max: usize) {
        self.body.indices.push((name, max));
    }

    /// Runs `write`, and then removes the buffers that it offered from the scope.
    pub(crate) fn with_buffer_scope<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let buffer_count = self.body.buffers.len();
        let result = write(self);
        self.body.buffers.truncate(buffer_count);
        result
    }

    /// Runs `write`, and then removes everything that it offered from the scope.
    pub fn with_scope<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let tensor_count = self.body.tensors.len();
        let scalar_count = self.body.scalars.len();
        let index_count = self.body.indices.len();
        let slice_count = self.body.slices.len();
        let result = self.with_buffer_scope(write);
        self.body.tensors.truncate(tensor_count);
        self.body.scalars.truncate(scalar_count);
        self.body.indices.truncate(index_count);
        self.body.slices.truncate(slice_count);
        result
    }

    /// Runs `write` for the contents of a single-block region.
    pub fn with_region<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let was_single_block = mem::replace(&mut self.body.is_single_block, true);
        self.body.indent += 1;
        let result = self.with_scope(write);
        self.body.indent -= 1;
        self.body.is_single_block = was_single_block;
        result
    }

    /// Runs `write` for the contents of a region whose executions are concurrent.
    pub fn with_parallel_region<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let was_parallel = mem::replace(&mut self.is_parallel, true);
        let result = self.with_region(write);
        self.is_parallel = was_parallel;
        result
    }

    /// Writes a number of statements in the range `count`, or fewer if the statement budget runs out.
    pub fn write_statements(&mut self, count: RangeInclusive<usize>) {
        let mut remaining = self.choices.unrecorded_rng().map_or(0, |rng| rng.usize(count));
        self.depth += 1;
        while self.statement_budget > 0 && self.depth <= MAX_NESTING_DEPTH + 1 {
            // A choice before each statement, instead of one count, lets the shrinker remove any statement.
            let start = self.choices.recorded.len();
            if self.choices.choose_with(2, |_| usize::from(remaining > 0)) == 0 {
                break;
            }
            remaining = remaining.saturating_sub(1);
            self.statement_budget -= 1;
            self.write_statement();
            self.choices.statements.push(start..self.choices.recorded.len());
        }
        self.depth -= 1;
    }

    fn write_statement(&mut self) {
        let weights = &self.cumulative_weights;
        let Some(&total_weight) = weights.last() else { return };
        let index = self.choices.choose_with(weights.len(), |rng| {
            if total_weight == 0 {
                return rng.usize(..weights.len());
            }
            let sample = rng.u32(..total_weight);
            weights.partition_point(|&sum| sum <= sample)
        });
        let production = &self.generator.productions[index];
        let is_enabled = production.weight > 0 || self.generator.focus.contains(&production.name);
        if is_enabled && (production.write)(self).is_some() {
            self.record_construct(production.name);
        }
    }

    /// Adds `construct` to [`Program::constructs`](crate::Program::constructs).
    pub fn record_construct(&mut self, construct: &'static str) {
        self.constructs.push(construct);
    }
}

/// Swarm testing: each program enables a random subset of the productions, so that rare pairs occur together.
fn choose_cumulative_weights(generator: &Generator, choices: &mut Choices) -> Vec<u32> {
    let Some(rng) = choices.unrecorded_rng() else { return vec![0; generator.productions.len()] };
    let sparsity = 1 << rng.u8(1..4);
    let choose_weight = |production: &Production| if rng.u8(..sparsity) == 0 { production.weight } else { 0 };
    let mut weights: Vec<u32> = generator.productions.iter().map(choose_weight).collect();
    // Together, the focused productions get about a third of the statements.
    let focus_weight = weights.iter().sum::<u32>() / (2 * generator.focus.len().max(1) as u32) + 1;
    let mut sum = 0;
    for (weight, production) in weights.iter_mut().zip(&generator.productions) {
        sum += if generator.focus.contains(&production.name) { focus_weight } else { *weight };
        *weight = sum;
    }
    weights
}

fn append_line(text: &mut String, line: Arguments) {
    text.write_fmt(line).expect("writing to a string cannot fail");
    text.push('\n');
}

impl Deref for Writer<'_> {
    type Target = Choices;

    fn deref(&self) -> &Choices {
        &self.choices
    }
}

impl DerefMut for Writer<'_> {
    fn deref_mut(&mut self) -> &mut Choices {
        &mut self.choices
    }
}
