//! What an op does to its tensors, and what it requires of their buffers.

use std::fmt;

use smallvec::SmallVec;
use tenure_ir::{Attr, Ident, Module, Op, Value};

use super::BufferizableOpInterface;

bitflags::bitflags! {
    /// What an op does to one operand's buffer.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Usage: u8 {
        /// The op reads the old elements.
        const READS = 1;
        /// The op writes elements.
        const WRITES = 1 << 1;
        /// Reads and writes are limited to the operand's [subset](BufferizableOpInterface::subset).
        const SUBSET = 1 << 2;
        /// See [`Access::elementwise`].
        const ELEMENTWISE = 1 << 3;
        /// See [`Access::escapes`].
        const ESCAPES = 1 << 4;
        /// See [`Access::must_be_in_place`].
        const MUST_BE_IN_PLACE = 1 << 5;
        /// See [`Access::requires_dense`].
        const DENSE = 1 << 6;
    }
}

/// What an op does to one operand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    /// Reads, writes and requirements.
    pub usage: Usage,
    /// See [`Access::copied_from`].
    pub source: Option<u32>,
    /// See [`Access::shared_as`].
    pub shared_argument: Option<Value>,
    /// See [`Access::requires_memory_space`].
    pub memory_space: Option<Attr>,
}

impl Access {
    /// The op does not read the old elements.
    pub fn without_read(&mut self) -> &mut Self {
        self.usage.remove(Usage::READS);
        self
    }

    /// The op writes elements. For a destination with a result, use [`Facts::updates`] or
    /// [`Facts::overwrites`].
    pub fn written(&mut self) -> &mut Self {
        self.add_usage(Usage::WRITES)
    }

    /// The op accesses only the operand's [subset](BufferizableOpInterface::subset). A destination keeps its
    /// old elements outside the subset.
    pub fn on_subset(&mut self) -> &mut Self {
        self.add_usage(Usage::SUBSET)
    }

    /// The op visits each index once, and there reads all of its elementwise operands before it writes any.
    /// They all have one shape. So an elementwise destination may be the buffer of an elementwise input.
    pub fn elementwise(&mut self) -> &mut Self {
        self.add_usage(Usage::ELEMENTWISE)
    }

    /// The buffer stays in use after the op, through values that the analysis does not track.
    pub fn escapes(&mut self) -> &mut Self {
        self.add_usage(Usage::ESCAPES)
    }

    /// The write must go to the destination's own buffer if code outside the tensor program can observe that
    /// buffer. Conflicting readers get the copy; where that is impossible, bufferization fails.
    pub fn must_be_in_place(&mut self) -> &mut Self {
        self.add_usage(Usage::MUST_BE_IN_PLACE)
    }

    /// The op computes addresses itself, so the buffer must be contiguous and row-major. Any other buffer is
    /// copied. A pass that chooses destinations must not compute this operand in a strided slice.
    pub fn requires_dense(&mut self) -> &mut Self {
        self.add_usage(Usage::DENSE)
    }

    /// The buffer must be in `memory_space`. A buffer in any other memory space is copied.
    pub fn requires_memory_space(&mut self, memory_space: Attr) -> &mut Self {
        self.memory_space = Some(memory_space);
        self
    }

    /// The write is a plain copy of the operand with index `source`.
    pub fn copied_from(&mut self, source: usize) -> &mut Self {
        self.source = Some(source as u32);
        self
    }

    /// All iterations of the op's parallel region see this destination as the block argument `argument`, and
    /// update it through writes that have no result. The rewrite replaces `argument` by the destination's buffer.
    pub fn shared_as(&mut self, argument: Value) -> &mut Self {
        self.shared_argument = Some(argument);
        self
    }

    fn add_usage(&mut self, usage: Usage) -> &mut Self {
        self.usage |= usage;
        self
    }
}

/// The buffer that holds a result. Indices refer to operands.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub enum Origin {
    /// A new buffer.
    #[default]
    Fresh,
    /// A new buffer whose elements are undefined.
    Undefined,
    /// Memory that must not be written, such as a constant.
    ReadOnly,
    /// The memory of a mutable global. The result is copied if the global is
    /// [overwritten](Facts::overwritten_global) while the result is live.
    Global(Ident),
    /// The operand's buffer, element for element.
    Operand(usize),
    /// The operand's [subset](BufferizableOpInterface::subset).
    Slice(usize),
    /// The operand's elements in the same order, in another shape.
    Reshape(usize),
    /// Any one of the operands, or any part of one.
    AnyOf(SmallVec<usize, 2>),
}

impl Origin {
    /// The indices of the tensor operands that the result may alias.
    pub fn operands(&self) -> &[usize] {
        match self {
            Origin::Operand(index) | Origin::Slice(index) | Origin::Reshape(index) => {
                std::slice::from_ref(index)
            }
            Origin::AnyOf(indices) => indices,
            _ => &[],
        }
    }
}

/// A memref operand that holds the elements of a tensor result.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct MemrefView {
    /// The index of the operand.
    pub operand: usize,
    /// Whether the program promises that no op on memrefs changes it while the tensor is live. Otherwise the
    /// tensor is copied if one may.
    pub is_restrict: bool,
}

/// An index in a model's facts that the op does not have.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum InvalidIndex {
    /// The index of an operand.
    Operand(usize),
    /// The index of a result.
    Result(usize),
}

impl fmt::Display for InvalidIndex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            InvalidIndex::Operand(index) => write!(f, "operand #{index}"),
            InvalidIndex::Result(index) => write!(f, "result #{index}"),
        }
    }
}

/// The facts of one op. Entries for operands and results that are not tensors are ignored.
///
/// The methods check their indices: bufferization reports an [`InvalidIndex`] as an error at the op.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// One entry for each operand.
    pub operands: Vec<Access>,
    /// One entry for each result.
    pub results: Vec<Origin>,
    /// The memory space that the program chose for the op's new buffers. A pass must not replace such a buffer
    /// by one in another memory space, nor use it for a tensor that was in another memory space.
    pub result_memory_space: Option<Attr>,
    /// A global that the op stores its first tensor operand to.
    pub overwritten_global: Option<Ident>,
    /// The index of a memref operand that the op copies its first tensor operand to.
    pub overwritten_memref: Option<usize>,
    /// The memref that the op's tensor result is stored in. That memref may be written through the result if the
    /// result's origin is [`Origin::Fresh`].
    pub viewed_memref: Option<MemrefView>,
    /// The op takes part in the analysis but stays on tensors; its `rewrite` is never called.
    pub stays_on_tensors: bool,
    invalid_index: Option<InvalidIndex>,
    /// Absorbs what a model states about an invalid operand index.
    discarded_access: Access,
}

impl Facts {
    /// The attribute by which a pass selects, by index, the input that an op [without a
    /// destination](Self::maps_elements) overwrites.
    pub const OVERWRITTEN_INPUT: &str = "tenure.overwrites";

    /// Replaces the contents by what `model` states about `op`. Reusing one `Facts` allocates nothing.
    #[inline]
    pub fn collect(&mut self, model: &dyn BufferizableOpInterface, ir: &Module, op: Op) {
        let read = Access { usage: Usage::READS, ..Access::default() };
        self.operands.clear();
        self.operands.resize(ir.operands(op).len(), read);
        self.results.clear();
        self.results.resize_with(ir.results(op).len(), Origin::default);
        self.result_memory_space = None;
        self.overwritten_global = None;
        self.overwritten_memref = None;
        self.viewed_memref = None;
        self.stays_on_tensors = false;
        self.invalid_index = None;
        model.describe(ir, op, self);
    }

    /// An index that the model used although the op does not have it.
    pub fn invalid_index(&self) -> Option<InvalidIndex> {
        self.invalid_index
    }

    /// The access to the operand with index `operand`.
    pub fn operand(&mut self, operand: usize) -> &mut Access {
        if operand < self.operands.len() {
            return &mut self.operands[operand];
        }
        self.invalid_index = Some(InvalidIndex::Operand(operand));
        &mut self.discarded_access
    }

    /// The result with index `result` is stored in `origin`.
    pub fn set_origin(&mut self, result: usize, origin: Origin) {
        if let Some(&operand) = origin.operands().iter().find(|&&operand| operand >= self.operands.len()) {
            self.invalid_index = Some(InvalidIndex::Operand(operand));
        } else if result >= self.results.len() {
            self.invalid_index = Some(InvalidIndex::Result(result));
        } else {
            self.results[result] = origin;
        }
    }

    /// `operand` is a destination that is read and written, and then is `result`.
    pub fn updates(&mut self, operand: usize, result: usize) -> &mut Access {
        self.set_origin(result, Origin::Operand(operand));
        self.operand(operand).written()
    }

    /// `operand` is a destination that is written without being read, and then is `result`.
    pub fn overwrites(&mut self, operand: usize, result: usize) -> &mut Access {
        self.updates(operand, result).without_read()
    }

    /// `result` is a view of, or a selection among, operands that the op itself does not read.
    pub fn views(&mut self, result: usize, origin: Origin) {
        for &operand in origin.operands() {
            self.operand(operand).without_read();
        }
        self.set_origin(result, origin);
    }

    /// `result` is a view of the [subset](BufferizableOpInterface::subset) of `operand`.
    pub fn slices(&mut self, operand: usize, result: usize) {
        self.views(result, Origin::Slice(operand));
        self.operand(operand).on_subset();
    }

    /// The op has no destination, and computes each element of its results from the same element of each
    /// tensor operand. Its rewrite must store the first result in the [overwritten input](Self::overwritten_input).
    pub fn maps_elements(&mut self, ir: &Module, op: Op) {
        for access in &mut self.operands {
            access.elementwise();
        }
        if let Some(input) = Self::overwritten_input(ir, op) {
            self.updates(input, 0);
        }
    }

    /// The index of the input that a pass has selected, if that input has the type of the first result.
    pub fn overwritten_input(ir: &Module, op: Op) -> Option<usize> {
        let ctx = ir.ctx();
        let index = usize::try_from(ir.attribute(op, Self::OVERWRITTEN_INPUT)?.as_int(ctx)?).ok()?;
        let input = ir.ty(*ir.operands(op).get(index)?);
        let result = ir.ty(*ir.results(op).first()?);
        let is_same_type =
            input.shape(ctx)? == result.shape(ctx)? && input.element(ctx) == result.element(ctx);
        is_same_type.then_some(index)
    }
}
