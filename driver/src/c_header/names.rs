//! Converts text from the module into C identifiers and comments.

use rustc_hash::FxHashSet;

/// Allocates distinct identifiers.
#[derive(Default)]
pub(super) struct IdentifierTable {
    used: FxHashSet<String>,
}

impl IdentifierTable {
    /// `tenure_` and `name`, with `_` for each invalid character, and a number if that identifier is in use.
    pub(super) fn allocate(&mut self, name: &str) -> String {
        let base = format!("tenure_{}", name.replace(|character| !is_identifier_character(character), "_"));
        let mut identifier = base.clone();
        let mut number = self.used.len();
        while !self.used.insert(identifier.clone()) {
            identifier = format!("{base}_{number}");
            number += 1;
        }
        identifier
    }
}

pub(super) fn is_identifier_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Escapes `text` so that it cannot end a block comment, start one, or form a trigraph.
pub(super) fn escape_comment(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character == '/' || character == '\\' || character.is_control() || !character.is_ascii() {
            escaped.extend(character.escape_unicode());
        } else {
            if character == '?' && escaped.ends_with('?') {
                escaped.push(' ');
            }
            escaped.push(character);
        }
    }
    escaped
}
