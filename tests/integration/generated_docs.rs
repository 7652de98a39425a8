//! Checks that the generated pages of the manual are up to date. `UPDATE_EXPECT=1` rewrites them.

use std::collections::BTreeMap;
use std::fmt::Write;

use expect_test::expect_file;
use tenure::core::{OptionKind, PASSES, Registry};
use tenure::ir::def::DIALECTS;

const GENERATED: &str =
    "<!-- Generated: UPDATE_EXPECT=1 cargo test -p tenure-tests --test integration generated_docs -->";

const PASSES_INTRODUCTION: &str = r#"
Each pass is a flag of `tenure-opt`, and passes run in the order given. Options follow an equals sign, with
spaces between them: `--one-shot-bufferize="bufferize-function-boundaries buffer-alignment=16"`. The bare
name of a boolean option means `true`.
"#;

const DIALECTS_INTRODUCTION: &str = "
Every op that Tenure reads and prints, and the interfaces that it has a model of. Ops of other dialects pass
through in generic form under `--allow-unregistered-dialect`. `tenure-opt --list-models` prints the models of
the current build.

An op needs no model if it has no tensor operand or result and its definition states its effects. The Cargo
feature that links a dialect has the dialect's name, with `-` for `_`.
";

/// Escapes `text` for a cell of a Markdown table.
fn escape_cell(text: &str) -> String {
    text.replace('|', "\\|")
}

/// Formats each nonempty word as code, separated by commas.
fn format_code<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words = words.into_iter().filter(|word| !word.is_empty());
    words.map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

#[test]
fn passes_page_is_current() -> std::fmt::Result {
    let mut page = format!("# Passes\n\n{GENERATED}\n{PASSES_INTRODUCTION}");
    let mut passes = PASSES.to_vec();
    passes.sort_by_key(|pass| pass.name);
    for pass in passes {
        writeln!(page, "\n## `--{}`\n\n{}", pass.name, pass.summary)?;
        if !pass.options.is_empty() {
            writeln!(page, "\n| option | takes | default | meaning |\n| --- | --- | --- | --- |")?;
        }
        for option in pass.options {
            let value_kind = match option.kind {
                OptionKind::Flag => "a boolean".into(),
                OptionKind::Number => "a number".into(),
                OptionKind::Choice(words) => format_code(words.iter().copied()),
                OptionKind::Text => "text".into(),
            };
            writeln!(
                page,
                "| `{}` | {value_kind} | {} | {} |",
                option.name,
                format_code([option.default]),
                escape_cell(option.summary)
            )?;
        }
    }
    expect_file!["../../docs/passes.md"].assert_eq(&page);
    Ok(())
}

#[test]
fn dialects_page_is_current() -> std::fmt::Result {
    let mut page = format!("# Dialects, ops and models\n\n{GENERATED}\n{DIALECTS_INTRODUCTION}");
    let mut models = BTreeMap::<_, Vec<_>>::new();
    for (interface, op) in Registry::linked().unwrap().entries() {
        models.entry(op).or_default().push(interface);
    }
    let mut dialects = DIALECTS.to_vec();
    dialects.sort_by_key(|dialect| dialect.name);
    for dialect in dialects {
        let mut ops_by_interfaces = BTreeMap::<_, Vec<_>>::new();
        for op in dialect.ops() {
            let interfaces = models.remove(op.name).unwrap_or_default();
            ops_by_interfaces
                .entry((interfaces.is_empty(), interfaces))
                .or_default()
                .push(&op.name[dialect.name.len() + 1..]);
        }
        writeln!(page, "\n## `{}`\n\n| models | ops |\n| --- | --- |", dialect.name)?;
        for ((has_no_model, interfaces), mut ops) in ops_by_interfaces {
            ops.sort_unstable();
            writeln!(
                page,
                "| {} | {} |",
                if has_no_model { "none".into() } else { format_code(interfaces) },
                format_code(ops)
            )?;
        }
        if dialect.open {
            writeln!(page, "\nIts other ops pass through in generic form.")?;
        }
    }
    expect_file!["../../docs/dialects.md"].assert_eq(&page);
    Ok(())
}
