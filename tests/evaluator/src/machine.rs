//! The interpreter: its state, the execution of blocks and calls, and access to SSA values.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tenure_core::{Lookup, Registry};
use tenure_ir::{Attr, Block, EntityRef, Mixed, Module, Op, Shape, SymbolTables, Traits, Value, with_stack};

use crate::heap::Heap;
use crate::races::RaceDetector;
use crate::tasks::Task;
use crate::{Data, Datum, EvaluableOpInterface, FaultKind, Format, Result, View, require};

const MAX_CALL_DEPTH: usize = 1000;

/// A scalar that `vector.print` has printed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct PrintedValue {
    /// The bits of the scalar, zero-extended.
    pub bits: u64,
    /// If the scalar is the result of a load, the memory space that it was loaded from.
    pub memory_space: Option<Attr>,
}

/// Runs the functions of a verified module. Globals and buffers persist from one call to the next.
pub struct Machine<'m> {
    /// The number of blocks that may still run. It bounds programs that do not terminate.
    pub fuel: u64,
    /// The output of `vector.print`.
    pub printed: Vec<PrintedValue>,
    ir: &'m Module<'m>,
    models: Lookup<'m, dyn EvaluableOpInterface>,
    call_stack: Vec<Op>,
    /// The index of the successor that the last terminator selected.
    selected_successor: Option<usize>,
    pub(crate) values: Vec<Option<Datum>>,
    pub(crate) current_op: Option<Op>,
    pub(crate) symbols: SymbolTables,
    pub(crate) globals: FxHashMap<Op, Datum>,
    pub(crate) heap: Heap,
    /// A memref of memrefs holds indices into this list.
    pub(crate) stored_memrefs: Vec<Datum>,
    /// One for each active parallel region, outermost first.
    pub(crate) race_detectors: Vec<RaceDetector>,
    /// Indexed by token. A completed task is `None`.
    pub(crate) tasks: Vec<Option<Task>>,
    /// Maps the address of a DMA tag to the token of its transfer.
    pub(crate) dma_tokens: FxHashMap<usize, u64>,
    /// The current iteration of the innermost structured op.
    pub(crate) loop_indices: Shape,
}

impl<'m> Machine<'m> {
    /// Creates a machine in its initial state.
    pub fn new(ir: &'m Module<'m>, registry: &'m Registry) -> Self {
        Self {
            fuel: 100_000_000,
            printed: Vec::new(),
            ir,
            models: registry.table(),
            call_stack: Vec::new(),
            selected_successor: None,
            values: vec![None; ir.value_capacity()],
            current_op: None,
            symbols: SymbolTables::default(),
            globals: FxHashMap::default(),
            heap: Heap::default(),
            stored_memrefs: Vec::new(),
            race_detectors: Vec::new(),
            tasks: Vec::new(),
            dma_tokens: FxHashMap::default(),
            loop_indices: Shape::new(),
        }
    }

    /// The module that is being evaluated.
    pub fn ir(&self) -> &'m Module<'m> {
        self.ir
    }

    /// Calls `function`, which must have a body.
    pub fn call(&mut self, function: Op, arguments: impl IntoIterator<Item = Datum>) -> Result<Data> {
        let entry = self.ir.function_entry(function).ok_or(FaultKind::Unsupported)?;
        require(self.call_stack.len() < MAX_CALL_DEPTH, FaultKind::LimitExceeded)?;
        // Each SSA value has one slot, so only a recursive call overwrites values that are still needed.
        let is_recursive = self.call_stack.contains(&function);
        let saved_values = if is_recursive { Some(self.values.clone()) } else { None };
        self.call_stack.push(function);
        let results = self.with_allocation_scope(|m| m.run_region(entry, arguments));
        self.call_stack.pop();
        if let Some(values) = saved_values {
            self.values = values;
        }
        results
    }

    /// Runs a region from its `entry` block. Returns the operands of the terminator that exits the region.
    pub fn run_region(&mut self, entry: Block, arguments: impl IntoIterator<Item = Datum>) -> Result<Data> {
        self.set_all(self.ir.arguments(entry), arguments)?;
        let exit = with_stack(|| self.run_blocks(entry))?;
        self.get_all(self.ir.operands(exit))
    }

    /// Runs from `block`, whose arguments are set. Returns the terminator that exits the region.
    pub(crate) fn run_blocks(&mut self, mut block: Block) -> Result<Op> {
        let ir = self.ir;
        loop {
            self.fuel = self.fuel.checked_sub(1).ok_or(FaultKind::LimitExceeded)?;
            for op in ir.ops(block) {
                self.run_op(op).map_err(|fault| fault.locate_at(op))?;
            }
            let terminator = ir.last_op(block).ok_or(FaultKind::Unsupported)?;
            if ir.successors(terminator).is_empty() {
                return Ok(terminator);
            }
            let successor = self.selected_successor.take().ok_or(FaultKind::Unsupported)?;
            let operand_ranges = ir.forwarded(terminator).ok_or(FaultKind::Unsupported)?;
            let arguments = self.get_all(&ir.operands(terminator)[operand_ranges[successor].clone()])?;
            block = ir.successors(terminator)[successor];
            self.set_all(ir.arguments(block), arguments)?;
        }
    }

    fn run_op(&mut self, op: Op) -> Result {
        self.current_op = Some(op);
        match self.models.get(self.ir, op) {
            Some(model) => model.evaluate(self, op),
            None => require(self.ir.has_any_trait(op, Traits::TERMINATOR), FaultKind::Unsupported),
        }
    }

    /// Makes the current terminator branch to its successor number `successor`.
    pub fn jump(&mut self, successor: usize) -> Result {
        self.selected_successor = Some(successor);
        Ok(())
    }

    /// The run-time value of `value`.
    pub fn get(&self, value: Value) -> Result<&Datum> {
        Ok(self.values[value.index()].as_ref().ok_or(FaultKind::Unsupported)?)
    }

    /// The run-time values of `values`.
    pub fn get_all(&self, values: &[Value]) -> Result<Data> {
        values.iter().map(|&value| self.get(value).cloned()).collect()
    }

    /// Sets `value`. A view must have the sizes and the layout of the value's type.
    pub fn set(&mut self, value: Value, datum: impl Into<Datum>) -> Result {
        let datum = datum.into();
        if let Datum::Shaped(view) = &datum {
            require(view.has_type(self.ir.ctx(), self.ir.ty(value)), FaultKind::TypeViolation)?;
        }
        self.values[value.index()] = Some(datum);
        Ok(())
    }

    /// Sets each of `values` to the corresponding item of `data`.
    pub fn set_all(&mut self, values: &[Value], data: impl IntoIterator<Item = Datum>) -> Result {
        for (&value, datum) in values.iter().zip(data) {
            self.set(value, datum)?;
        }
        Ok(())
    }

    /// Sets the first result of `op`.
    pub fn set_result(&mut self, op: Op, datum: impl Into<Datum>) -> Result {
        self.set(self.ir.result(op, 0), datum)
    }

    /// Sets all results of `op`.
    pub fn set_results(&mut self, op: Op, data: impl IntoIterator<Item = Datum>) -> Result {
        self.set_all(self.ir.results(op), data)
    }

    /// The format of `value`, or of its elements.
    pub fn format(&self, value: Value) -> Result<Format> {
        Format::of(self.ir.ctx(), self.ir.ty(value))
    }

    /// The bits of a scalar.
    pub fn bits(&self, value: Value) -> Result<u64> {
        self.get(value)?.bits()
    }

    /// Whether the `i1` value `condition` is true.
    pub fn is_true(&self, condition: Value) -> Result<bool> {
        Ok(self.bits(condition)? != 0)
    }

    /// The value of an index or a signed integer.
    pub fn integer(&self, value: Value) -> Result<i64> {
        Ok(self.format(value)?.sign_extend(self.bits(value)?))
    }

    /// The values of several indices.
    pub fn indices(&self, values: &[Value]) -> Result<Shape> {
        values.iter().map(|&value| self.bits(value).map(u64::cast_signed)).collect()
    }

    /// The values of a list of static and dynamic indices.
    pub fn mixed_indices(&self, list: &[Mixed]) -> Result<Shape> {
        let resolve = |&entry: &Mixed| match entry {
            Mixed::Static(index) => Ok(index),
            Mixed::Dynamic(value) => self.integer(value),
        };
        list.iter().map(resolve).collect()
    }

    /// The view of a shaped value.
    pub fn view(&self, value: Value) -> Result<Rc<View>> {
        self.get(value)?.view().cloned()
    }

    /// The view of operand number `index` of `op`.
    pub fn operand_view(&self, op: Op, index: usize) -> Result<Rc<View>> {
        self.view(self.ir.operand(op, index))
    }
}
