//! Unstructured control flow. Each production ends in an open block, in which later statements continue.

use std::fmt::{self, Display};

use super::regions::{choose_trip_count, compute_values, declare_results};
use crate::{Name, ShapedValue, Writer, define, emit, format_arguments, format_typed, format_types, join};

/// The number of branches after which every block of a random graph branches to the next, which ends each cycle.
const MAX_RANDOM_BRANCHES: usize = 3;
const MAX_GRAPH_BLOCKS: usize = 6;

/// Creates `N` block labels, unless the current region must consist of one block.
fn create_labels<const N: usize>(w: &mut Writer) -> Option<[Name; N]> {
    if w.body.is_single_block {
        return None;
    }
    Some(std::array::from_fn(|_| Name("^bb", w.create_id())))
}

/// Formats a successor that takes a counter and `operands`.
fn format_successor(label: Name, counter: Name, operands: &[ShapedValue]) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{label}({counter}, {} : index, {})", join(operands), format_types(operands))
    })
}

/// Starts a block that takes a counter of at most `max_counter` and values like `templates`. Returns the counter.
fn start_block(w: &mut Writer, label: Name, max_counter: usize, templates: &[ShapedValue]) -> Name {
    let counter = w.create_name();
    let arguments = w.declare_like(templates);
    emit!(w, "{label}({counter}: index, {}):", format_arguments(&arguments));
    w.offer_index(counter, max_counter);
    w.offer_all(&arguments);
    counter
}

pub(super) fn write_diamond(w: &mut Writer) -> Option<()> {
    let [left, right, merge] = create_labels(w)?;
    let results = declare_results(w);
    let condition = w.choose_condition();
    let arms = if w.one_in(3) {
        let operands = w.choose_like(&results);
        emit!(w, "cf.cond_br {condition}, {left}, {merge}({})", format_typed(&operands));
        &[left][..]
    } else {
        emit!(w, "cf.cond_br {condition}, {left}, {right}");
        &[left, right]
    };
    for label in arms {
        emit!(w, "{label}:");
        let operands = w.with_scope(|w| compute_values(w, &results));
        emit!(w, "cf.br {merge}({})", format_typed(&operands));
    }
    emit!(w, "{merge}({}):", format_arguments(&results));
    w.offer_all(&results);
    Some(())
}

/// Writes a natural loop. The values of its header stay in scope after it.
pub(super) fn write_loop(w: &mut Writer) -> Option<()> {
    let [header, body, exit] = create_labels(w)?;
    let inits = w.choose_values(2);
    let trip_count = choose_trip_count(w);
    let zero = w.get_constant(0);
    let one = w.get_constant(1);
    let limit = w.choose_exact_index(trip_count);
    emit!(w, "cf.br {}", format_successor(header, zero, &inits));
    let counter = start_block(w, header, trip_count, &inits);
    w.write_statements(0..=1);
    let condition = define!(w, "arith.cmpi ult, {counter}, {limit} : index");
    emit!(w, "cf.cond_br {condition}, {body}, {exit}");
    emit!(w, "{body}:");
    let operands = w.with_scope(|w| compute_values(w, &inits));
    let next_counter = define!(w, "arith.addi {counter}, {one} : index");
    emit!(w, "cf.br {}", format_successor(header, next_counter, &operands));
    emit!(w, "{exit}:");
    Some(())
}

/// Writes a random control-flow graph, which may be irreducible.
pub(super) fn write_graph(w: &mut Writer) -> Option<()> {
    let labels: [Name; MAX_GRAPH_BLOCKS] = create_labels(w)?;
    let labels = &labels[..w.choose_between(2, MAX_GRAPH_BLOCKS)];
    let templates = w.choose_values(2);
    let max_counter = MAX_RANDOM_BRANCHES + 1 + labels.len();
    let zero = w.choose_exact_index(0);
    write_random_branch(w, zero, labels[0], labels, &templates);
    for pair in labels.windows(2) {
        w.with_scope(|w| {
            let counter = start_block(w, pair[0], max_counter, &templates);
            w.write_statements(0..=2);
            write_random_branch(w, counter, pair[1], labels, &templates);
        });
    }
    start_block(w, *labels.last()?, max_counter, &templates);
    Some(())
}

/// Branches to `next_label`, or while `counter` is small, to any of `labels`.
fn write_random_branch(
    w: &mut Writer,
    counter: Name,
    next_label: Name,
    labels: &[Name],
    templates: &[ShapedValue],
) {
    let one = w.get_constant(1);
    let next_counter = define!(w, "arith.addi {counter}, {one} : index");
    let [next, first, second] = [next_label, w.choose_from(labels), w.choose_from(labels)]
        .map(|label| format_successor(label, next_counter, &w.choose_like(templates)).to_string());
    if w.one_in(2) {
        w.record_construct("cf.switch");
        let selector = define!(w, "arith.index_cast {counter} : index to i32");
        let case = w.choose_below(MAX_RANDOM_BRANCHES);
        emit!(
            w,
            "cf.switch {selector} : i32, [default: {next}, {case}: {first}, {MAX_RANDOM_BRANCHES}: {second}]"
        );
    } else {
        let limit = w.get_constant(MAX_RANDOM_BRANCHES);
        let condition = w.choose_condition();
        let is_below_limit = define!(w, "arith.cmpi ult, {counter}, {limit} : index");
        let is_taken = define!(w, "arith.andi {is_below_limit}, {condition} : i1");
        emit!(w, "cf.cond_br {is_taken}, {first}, {next}");
    }
}
