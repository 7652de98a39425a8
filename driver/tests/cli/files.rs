//! Input and output files: links, permissions, descriptors, signals and concurrent changes.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use tempfile::TempDir;
use tenure::cli::{self, Streams};

use crate::{EMPTY_MODULE, expect_failure, expect_success};

const TENURE_OPT: &str = env!("CARGO_BIN_EXE_tenure-opt");

fn create_file(directory: &TempDir, name: &str, contents: &str) -> PathBuf {
    let path = directory.path().join(name);
    fs::write(&path, contents).unwrap();
    path
}

fn to_argument(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn count_entries(directory: &TempDir) -> usize {
    fs::read_dir(directory.path()).unwrap().count()
}

/// A module whose weight consists of `byte_count` times the two hexadecimal `digits`.
fn format_weight(digits: &str, byte_count: usize) -> String {
    format!(
        "%0 = arith.constant dense<\"0x{}07\"> : tensor<{}xi8>",
        digits.repeat(byte_count),
        byte_count + 1
    )
}

#[test]
fn output_file_is_replaced_atomically() {
    let directory = TempDir::new().unwrap();
    let path = create_file(&directory, "model.mlir", "module {}");
    fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    expect_failure(&["-o", to_argument(&path)], "]");
    assert_eq!(fs::read_to_string(&path).unwrap(), "module {}");
    expect_success(&[to_argument(&path), "-o", to_argument(&path)], "");
    assert_eq!(fs::read_to_string(&path).unwrap(), EMPTY_MODULE);
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(count_entries(&directory), 1);
}

#[test]
fn dev_stdout_writes_to_redirected_descriptor() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("log");
    let mut log = File::create(&path).unwrap();
    log.write_all(b"header\n").unwrap();
    let mut command = Command::new(TENURE_OPT);
    command.args(["-o", "/dev/stdout"]).stdin(Stdio::null()).stdout(log.try_clone().unwrap());
    assert!(command.status().unwrap().success());
    log.write_all(b"footer\n").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), format!("header\n{EMPTY_MODULE}footer\n"));
}

#[test]
fn dangling_symlink_is_followed() {
    let directory = TempDir::new().unwrap();
    let link = directory.path().join("link.mlir");
    symlink("target.mlir", &link).unwrap();
    expect_success(&["-o", to_argument(&link)], "");
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(directory.path().join("target.mlir")).unwrap(), EMPTY_MODULE);
}

#[test]
fn symlink_cycle_is_an_error() {
    let directory = TempDir::new().unwrap();
    let link = directory.path().join("link.mlir");
    symlink("link.mlir", &link).unwrap();
    assert!(expect_failure(&["-o", to_argument(&link)], "").contains("too many levels of symbolic links"));
}

#[test]
fn read_only_output_is_not_overwritten() {
    let directory = TempDir::new().unwrap();
    let path = create_file(&directory, "out.mlir", "old");
    fs::set_permissions(&path, PermissionsExt::from_mode(0o444)).unwrap();
    assert!(expect_failure(&["-o", to_argument(&path)], "").contains("read-only"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
}

#[test]
fn unwritable_report_leaves_output_unchanged() {
    let directory = TempDir::new().unwrap();
    let output = create_file(&directory, "out.mlir", "old");
    let report = directory.path().join("missing/report.json");
    let errors = expect_failure(&["-o", to_argument(&output), "--memory-report", to_argument(&report)], "");
    assert!(errors.contains("cannot write") && errors.contains("report.json"), "{errors}");
    assert_eq!(fs::read_to_string(&output).unwrap(), "old");
}

#[test]
fn unwritable_output_leaves_report_unchanged() {
    let directory = TempDir::new().unwrap();
    let report = create_file(&directory, "report.json", "old");
    let output = directory.path().join("missing/out.mlir");
    expect_failure(&["-o", to_argument(&output), "--memory-report", to_argument(&report)], "");
    assert_eq!(fs::read_to_string(&report).unwrap(), "old");
    assert_eq!(count_entries(&directory), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn signal_leaves_no_temporary_file() {
    let directory = TempDir::new().unwrap();
    let input = create_file(&directory, "in.mlir", &format_weight("01", 1 << 20));
    let report = directory.path().join("report.json");
    let mut command = Command::new(TENURE_OPT);
    command.arg(input).arg("--memory-report").arg(report).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // The report is now staged, and the process blocks on the full pipe.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(count_entries(&directory), 1);
}

/// Overwrites a file in place on each write.
struct FileModifier {
    path: PathBuf,
    contents: String,
}

impl Write for FileModifier {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        File::options().write(true).open(&self.path)?.write_all(self.contents.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn input_modified_during_run_does_not_affect_output() {
    const BYTE_COUNT: usize = 1 << 20;
    let directory = TempDir::new().unwrap();
    let path = create_file(&directory, "in.mlir", &format_weight("01", BYTE_COUNT));
    // The statistics go to standard error between parsing and printing.
    let mut modifier = FileModifier { path: path.clone(), contents: format_weight("02", BYTE_COUNT) };
    let mut output = Vec::new();
    let mut streams = Streams { input: &mut io::empty(), output: &mut output, errors: &mut modifier };
    let status = cli::run([to_argument(&path), "--test-append", "--mlir-pass-statistics"], &mut streams);
    assert_eq!(status, ExitCode::SUCCESS);
    assert!(fs::read_to_string(&path).unwrap().contains("0x0202"));
    assert!(String::from_utf8(output).unwrap().contains(&"01".repeat(BYTE_COUNT)));
}
