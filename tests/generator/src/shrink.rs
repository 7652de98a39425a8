//! Test-case reduction on the choice sequence.
//!
//! An edit is kept only if the text gets shorter, or keeps its length with lexicographically smaller choices.
//! That order is well-founded, so shrinking terminates.

use std::ops::Range;

use crate::{Choices, Generator, Program};

/// The maximum number of consecutive choices that one edit replaces, apart from whole statements.
const MAX_EDIT_LENGTH: usize = 6;
/// An edit lowers a choice to each value below this.
const MAX_LOWERED_CHOICE: u32 = 4;

impl Generator {
    /// Returns a program that still `fails` and that no single edit makes smaller.
    pub fn shrink(&self, program: Program, fails: impl FnMut(&Program) -> bool) -> Program {
        let mut shrinker = Shrinker { generator: self, smallest: program, fails };
        while shrinker.remove_statement() || shrinker.edit_choices() {}
        shrinker.smallest
    }
}

struct Shrinker<'g, F> {
    generator: &'g Generator,
    smallest: Program,
    fails: F,
}

/// Each method returns whether it found a smaller program.
impl<F: FnMut(&Program) -> bool> Shrinker<'_, F> {
    /// Removes one statement, or replaces it with a statement that is nested in it.
    fn remove_statement(&mut self) -> bool {
        let statements = self.smallest.statements.clone();
        for outer in statements.iter().rev() {
            if self.try_replace(outer.clone(), &[]) {
                return true;
            }
            for inner in &statements {
                if outer.start < inner.start && inner.end <= outer.end {
                    let inner_choices = self.smallest.choices[inner.clone()].to_vec();
                    if self.try_replace(outer.clone(), &inner_choices) {
                        return true;
                    }
                }
            }
        }
        false
    }

    fn edit_choices(&mut self) -> bool {
        let mut has_improved = false;
        let mut index = 0;
        while index < self.smallest.choices.len() {
            if self.edit_choice(index) {
                has_improved = true;
            } else {
                index += 1;
            }
        }
        has_improved
    }

    fn edit_choice(&mut self, index: usize) -> bool {
        let choice = self.smallest.choices[index];
        let max_length = MAX_EDIT_LENGTH.min(self.smallest.choices.len() - index);
        if (1..=max_length).any(|length| self.try_replace(index..index + length, &[])) {
            return true;
        }
        if (0..choice.min(MAX_LOWERED_CHOICE)).any(|lower| self.try_replace(index..index + 1, &[lower])) {
            return true;
        }
        // A simpler alternative often consumes fewer of the following choices.
        choice > 0 && (2..=max_length).any(|length| self.try_replace(index..index + length, &[choice - 1]))
    }

    fn try_replace(&mut self, range: Range<usize>, replacement: &[u32]) -> bool {
        let current = &self.smallest;
        let choices = [&current.choices[..range.start], replacement, &current.choices[range.end..]].concat();
        let candidate = self.generator.write_program(Choices::from_recording(choices));
        let is_smaller = (candidate.text.len(), &candidate.choices) < (current.text.len(), &current.choices);
        if !is_smaller || !(self.fails)(&candidate) {
            return false;
        }
        self.smallest = candidate;
        true
    }
}
