//! Helpers for the end-to-end tests: running `tenure-opt` in process, running child processes, and finding tests.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::str::FromStr;
use std::time::Duration;

use tenure::cli::{self, Streams};
use wait_timeout::ChildExt;
use walkdir::WalkDir;

/// A child process that runs longer than this is killed.
const PROCESS_TIMEOUT: Duration = Duration::from_secs(120);

/// The result of a command.
#[derive(Debug)]
pub struct Outcome {
    /// Whether the exit status was 0.
    pub succeeded: bool,
    /// Standard output.
    pub output: String,
    /// Standard error.
    pub errors: String,
}

/// Runs `tenure-opt` in this process with `arguments`, and with `input` on standard input.
pub fn tenure_opt(arguments: &[impl AsRef<str>], input: impl AsRef<[u8]>) -> Outcome {
    let mut output = Vec::new();
    let mut errors = Vec::new();
    let mut streams = Streams { input: &mut input.as_ref(), output: &mut output, errors: &mut errors };
    let succeeded = cli::run(arguments.iter().map(AsRef::as_ref), &mut streams) == ExitCode::SUCCESS;
    let to_text = |bytes| String::from_utf8(bytes).expect("tenure-opt writes UTF-8");
    Outcome { succeeded, output: to_text(output), errors: to_text(errors) }
}

/// Runs `command` with `input` on standard input. A timeout is an error.
pub fn run_process(command: &mut Command, input: &str) -> io::Result<Outcome> {
    // Unlike pipes, files cannot fill up while this thread waits for the process.
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let Some(status) = child.wait_timeout(PROCESS_TIMEOUT)? else {
        child.kill()?;
        child.wait()?;
        return Err(io::Error::new(
            io::ErrorKind::TimedOut,
            format!("{command:?} exceeded {PROCESS_TIMEOUT:?}"),
        ));
    };
    Ok(Outcome {
        succeeded: status.success(),
        output: read_from_start(stdout)?,
        errors: read_from_start(stderr)?,
    })
}

fn read_from_start(mut file: File) -> io::Result<String> {
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok(text)
}

/// Parses the environment variable `name`, if it is set.
pub fn parse_environment_variable<T: FromStr>(name: &str) -> Option<T> {
    let value = std::env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("invalid value '{value}' for {name}")))
}

/// Returns the directory of the file tests.
pub fn get_filetests_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests")
}

/// Returns every file under `directory` with this `extension`, in sorted order.
pub fn find_files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.expect("the directory is readable").into_path());
    paths.filter(|path| path.extension().is_some_and(|actual| actual == extension)).collect()
}

/// Returns the arguments on each `// RUN:` line of `text`, which are quoted as in a shell.
pub fn parse_run_lines(text: &str) -> Vec<Vec<String>> {
    let lines = text.lines().filter_map(|line| line.strip_prefix("// RUN:"));
    lines
        .map(|line| shlex::split(line).unwrap_or_else(|| panic!("unbalanced quotes in RUN:{line}")))
        .collect()
}

/// Runs the examples in the manual's page on the library as doc tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct LibraryManual;
