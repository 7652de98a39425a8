//! Definitions and models for the ops that only the host knows.
//!
//! Each such op gets an [`OpDef`] that is created at run time from the op's summary, so passes query its traits,
//! properties and effects as they do for any declared op. What varies between ops of one definition is read from
//! the summary, which is the op's first property and so is copied whenever the op is.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;
use tenure_core::{
    AllocationOpInterface, BufferViewFlowOpInterface, BufferizableOpInterface, MemRefElementTypeInterface,
    RegistryBuilder, Usage,
};
use tenure_ir::def::property::AnyAttr;
use tenure_ir::def::{Count, Effect, EffectKind, Group, OpDef, OpKind, PropertyDef, RegionRule, rules};
use tenure_ir::{Attr, Context, Module, Op, Traits, Type, Value};

use super::format::{OpFlag, OperandFlag, ResultKind};
use crate::model_file::model::{OpSummary, ResultSource, Summarize, SummaryModel};

/// The name of the first property of a host op. It holds the fields of the summary node.
pub(super) const SUMMARY_PROPERTY: &str = "tenure.summary";

/// The fields of a summary node.
#[derive(Clone, Copy, Default)]
pub(super) struct HostSummary<'a> {
    op_flags: i64,
    pub(super) operand_flags: &'a [i64],
    /// The kind and the operand index of each result that the op had in the host.
    pub(super) results: &'a [[i64; 2]],
}

impl<'a> HostSummary<'a> {
    /// Returns `None` if the fields are malformed.
    pub(super) fn parse(fields: &'a [i64]) -> Option<Self> {
        let [_handle, op_flags, operand_count, rest @ ..] = fields else { return None };
        let (operand_flags, rest) = rest.split_at_checked(usize::try_from(*operand_count).ok()?)?;
        let (results, []) = rest.as_chunks() else { return None };
        let is_valid = results.iter().all(|&result| match convert_result(result) {
            ResultSource::Destination(operand) | ResultSource::View(operand) => operand < operand_flags.len(),
            _ => true,
        });
        is_valid.then_some(HostSummary { op_flags: *op_flags, operand_flags, results })
    }

    fn from_op(ir: &Module<'a>, op: Op) -> Self {
        let fields = get_summary_attr(ir, op).and_then(|attr| attr.as_i64_array(ir.ctx()));
        fields.and_then(Self::parse).unwrap_or_default()
    }

    fn has_flag(self, flag: OpFlag) -> bool {
        self.op_flags & flag as i64 != 0
    }

    fn has_result(self, kind: ResultKind) -> bool {
        self.results.iter().any(|&[result_kind, _]| result_kind == kind as i64)
    }

    /// The entries for the results that `op` has now. Bufferization removes those that are destinations.
    fn get_current_results(self, ir: &Module, op: Op) -> impl Iterator<Item = [i64; 2]> + use<'a> {
        let is_bufferized = ir.results(op).len() < self.results.len();
        let is_removed = move |kind| is_bufferized && kind == ResultKind::Destination as i64;
        self.results.iter().copied().filter(move |&[kind, _]| !is_removed(kind))
    }

    fn get_traits(self) -> Traits {
        const TRAITS: &[(OpFlag, Traits)] = &[
            (OpFlag::Terminator, Traits::TERMINATOR),
            (OpFlag::Isolated, Traits::ISOLATED),
            (OpFlag::GraphRegions, Traits::GRAPH_REGIONS),
            (OpFlag::NoTerminator, Traits::NO_TERMINATOR),
            (OpFlag::Symbol, Traits::SYMBOL),
            (OpFlag::SymbolTable, Traits::SYMBOL_TABLE),
            (OpFlag::AffineScope, Traits::AFFINE_SCOPE),
            (OpFlag::AllocationScope, Traits::ALLOCATION_SCOPE),
            (OpFlag::RecursiveEffects, Traits::RECURSIVE_EFFECTS),
        ];
        let mut traits = Traits::empty();
        for &(flag, flag_traits) in TRAITS {
            traits.set(flag_traits, self.has_flag(flag));
        }
        // A bufferizable op keeps its definition on buffers, where it has effects.
        let impure_flags = [
            OpFlag::RecursiveEffects,
            OpFlag::ReadsOtherMemory,
            OpFlag::WritesOtherMemory,
            OpFlag::Bufferizable,
        ];
        let has_effects = impure_flags.into_iter().any(|flag| self.has_flag(flag))
            || self.operand_flags.iter().any(|&flags| flags != 0)
            || self.has_result(ResultKind::HeapAllocation)
            || self.has_result(ResultKind::StackAllocation);
        traits.set(Traits::PURE, self.has_flag(OpFlag::KnownEffects) && !has_effects);
        traits.set(Traits::MAY_TRAP, !self.has_flag(OpFlag::Speculatable));
        traits
    }
}

fn convert_result([kind, operand]: [i64; 2]) -> ResultSource {
    match kind {
        _ if kind == ResultKind::Destination as i64 => ResultSource::Destination(operand as usize),
        _ if kind == ResultKind::View as i64 => ResultSource::View(operand as usize),
        _ if kind == ResultKind::HeapAllocation as i64 => ResultSource::Allocation,
        _ if kind == ResultKind::ReadOnly as i64 => ResultSource::ReadOnly,
        _ => ResultSource::Unknown,
    }
}

/// Returns the summary of `op`, if it is a host op.
pub(super) fn get_summary_attr(ir: &Module, op: Op) -> Option<Attr> {
    let is_host_op = ir.def(op).properties.first()?.name == SUMMARY_PROPERTY;
    if is_host_op { ir.property(op, 0) } else { None }
}

fn report_effects(ir: &Module, op: Op, report: &mut dyn FnMut(Effect)) {
    let summary = HostSummary::from_op(ir, op);
    for (&operand, &flags) in ir.operands(op).iter().zip(summary.operand_flags) {
        let mut kind = EffectKind::empty();
        kind.set(EffectKind::READ, flags & OperandFlag::Read as i64 != 0);
        kind.set(EffectKind::WRITE, flags & OperandFlag::Write as i64 != 0);
        kind.set(EffectKind::FREE, flags & OperandFlag::Free as i64 != 0);
        if ir.is_memref(operand) && !kind.is_empty() {
            report(Effect { kind, on: Some(operand) });
        }
    }
    for (&result, [result_kind, _]) in ir.results(op).iter().zip(summary.get_current_results(ir, op)) {
        let mut kind = EffectKind::empty();
        kind.set(EffectKind::ALLOCATE, result_kind == ResultKind::HeapAllocation as i64);
        kind.set(EffectKind::ALLOCATE_ON_STACK, result_kind == ResultKind::StackAllocation as i64);
        if ir.is_memref(result) && !kind.is_empty() {
            report(Effect { kind, on: Some(result) });
        }
    }
    let mut kind = EffectKind::empty();
    kind.set(EffectKind::READ, summary.has_flag(OpFlag::ReadsOtherMemory));
    kind.set(EffectKind::WRITE, summary.has_flag(OpFlag::WritesOtherMemory));
    if !kind.is_empty() {
        report(Effect { kind, on: None });
    }
}

/// Reads summaries from the ops themselves.
struct HostSummaries;

impl Summarize for HostSummaries {
    fn summarize(&self, ir: &Module, op: Op) -> Result<OpSummary, String> {
        let summary = HostSummary::from_op(ir, op);
        let mut usages = Vec::new();
        for &flags in summary.operand_flags {
            let mut usage = Usage::empty();
            usage.set(Usage::READS, flags & OperandFlag::Read as i64 != 0);
            usage.set(Usage::WRITES, flags & OperandFlag::Write as i64 != 0);
            usage.set(Usage::ELEMENTWISE, flags & OperandFlag::Elementwise as i64 != 0);
            usages.push(usage);
        }
        Ok(OpSummary { usages, sources: summary.get_current_results(ir, op).map(convert_result).collect() })
    }

    fn find_buffer_source(&self, ir: &Module, op: Op, result: Value) -> ResultSource {
        let mut results = HostSummary::from_op(ir, op).get_current_results(ir, op);
        results.nth(ir.position(result)).map_or(ResultSource::Unknown, convert_result)
    }

    fn may_return_address(&self, ir: &Module, op: Op) -> bool {
        HostSummary::from_op(ir, op).has_flag(OpFlag::MayCapture)
    }
}

/// Accepts any dialect type. The host checks the element type when it creates a memref type of the output.
struct HostElementTypes;

impl MemRefElementTypeInterface for HostElementTypes {
    fn is_memref_element(&self, _: &Context, _: Type) -> bool {
        true
    }
}

/// All that determines the definition of a host op and the set of its models.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DefKey {
    name: String,
    property_names: Vec<String>,
    traits: u32,
    has_known_effects: bool,
    is_bufferizable: bool,
    has_view_flow: bool,
    has_allocation: bool,
}

fn create_def(key: &DefKey) -> &'static OpDef {
    const VALUES: &[Group] = &[Group { name: "values", count: Count::Many, rule: rules::ANY }];
    const REGIONS: &[RegionRule] = &[RegionRule { name: "regions", blocks: Count::Many, repeats: true }];

    let mut properties = vec![PropertyDef::of::<AnyAttr>(SUMMARY_PROPERTY)];
    for name in &key.property_names {
        properties.push(PropertyDef::of::<Option<AnyAttr>>(name.clone().leak()));
    }
    let traits = Traits::from_bits_retain(key.traits);
    let mut def = OpDef::new(key.name.clone().leak())
        .operands(VALUES)
        .results(VALUES)
        .successors(VALUES)
        .regions(REGIONS)
        .properties(properties.leak())
        .traits(traits);
    if key.has_known_effects && !traits.contains(Traits::PURE) {
        def = def.effects(report_effects);
    }
    Box::leak(Box::new(def))
}

/// Defines host ops, and adds their models to the registry of one compilation.
pub(super) struct HostOps<'r> {
    registry: &'r mut RegistryBuilder,
    registered_kinds: FxHashSet<OpKind>,
}

impl<'r> HostOps<'r> {
    pub(super) fn new(registry: &'r mut RegistryBuilder) -> Self {
        registry.add_general::<dyn MemRefElementTypeInterface>(Box::new(HostElementTypes));
        HostOps { registry, registered_kinds: FxHashSet::default() }
    }

    /// Returns the definition for an op. Its properties are the summary, then `property_names`.
    pub(super) fn define_op(
        &mut self,
        name: &str,
        property_names: Vec<String>,
        summary: HostSummary,
    ) -> &'static OpDef {
        /// Definitions have a static lifetime, so all compilations share them. The host's dialects bound their number.
        static DEFS: Mutex<BTreeMap<DefKey, &'static OpDef>> = Mutex::new(BTreeMap::new());

        let is_bufferizable = summary.has_flag(OpFlag::Bufferizable);
        let has_view_flow =
            is_bufferizable || summary.has_result(ResultKind::View) || summary.has_flag(OpFlag::MayCapture);
        let has_allocation = summary.has_result(ResultKind::HeapAllocation);
        let key = DefKey {
            name: name.into(),
            property_names,
            traits: summary.get_traits().bits(),
            has_known_effects: summary.has_flag(OpFlag::KnownEffects),
            is_bufferizable,
            has_view_flow,
            has_allocation,
        };
        let def =
            *DEFS.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with_key(create_def);

        if self.registered_kinds.insert(def.kind()) {
            let create_model = || Box::new(SummaryModel(HostSummaries));
            if is_bufferizable {
                self.registry.add_for::<dyn BufferizableOpInterface>(def, create_model());
            }
            if has_view_flow {
                self.registry.add_for::<dyn BufferViewFlowOpInterface>(def, create_model());
            }
            if has_allocation {
                self.registry.add_for::<dyn AllocationOpInterface>(def, create_model());
            }
        }
        def
    }
}
