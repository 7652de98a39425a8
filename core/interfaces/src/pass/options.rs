//! The options of a pass, and their values on one command line.

use std::fmt;

/// What values an option takes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum OptionKind {
    /// `true` or `false`; the bare name means `true`.
    Flag,
    /// A number that is not negative.
    Number,
    /// One of these keywords.
    Choice(&'static [&'static str]),
    /// Any text, such as a path or a list with commas.
    Text,
}

/// An option of a pass.
#[derive(Clone, Copy, Debug)]
pub struct PassOption {
    /// Its name.
    pub name: &'static str,
    /// A second name, such as the one in a later version of MLIR.
    pub alias: Option<&'static str>,
    /// What values it takes.
    pub kind: OptionKind,
    /// Its value when it is not given.
    pub default: &'static str,
    /// What it does, in a sentence.
    pub summary: &'static str,
}

impl PassOption {
    /// An option of any kind.
    pub const fn new(
        name: &'static str,
        kind: OptionKind,
        default: &'static str,
        summary: &'static str,
    ) -> Self {
        PassOption { name, alias: None, kind, default, summary }
    }

    /// The same option, which also accepts the name `alias`.
    #[must_use]
    pub const fn with_alias(self, alias: &'static str) -> Self {
        PassOption { alias: Some(alias), ..self }
    }

    /// A flag that is off by default.
    pub const fn flag(name: &'static str, summary: &'static str) -> Self {
        Self::new(name, OptionKind::Flag, "false", summary)
    }

    /// On failure, returns a description of the expected values.
    fn validate(&self, value: &str) -> Result<(), String> {
        match self.kind {
            OptionKind::Flag if parse_flag(value).is_none() => Err("true or false".into()),
            OptionKind::Number if value.parse::<u64>().is_err() => Err("a number".into()),
            OptionKind::Choice(choices) if !choices.contains(&value) => {
                Err(format!("one of {}", choices.join(", ")))
            }
            _ => Ok(()),
        }
    }
}

fn parse_flag(value: &str) -> Option<bool> {
    match value {
        "" | "1" | "true" | "True" | "TRUE" => Some(true),
        "0" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// Why the options of a pass are invalid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArgumentError {
    /// The pass has no option of this name.
    #[error("unknown option '{0}'")]
    Unknown(String),
    /// An option, its invalid value, and a description of the expected values.
    #[error("invalid value '{1}' for option '{0}': expected {2}")]
    BadValue(&'static str, String, String),
}

/// The value of each option of a pass.
#[derive(Clone, Debug)]
pub struct Arguments {
    options: &'static [PassOption],
    explicit_values: Vec<(&'static str, String)>,
}

impl Arguments {
    pub(super) fn parse(options: &'static [PassOption], text: &str) -> Result<Self, ArgumentError> {
        let is_quote = |character| matches!(character, '"' | '\'' | '{' | '}');
        let mut is_quoted = false;
        let assignments = text.split(|character: char| {
            is_quoted ^= is_quote(character);
            character.is_whitespace() && !is_quoted
        });
        let mut explicit_values = Vec::new();
        for assignment in assignments.filter(|assignment| !assignment.is_empty()) {
            let (name, value) = assignment.split_once('=').unwrap_or((assignment, ""));
            let Some(option) =
                options.iter().find(|option| option.name == name || option.alias == Some(name))
            else {
                return Err(ArgumentError::Unknown(name.into()));
            };
            let value = value.trim_matches(is_quote);
            if let Err(expected) = option.validate(value) {
                return Err(ArgumentError::BadValue(option.name, value.into(), expected));
            }
            explicit_values.push((option.name, value.to_owned()));
        }
        Ok(Arguments { options, explicit_values })
    }

    /// The value of the option `name`, if it was set explicitly.
    pub fn given(&self, name: &str) -> Option<&str> {
        let (_, value) = self.explicit_values.iter().rfind(|(option, _)| *option == name)?;
        Some(value)
    }

    /// The value of the option `name`, or its default.
    pub fn text(&self, name: &str) -> &str {
        let default = self.options.iter().find(|option| option.name == name).map(|option| option.default);
        debug_assert!(default.is_some(), "the pass declares no option '{name}'");
        self.given(name).or(default).unwrap_or_default()
    }

    /// The value of an [`OptionKind::Flag`].
    pub fn flag(&self, name: &str) -> bool {
        parse_flag(self.text(name)) == Some(true)
    }

    /// The value of an [`OptionKind::Number`].
    pub fn number(&self, name: &str) -> u64 {
        self.text(name).parse().unwrap_or_default()
    }

    /// The entries of a comma-separated list.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = self.text(name).split(',').map(str::trim);
        entries.filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
    }
}

/// Prints the explicit values in the syntax that [`Pass::arguments`](super::Pass::arguments) parses.
impl fmt::Display for Arguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (name, value)) in self.explicit_values.iter().enumerate() {
            write!(f, "{}{name}", if index == 0 { "" } else { " " })?;
            if value.contains(char::is_whitespace) {
                write!(f, "={{{value}}}")?;
            } else if !value.is_empty() {
                write!(f, "={value}")?;
            }
        }
        Ok(())
    }
}

/// The candidate that `name` is most likely a misspelling or a prefix of.
pub fn find_similar_name(name: &str, candidates: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let distances = candidates.map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate));
    let is_similar = |&(distance, candidate): &(usize, &str)| {
        distance <= name.len().div_ceil(5) || (name.len() > 3 && candidate.starts_with(name))
    };
    distances.filter(is_similar).min().map(|(_, candidate)| candidate)
}
