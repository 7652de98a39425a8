//! Ownership flags as symbolic boolean expressions, so that only those that vary at run time reach the IR.
//!
//! The planner describes every flag, needed or not. Optimistic constant propagation then finds the flags that are the
//! same on every path, also around loops.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;
use tenure_ir::graph::Graph;
use tenure_ir::{Block, InsertPoint, Location, Op, Value};

/// A boolean of the program that is being planned.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Flag(u32);
entity_impl!(Flag, "flag");

impl Flag {
    pub(super) const FALSE: Flag = Flag(0);
    pub(super) const TRUE: Flag = Flag(1);
}

/// Where new ops are inserted, and the source location that they get.
#[derive(Clone, Copy)]
pub(super) struct InsertionSite {
    pub(super) point: InsertPoint,
    pub(super) location: Location,
}

/// An op that gets an additional operand to pass a flag to a phi.
#[derive(Clone, Copy)]
pub(super) struct Predecessor {
    pub(super) op: Op,
    /// For a branch, the index of the successor that receives the operand.
    pub(super) successor: Option<u32>,
}

/// What gets an additional argument or result to receive the value of a phi.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PhiTarget {
    Block(Block),
    Results(Op),
}

pub(super) enum FlagExpr {
    Constant(bool),
    /// An existing `i1` value.
    Value(Value),
    /// Whether two memrefs have the same aligned pointer.
    SameAddress(Value, Value, InsertionSite),
    /// The second flag if the first is true, else the third.
    Select([Flag; 3], InsertionSite),
    /// A flag that is passed along control-flow edges. Every predecessor passes one, and every result receives it.
    Phi {
        incoming: SmallVec<(Predecessor, Flag), 2>,
        results: SmallVec<Flag, 2>,
    },
    /// The value of a phi at one of its targets.
    PhiResult(Flag, PhiTarget),
}

/// The constant-propagation lattice.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lattice {
    Undefined,
    Constant(bool),
    Overdefined,
}

impl Lattice {
    fn join(self, other: Lattice) -> Lattice {
        match (self, other) {
            (Lattice::Undefined, value) | (value, Lattice::Undefined) => value,
            _ if self == other => self,
            _ => Lattice::Overdefined,
        }
    }
}

/// The flags of one function.
pub(super) struct Flags {
    pub(super) expressions: PrimaryMap<Flag, FlagExpr>,
}

impl Default for Flags {
    fn default() -> Self {
        Flags { expressions: [FlagExpr::Constant(false), FlagExpr::Constant(true)].into_iter().collect() }
    }
}

impl Flags {
    pub(super) fn add_value(&mut self, condition: Value) -> Flag {
        self.expressions.push(FlagExpr::Value(condition))
    }

    pub(super) fn add_same_address(&mut self, first: Value, second: Value, site: InsertionSite) -> Flag {
        if first == second {
            Flag::TRUE
        } else {
            self.expressions.push(FlagExpr::SameAddress(first, second, site))
        }
    }

    pub(super) fn add_select(
        &mut self,
        condition: Flag,
        on_true: Flag,
        on_false: Flag,
        site: InsertionSite,
    ) -> Flag {
        if on_true == on_false {
            return on_true;
        }
        self.expressions.push(FlagExpr::Select([condition, on_true, on_false], site))
    }

    pub(super) fn add_phi(&mut self) -> Flag {
        self.expressions.push(FlagExpr::Phi { incoming: SmallVec::new(), results: SmallVec::new() })
    }

    pub(super) fn add_incoming(&mut self, phi: Flag, predecessor: Predecessor, flag: Flag) {
        if let FlagExpr::Phi { incoming, .. } = &mut self.expressions[phi] {
            incoming.push((predecessor, flag));
        }
    }

    pub(super) fn add_phi_result(&mut self, phi: Flag, target: PhiTarget) -> Flag {
        let result = self.expressions.push(FlagExpr::PhiResult(phi, target));
        if let FlagExpr::Phi { results, .. } = &mut self.expressions[phi] {
            results.push(result);
        }
        result
    }

    /// The flags from which `flag` is computed.
    pub(super) fn inputs(&self, flag: Flag) -> impl Iterator<Item = Flag> + Clone {
        let (operands, incoming): (&[Flag], &[(Predecessor, Flag)]) = match &self.expressions[flag] {
            FlagExpr::Select(operands, _) => (operands, &[]),
            FlagExpr::PhiResult(phi, _) => (std::slice::from_ref(phi), &[]),
            FlagExpr::Phi { incoming, .. } => (&[], incoming),
            FlagExpr::Constant(_) | FlagExpr::Value(_) | FlagExpr::SameAddress(..) => (&[], &[]),
        };
        operands.iter().copied().chain(incoming.iter().map(|&(_, flag)| flag))
    }

    /// For each flag, the simplest one that always equals it: a constant, an earlier flag, or itself.
    pub(super) fn simplify(&self) -> PrimaryMap<Flag, Flag> {
        let mut simplified = PrimaryMap::<Flag, Flag>::with_capacity(self.expressions.len());
        for ((flag, expression), value) in self.expressions.iter().zip(self.propagate_constants()) {
            simplified.push(match (value, expression) {
                (Lattice::Constant(true), _) => Flag::TRUE,
                (Lattice::Constant(false) | Lattice::Undefined, _) => Flag::FALSE,
                (_, FlagExpr::Select(operands, _)) => match operands.map(|operand| simplified[operand]) {
                    [Flag::TRUE, same, _] | [Flag::FALSE, _, same] | [same, Flag::TRUE, Flag::FALSE] => same,
                    [_, on_true, on_false] if on_true == on_false => on_true,
                    [same, Flag::TRUE, other] | [same, other, Flag::FALSE] if same == other => same,
                    _ => flag,
                },
                _ => flag,
            });
        }
        simplified
    }

    /// Each flag rises in the lattice at most twice, so its users are visited at most twice.
    fn propagate_constants(&self) -> Vec<Lattice> {
        let count = self.expressions.len();
        let edges =
            (0..count).flat_map(|user| self.inputs(Flag::new(user)).map(move |input| (input.index(), user)));
        let users = Graph::new(count, edges);
        let mut values = Vec::from_iter(self.expressions.values().map(|expression| match expression {
            FlagExpr::Constant(value) => Lattice::Constant(*value),
            FlagExpr::Value(_) | FlagExpr::SameAddress(..) => Lattice::Overdefined,
            FlagExpr::Select(..) | FlagExpr::Phi { .. } | FlagExpr::PhiResult(..) => Lattice::Undefined,
        }));
        let mut worklist = Vec::from_iter((0..count).filter(|&flag| values[flag] != Lattice::Undefined));
        while let Some(input) = worklist.pop() {
            for user in users.successors(input) {
                let arriving = match &self.expressions[Flag::new(user)] {
                    FlagExpr::Select(operands, _) => match operands.map(|operand| values[operand.index()]) {
                        [Lattice::Undefined, ..] => Lattice::Undefined,
                        [Lattice::Constant(true), taken, _] | [Lattice::Constant(false), _, taken] => taken,
                        [Lattice::Overdefined, on_true, on_false] => on_true.join(on_false),
                    },
                    _ => values[input],
                };
                let joined = values[user].join(arriving);
                if std::mem::replace(&mut values[user], joined) != joined {
                    worklist.push(user);
                }
            }
        }
        values
    }
}
