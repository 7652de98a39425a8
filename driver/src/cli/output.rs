//! Writes the outputs of a run. No regular file is replaced before every output has been written.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Streams;
use super::staged_file::StagedFile;

/// The limit of the Linux kernel on a chain of symbolic links.
const MAX_SYMLINK_COUNT: usize = 40;

/// What an output path refers to.
enum Destination {
    StandardOutput,
    StandardError,
    /// A device, a pipe or an inherited file descriptor, which cannot be replaced.
    Stream(PathBuf),
    /// A regular file, which need not exist yet.
    File(PathBuf),
}

/// The outputs of one run. Dropping it leaves every regular file unchanged.
pub(super) struct OutputTransaction<'a, 's> {
    streams: &'a mut Streams<'s>,
    staged_files: Vec<(PathBuf, StagedFile)>,
}

impl<'a, 's> OutputTransaction<'a, 's> {
    pub(super) fn new(streams: &'a mut Streams<'s>) -> Self {
        Self { streams, staged_files: Vec::new() }
    }

    /// Calls `write_contents` on the output at `path`, or on standard output if there is none.
    pub(super) fn write(
        &mut self,
        path: Option<&Path>,
        write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        match path {
            Some(path) => self.write_to_path(path, write_contents).with_context(|| describe_failure(path)),
            None => write_to_stream(self.streams.output, write_contents)
                .context("cannot write to standard output"),
        }
    }

    /// Replaces the regular files.
    pub(super) fn commit(self) -> Result<()> {
        for (path, file) in self.staged_files {
            file.commit().with_context(|| describe_failure(&path))?;
        }
        Ok(())
    }

    fn write_to_path(
        &mut self,
        path: &Path,
        write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        match resolve_destination(path)? {
            Destination::StandardOutput => write_to_stream(self.streams.output, write_contents),
            Destination::StandardError => write_to_stream(self.streams.errors, write_contents),
            Destination::Stream(path) => {
                write_to_stream(&mut File::options().append(true).open(path)?, write_contents)
            }
            Destination::File(target) => {
                let mut file = StagedFile::create(target)?;
                write_contents(file.as_file_mut())?;
                self.staged_files.push((path.to_owned(), file));
                Ok(())
            }
        }
    }
}

fn describe_failure(path: &Path) -> String {
    format!("cannot write '{}'", path.display())
}

fn write_to_stream(
    stream: &mut dyn Write,
    write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    match write_contents(stream).and_then(|()| stream.flush()) {
        // A reader such as `head` may close the pipe early.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Follows symbolic links one by one: `fs::canonicalize` fails on a dangling link, and resolves `/dev/stdout` to
/// the file behind the descriptor.
fn resolve_destination(path: &Path) -> io::Result<Destination> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_SYMLINK_COUNT {
        let metadata = match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Destination::File(path)),
            result => result?,
        };
        let directory = fs::canonicalize(path.parent().unwrap_or(&path))?;
        if directory == Path::new("/dev/fd") || (directory.starts_with("/proc") && directory.ends_with("fd"))
        {
            return Ok(match path.file_name().and_then(|name| name.to_str()) {
                Some("1") => Destination::StandardOutput,
                Some("2") => Destination::StandardError,
                _ => Destination::Stream(path),
            });
        }
        if metadata.is_file() {
            return Ok(Destination::File(path));
        }
        if !metadata.is_symlink() {
            return Ok(Destination::Stream(path));
        }
        path = directory.join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
