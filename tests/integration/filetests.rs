//! Runs each `.mlir` file under `filetests/` as a test. `// -----` splits a file into sections.
//!
//! - Each `// RUN: flags` line runs `tenure-opt` on the file. A file without one is only parsed and printed.
//! - An `// expected-error {{text}}` comment requires a diagnostic on its line. Any other diagnostic fails.
//! - `// CHECK:` lines assert properties of their own section's output; see [`Assertion`].
//! - If a file runs a pass, each section must have a `CHECK` line or an expected diagnostic.
//! - The output must equal the `.expected` file of the same name. `UPDATE_EXPECT=1` writes that file.
//! - Parsing and printing the output must reproduce it, also through the generic form.

use std::fs;
use std::path::Path;

use filecheck::{CheckerBuilder, NO_VARIABLES};
use libtest_mimic::{Arguments, Failed, Trial};
use tenure::core::Pass;
use tenure_tests::{find_files, get_filetests_directory, parse_run_lines, tenure_opt};

const SEPARATOR: &str = "// -----\n";

fn main() {
    let directory = get_filetests_directory();
    let mut trials = Vec::new();
    for path in find_files(&directory, "mlir") {
        let name = path.strip_prefix(&directory).unwrap_or(&path).with_extension("");
        trials.push(Trial::test(name.to_string_lossy(), move || run_file_test(&path)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// A `CHECK`, `CHECK-SAME`, `CHECK-NEXT`, `CHECK-DAG` or `CHECK-NOT` line.
///
/// `CHECK` applies to the first `RUN` line, `CHECK2` to the second, and so on. Patterns have the syntax of the
/// `filecheck` crate. The variable `$V` matches an SSA name.
struct Assertion {
    run_number: usize,
    /// The line in the syntax of the `filecheck` crate.
    directive: String,
}

fn run_file_test(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let mut runs = parse_run_lines(&text);
    if runs.is_empty() {
        runs.push(Vec::new());
    }
    let mut assertions_by_section = Vec::new();
    for section in text.split(SEPARATOR) {
        assertions_by_section.push(parse_assertions(section, runs.len())?);
    }
    if runs.iter().flatten().any(|flag| is_pass_flag(flag)) {
        require_assertions(&text)?;
    }

    let mut snapshot = String::new();
    for (run_number, run) in (1..).zip(&runs) {
        let flags: Vec<&str> = run.iter().map(String::as_str).collect();
        let output = run_and_get_output(
            &[&flags[..], &["--split-input-file", "--verify-diagnostics"]].concat(),
            &text,
        )?;
        let mut section_outputs = output.split(SEPARATOR);
        for assertions in &assertions_by_section {
            check_assertions(assertions, run_number, section_outputs.next().unwrap_or_default())?;
        }
        let modules: Vec<&str> = output.split(SEPARATOR).filter(|module| !module.is_empty()).collect();
        for module in &modules {
            check_round_trip(module, &flags)?;
        }
        if runs.len() > 1 {
            snapshot += &format!("// RUN: {}\n", flags.join(" "));
        }
        snapshot += &modules.join(SEPARATOR);
    }
    let snapshot_path = path.with_extension("expected");
    if !snapshot.is_empty() || snapshot_path.exists() {
        expect_test::expect_file![snapshot_path].assert_eq(&snapshot);
    }
    Ok(())
}

fn is_pass_flag(flag: &str) -> bool {
    let name = flag.trim_start_matches('-').split('=').next().unwrap_or_default();
    name == "pass-pipeline" || Pass::find(name).is_some()
}

/// Fails for sections that only the snapshot covers, since updating the snapshot would hide a regression there.
fn require_assertions(text: &str) -> Result<(), Failed> {
    let mut line_number = 1;
    let mut unchecked_lines = Vec::new();
    for section in text.split(SEPARATOR) {
        let has_code = section.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with("//"));
        if has_code && !section.contains("// CHECK") && !section.contains("// expected-") {
            unchecked_lines.push(line_number);
        }
        line_number += section.lines().count() + 1;
    }
    if unchecked_lines.is_empty() {
        return Ok(());
    }
    Err(format!("the sections at lines {unchecked_lines:?} have no CHECK line and no expected diagnostic")
        .into())
}

fn parse_assertions(section: &str, run_count: usize) -> Result<Vec<Assertion>, Failed> {
    let mut assertions = Vec::new();
    for line in section.lines().map(str::trim_start) {
        let Some(rest) = line.strip_prefix("// CHECK") else { continue };
        let (head, pattern) = rest.split_once(':').ok_or_else(|| format!("expected ':' in '{line}'"))?;
        let (number, kind) = head.split_once('-').unwrap_or((head, ""));
        let command = match kind {
            "" => "check",
            "SAME" => "sameln",
            "NEXT" => "nextln",
            "DAG" => "unordered",
            "NOT" => "not",
            _ => return Err(format!("unknown directive in '{line}'").into()),
        };
        let run_number = if number.is_empty() { 1 } else { number.parse()? };
        if !(1..=run_count).contains(&run_number) {
            return Err(
                format!("'{line}' refers to RUN line {run_number}, but the file has {run_count}").into()
            );
        }
        assertions.push(Assertion { run_number, directive: format!("{command}: {pattern}") });
    }
    Ok(assertions)
}

fn check_assertions(assertions: &[Assertion], run_number: usize, output: &str) -> Result<(), Failed> {
    let mut builder = CheckerBuilder::new();
    builder.directive(r"regex: V=%[\w#]+")?;
    for assertion in assertions {
        if assertion.run_number == run_number {
            builder.directive(&assertion.directive)?;
        }
    }
    let (is_match, explanation) = builder.finish().explain(output, NO_VARIABLES)?;
    if is_match {
        Ok(())
    } else {
        Err(format!("a CHECK line of run {run_number} fails:\n{explanation}").into())
    }
}

fn check_round_trip(module: &str, run_flags: &[&str]) -> Result<(), Failed> {
    let affects_syntax = |flag: &&str| flag.contains("-mlir-print-") || flag.contains("-mlir-version");
    let mut flags: Vec<&str> = run_flags.iter().copied().filter(affects_syntax).collect();
    flags.push("--allow-unregistered-dialect");
    let generic_form = run_and_get_output(&[&flags[..], &["--mlir-print-op-generic"]].concat(), module)?;
    for text in [module, &generic_form] {
        let reprinted = run_and_get_output(&flags, text)?;
        if reprinted != module {
            return Err(format!("parsing and printing this output:\n{text}\nproduces:\n{reprinted}").into());
        }
    }
    Ok(())
}

fn run_and_get_output(arguments: &[&str], input: &str) -> Result<String, Failed> {
    let outcome = tenure_opt(arguments, input);
    if outcome.succeeded {
        Ok(outcome.output)
    } else {
        Err(format!("{}\n{}", arguments.join(" "), outcome.errors).into())
    }
}
