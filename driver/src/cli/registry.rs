//! The registry of a run: the models that are linked, and those of `--models`.

use std::path::PathBuf;

use tenure_core::{Registry, RegistryBuilder};

use super::Streams;

/// The registry, or `None` after an error in one of the files has been reported.
pub(super) fn build_registry(
    paths: &[PathBuf],
    streams: &mut Streams<'_>,
) -> anyhow::Result<Option<Registry>> {
    let mut builder = RegistryBuilder::linked();
    for path in paths {
        let file = crate::model_file::load(path)?;
        if let Err(error) = crate::model_file::register(&file, &mut builder) {
            streams.errors.write_all(error.render(&file).as_bytes())?;
            return Ok(None);
        }
    }
    Ok(Some(builder.build()?))
}
