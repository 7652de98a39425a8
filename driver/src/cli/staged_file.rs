//! Atomic replacement of a file: write a temporary file in the same directory, then rename it.
//!
//! On Linux the temporary file has no name until it is complete, so a signal leaves nothing behind. The crates
//! that offer this also sync the file and its directory, which takes longer than bufferizing a small model.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

/// The next contents of the file at `target`.
pub(super) struct StagedFile {
    target: PathBuf,
    file: File,
    /// `None` for an unnamed file.
    temporary_path: Option<TempPath>,
}

impl StagedFile {
    /// Fails if `target` exists and is not writable: renaming would ignore its permissions.
    pub(super) fn create(target: PathBuf) -> io::Result<Self> {
        let permissions = fs::metadata(&target).ok().map(|metadata| metadata.permissions());
        if let Some(permissions) = &permissions {
            if permissions.readonly() {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
            }
            File::options().append(true).open(&target)?;
        }
        let (file, temporary_path) = match unnamed::create(get_directory(&target)) {
            Ok(file) => (file, None),
            // Not every file system has unnamed files.
            Err(_) => {
                let (file, path) = create_sibling(&target, |path| File::create_new(path))?.into_parts();
                (file, Some(path))
            }
        };
        if let Some(permissions) = permissions {
            file.set_permissions(permissions)?;
        }
        Ok(Self { target, file, temporary_path })
    }

    pub(super) fn as_file_mut(&mut self) -> &mut File {
        &mut self.file
    }

    /// Replaces the target.
    pub(super) fn commit(self) -> io::Result<()> {
        let temporary_path = match self.temporary_path {
            Some(path) => path,
            None => create_sibling(&self.target, |path| unnamed::link(&self.file, path))?.into_temp_path(),
        };
        Ok(temporary_path.persist(&self.target)?)
    }
}

fn get_directory(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Calls `create` on an unused path in the directory of `target`.
fn create_sibling<T>(
    target: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".tenure").make_in(get_directory(target), create)
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, fs, io};

    const DESCRIPTOR_DIRECTORY: &str = "/proc/self/fd";

    pub(super) fn create(directory: &Path) -> io::Result<File> {
        // `link` needs procfs, which a sandbox may not mount.
        fs::metadata(DESCRIPTOR_DIRECTORY)?;
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(rustix::fs::open(directory, flags, Mode::from_raw_mode(0o666))?.into())
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        let descriptor_path = format!("{DESCRIPTOR_DIRECTORY}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, descriptor_path, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{ErrorKind, File, Path, io};

    pub(super) fn create(_: &Path) -> io::Result<File> {
        Err(ErrorKind::Unsupported.into())
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}
