//! Reads an input into memory. It is never mapped: another process could change the file during the run.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tenure_ir::Source;
use tenure_ir::limits::MAX_INPUT_BYTES;

const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";

/// Reads the file at `path`, or `standard_input` if there is none.
pub(super) fn read_source(path: Option<&Path>, standard_input: &mut dyn Read) -> Result<Source> {
    let name = path.map_or("<stdin>".into(), Path::to_string_lossy);
    let bytes = match path {
        Some(path) => read_file(path),
        None => read_stream(standard_input, 0),
    };
    let bytes = bytes.with_context(|| format!("cannot read '{name}'"))?;
    ensure!(
        !bytes.starts_with(BYTECODE_MAGIC),
        "'{name}' is MLIR bytecode; convert it to text with 'mlir-opt INPUT -o text.mlir'"
    );
    Ok(Source::new(name, bytes))
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let before = file.metadata()?;
    let bytes = read_stream(&mut file, check_size(before.len())?)?;
    if before.is_file() {
        let after = file.metadata()?;
        let is_unchanged = before.len() == after.len() && before.modified()? == after.modified()?;
        ensure!(is_unchanged, "the file was modified while it was read");
    }
    Ok(bytes)
}

fn read_stream(stream: &mut dyn Read, expected_size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_size);
    let size = stream.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    check_size(size as u64)?;
    Ok(bytes)
}

fn check_size(size: u64) -> Result<usize> {
    ensure!(size <= MAX_INPUT_BYTES as u64, "the input is larger than the limit of 4 GiB");
    Ok(size as usize)
}
