//! The output of `--help`, `--show-dialects` and `--list-models`.

use std::collections::BTreeMap;

use tenure_core::{OptionKind, PASSES, Registry};
use tenure_ir::def::Dialect;

use super::options::{Action, FLAGS, format_flag};

const USAGE: &str = "\
Turns MLIR on tensors into MLIR on buffers.

Usage: tenure-opt [FLAG | PASS[=\"OPTION[=VALUE] ...\"]]... [INPUT]
       tenure-opt --bufferize model.mlir -o out.mlir

Passes run in the order given. Without INPUT, or with '-', it reads standard input.
";

pub(super) fn format_help() -> String {
    let mut text = format!("{USAGE}\nFlags:\n");
    for flag in FLAGS {
        let value = if let Action::Value(placeholder, _) = flag.action { placeholder } else { "" };
        text += &format!("  {:30} {}\n", format!("{} {value}", format_flag(flag.name)), flag.help);
    }
    text += "\nPasses:\n";
    let mut passes = PASSES.to_vec();
    passes.sort_by_key(|pass| pass.name);
    for pass in passes {
        text += &format!("  --{}\n      {}\n", pass.name, pass.summary);
        for option in pass.options {
            let values = match option.kind {
                OptionKind::Flag => String::new(),
                OptionKind::Number => "=NUMBER".into(),
                OptionKind::Choice(choices) => format!("={}", choices.join("|")),
                OptionKind::Text => "=TEXT".into(),
            };
            let default = match option.default {
                "" | "false" => String::new(),
                default => format!(" (default: {default})"),
            };
            let alias = option.alias.map(|alias| format!(" (alias: {alias})")).unwrap_or_default();
            text += &format!("      {}{values}{default}{alias}\n          {}\n", option.name, option.summary);
        }
    }
    text
}

pub(super) fn format_dialects(dialects: &[&Dialect]) -> String {
    let mut names: Vec<_> = dialects.iter().map(|dialect| dialect.name).collect();
    names.sort_unstable();
    format!("Available Dialects: {}\n", names.join(","))
}

pub(super) fn format_models(registry: &Registry) -> String {
    let mut by_op = BTreeMap::<_, Vec<_>>::new();
    for (interface, op) in registry.entries() {
        by_op.entry(op).or_default().push(interface);
    }
    by_op.iter().map(|(op, interfaces)| format!("{op}: {}\n", interfaces.join(", "))).collect()
}
