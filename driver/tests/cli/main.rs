//! The command line, with two passes that are linked from outside the library.

#[cfg(unix)]
mod c_header;
#[cfg(unix)]
mod files;
mod pass_manager;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use tenure::cli::{self, Streams};
use tenure::core::{OptionKind, Pass, PassOption, pass};

pass! {
    static APPEND = Pass {
        name: "test-append",
        summary: "Appends a word to an attribute of the module.",
        options: &[PassOption::new("word", OptionKind::Text, "x", "The word.")],
        run: |ir, arguments, session| {
            let ctx = ir.ctx();
            let root = ir.root();
            let old = ir.attribute(root, "test.log").and_then(|log| log.as_str(ctx)).unwrap_or("");
            ir.set_attribute(root, "test.log", ctx.string_attr(&[old, arguments.text("word")].concat()));
            session.count("num-words", 1);
            Ok(())
        },
    };
}

pass! {
    static CORRUPT = Pass {
        name: "test-corrupt",
        summary: "Leaves a module that does not verify.",
        options: &[],
        run: |ir, _, _| {
            ir.set_attribute(ir.root(), "undotted", tenure::ir::Attr::UNIT);
            Ok(())
        },
    };
}

const EMPTY_MODULE: &str = "module {\n}\n";

fn run_command(output: &mut dyn Write, arguments: &[&str], mut input: &[u8]) -> (bool, String) {
    let mut errors = Vec::new();
    let status = cli::run(arguments, &mut Streams { input: &mut input, output, errors: &mut errors });
    (status == ExitCode::SUCCESS, String::from_utf8(errors).unwrap())
}

/// Standard output and standard error of a run that succeeds.
fn expect_success(arguments: &[&str], input: &str) -> (String, String) {
    let mut output = Vec::new();
    let (succeeded, errors) = run_command(&mut output, arguments, input.as_bytes());
    assert!(succeeded, "{errors}");
    (String::from_utf8(output).unwrap(), errors)
}

/// Standard error of a run that fails.
fn expect_failure(arguments: &[&str], input: impl AsRef<[u8]>) -> String {
    let (succeeded, errors) = run_command(&mut io::sink(), arguments, input.as_ref());
    assert!(!succeeded, "{arguments:?}");
    errors
}

#[test]
fn invalid_arguments_are_explained() {
    for (argument, expected) in [
        ("--test-apend", "did you mean '--test-append'?"),
        ("--split-input", "did you mean '--split-input-file'?"),
        ("--convert-scf-to-cf", "pipe the output through 'mlir-opt --convert-scf-to-cf'"),
        ("--test-append=wrod=a", "did you mean 'word'?"),
        ("--mlir-timing=maybe", "takes 'true' or 'false'"),
        ("-o", "needs a FILE"),
        ("--pass-pipeline=builtin.module(test-append", "expected ')'"),
        ("--pass-pipeline=builtin.module(test-append{)", "expected '}'"),
        ("--pass-pipeline=builtin.module(cse(test-append))", "expected an op name"),
        ("--pass-pipeline=builtin.module(csee)", "did you mean 'cse'?"),
        ("--mlir-print-ir-after=csee", "unknown pass 'csee'"),
        ("no-such-file.mlir", "cannot read 'no-such-file.mlir'"),
    ] {
        let errors = expect_failure(&[argument], "");
        assert!(errors.contains(expected), "{errors}");
    }
}

#[test]
fn help_lists_linked_passes() {
    assert!(expect_success(&["--help"], "").0.contains("--test-append\n      Appends a word"));
}

#[test]
fn error_shows_source_line() {
    let expected = "<stdin>:2:3: error: expected an operation\n  ] // é\n  ^\n";
    assert_eq!(expect_failure(&[], "module {\r\n \t] // é\r\n}"), expected);
}

#[test]
fn parser_accepts_empty_input_bom_and_crlf() {
    assert_eq!(expect_success(&[], "").0, EMPTY_MODULE);
    assert_eq!(expect_success(&["-"], "\u{feff}// note\r\nmodule {\r\n}\r\n").0, EMPTY_MODULE);
}

#[test]
fn bytecode_input_is_rejected() {
    assert!(expect_failure(&[], b"ML\xEFR\x0d").contains("is MLIR bytecode; convert it to text"));
}

#[test]
fn split_input_continues_after_invalid_chunk() {
    let mut output = Vec::new();
    let (succeeded, errors) =
        run_command(&mut output, &["--split-input-file"], b"]\n// -----\n\n// -----\n]");
    assert!(!succeeded && errors.contains("<stdin>:1:1") && errors.contains("<stdin>:5:1"), "{errors}");
    assert_eq!(output, format!("// -----\n{EMPTY_MODULE}// -----\n").as_bytes());
}

#[test]
fn verify_diagnostics_reports_unexpected_and_missing() {
    let errors = expect_failure(&["--verify-diagnostics"], "// expected-error {{elsewhere}}\n]");
    assert!(
        errors.contains("2:1: error: unexpected error") && errors.contains("\"elsewhere\" was not produced")
    );
}

struct FailingWriter(ErrorKind);

impl Write for FailingWriter {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(self.0.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn write_errors_fail_except_broken_pipe() {
    assert_eq!(run_command(&mut FailingWriter(ErrorKind::BrokenPipe), &[], b""), (true, String::new()));
    let (succeeded, errors) = run_command(&mut FailingWriter(ErrorKind::StorageFull), &[], b"");
    assert!(!succeeded && errors.contains("cannot write"), "{errors}");
}

#[test]
fn regions_nest_up_to_the_limit() {
    let format_nest = |depth| "module {".repeat(depth) + &"}".repeat(depth);
    let limit = tenure::ir::limits::MAX_NESTING;
    assert_eq!(expect_success(&[], &format_nest(limit)).0.lines().count(), 2 * limit);
    assert!(expect_failure(&[], format_nest(limit + 1)).contains("deeper than the limit"));
}

#[test]
fn threading_preserves_output_and_message_order() {
    let format_chunk = |index: usize| {
        let op = if index % 7 == 3 { "arith.unknown" } else { "arith.constant" };
        let constant = |k| format!("  %c{k} = {op} dense<{k}> : tensor<{}xi32>\n", index + 1);
        format!(
            "func.func @f{index}() {{\n{}  return\n}}\n",
            String::from_iter((0..40 * (index % 20)).map(constant))
        )
    };
    let input = Vec::from_iter((0..60).map(format_chunk)).join("// -----\n");
    let run = |threading| {
        let arguments = ["--split-input-file", "--bufferize", "--mlir-pass-statistics", threading];
        let mut output = Vec::new();
        (run_command(&mut output, &arguments, input.as_bytes()), output)
    };
    let single_threaded = run("--mlir-disable-threading");
    assert_eq!(single_threaded.0.1.matches("unknown op").count(), 9);
    assert!(single_threaded == run("--mlir-disable-threading=false"));
}
