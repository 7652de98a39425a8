//! Compares each predicate with the index sets of all small intervals, for each value of their symbols.

use tenure_ir::{EntityRef, Value};

use super::*;

/// Values for the one SSA value, which is used in offsets and as a size.
const SYMBOL_VALUES: [i64; 5] = [0, 1, 2, 3, 7];

fn get_value() -> Value {
    Value::new(0)
}

/// A table whose symbols are the multiples of [`get_value`], so that all tables agree on them.
fn build_symbol_table() -> SymbolTable {
    let mut symbols = SymbolTable::default();
    for coefficient in [1, -2, -1, 2, 3, 4] {
        symbols.intern([(get_value(), coefficient)].into());
    }
    symbols
}

thread_local! {
    static SYMBOLS: SymbolTable = build_symbol_table();
}

fn build_interval(offset: i64, size: i64, stride: i64) -> Interval {
    let stride = if size == 1 { ONE } else { Mixed::Static(stride) };
    Interval { symbol: None, offset, size: Mixed::Static(size), stride, is_dropped: false }
}

fn enumerate_intervals() -> Vec<Interval> {
    let mut intervals = Vec::new();
    for symbol in [None, build_symbol_table().intern([(get_value(), 1)].into())] {
        for offset in 0..4 {
            for stride in [-2, -1, 0, 1, 2, 3] {
                for size in 0..4 {
                    intervals.push(Interval { symbol, ..build_interval(offset, size, stride) });
                }
                let size = Mixed::Dynamic(get_value());
                intervals.push(Interval { symbol, size, ..build_interval(offset, 2, stride) });
            }
        }
    }
    intervals
}

/// The `k`th index of `interval`.
fn evaluate_index(interval: &Interval, k: i64, symbol_value: i64) -> i64 {
    let stride = interval.stride.as_static().unwrap_or(symbol_value);
    let terms = SYMBOLS.with(|symbols| symbols.terms(interval.symbol));
    terms.first().map_or(0, |&(_, coefficient)| coefficient * symbol_value) + interval.offset + k * stride
}

fn list_indices(interval: &Interval, symbol_value: i64) -> Vec<i64> {
    let size = interval.size.as_static().unwrap_or(symbol_value);
    (0..size).map(|k| evaluate_index(interval, k, symbol_value)).collect()
}

fn for_each_pair(mut check: impl FnMut(&Interval, &Interval, i64)) {
    let intervals = enumerate_intervals();
    for first in &intervals {
        for second in &intervals {
            for symbol_value in SYMBOL_VALUES {
                check(first, second, symbol_value);
            }
        }
    }
}

#[test]
fn disjoint_intervals_share_no_index() {
    for_each_pair(|first, second, symbol_value| {
        if first.is_disjoint(second) {
            let second_indices = list_indices(second, symbol_value);
            let overlaps =
                list_indices(first, symbol_value).iter().any(|index| second_indices.contains(index));
            assert!(!overlaps, "{first:?} and {second:?} overlap for symbol {symbol_value}");
        }
    });
}

#[test]
fn contained_interval_has_only_outer_indices() {
    for_each_pair(|outer, inner, symbol_value| {
        if outer.contains(inner) {
            let outer_indices = list_indices(outer, symbol_value);
            let is_subset =
                list_indices(inner, symbol_value).iter().all(|index| outer_indices.contains(index));
            assert!(is_subset, "{outer:?} does not contain {inner:?} for symbol {symbol_value}");
        }
    });
}

#[test]
fn composition_selects_the_indices_of_the_outer_interval() {
    let mut symbols = build_symbol_table();
    for_each_pair(|outer, inner, symbol_value| {
        if let Some(composed) = outer.compose(inner, &mut symbols) {
            let inner_indices = list_indices(inner, symbol_value);
            let expected: Vec<_> =
                inner_indices.iter().map(|&k| evaluate_index(outer, k, symbol_value)).collect();
            assert_eq!(list_indices(&composed, symbol_value), expected, "{inner:?} of {outer:?}");
        }
    });
}

#[test]
fn predicates_prove_the_common_cases() {
    assert!(build_interval(0, 4, 1).is_disjoint(&build_interval(4, 4, 1)));
    assert!(build_interval(0, 4, 2).is_disjoint(&build_interval(1, 4, 2)));
    assert!(build_interval(0, 8, 1).contains(&build_interval(1, 3, 3)));
    assert_eq!(
        build_interval(4, 8, 2).compose(&build_interval(1, 2, 3), &mut SymbolTable::default()),
        Some(build_interval(6, 2, 6))
    );
}

#[test]
fn extreme_bounds_do_not_overflow() {
    let huge = build_interval(i64::MAX, i64::MAX, i64::MAX);
    assert!(huge.is_disjoint(&build_interval(0, 4, 1)));
    assert!(!build_interval(0, 4, 1).contains(&huge));
    assert_eq!(huge.compose(&huge, &mut SymbolTable::default()), None);
}

#[test]
fn composition_skips_dropped_dimensions() {
    let mut row = [build_interval(3, 1, 1), build_interval(0, 8, 1)];
    mark_dropped_dims(&mut row, &[8]);
    let composed =
        compose(&row, &[build_interval(2, 2, 1)], &mut SymbolTable::default()).expect("the ranks match");
    assert!(are_equal(&composed, &[build_interval(3, 1, 1), build_interval(2, 2, 1)], false));
    assert!(!are_equal(&composed, &[build_interval(3, 1, 1), build_interval(2, 2, 1)], true));
    assert_eq!(compose(&row, &row, &mut SymbolTable::default()), None);
}
