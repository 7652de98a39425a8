//! Models that a TOML file describes, for ops that no linked dialect declares.
//!
//! ```
//! use tenure::core::RegistryBuilder;
//! use tenure::ir::Source;
//!
//! let file = Source::new("toy.toml", "version = 1\nops.'toy.scale'.results = [{ updates = 0 }]");
//! let mut registry = RegistryBuilder::linked();
//! tenure::model_file::register(&file, &mut registry)?;
//! assert!(registry.build()?.entries().contains(&("BufferizableOpInterface", "toy.scale")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod model;
mod resolve;
mod schema;

use std::path::Path;
use std::{fs, io};

use tenure_core::{
    AllocationOpInterface, BufferViewFlowOpInterface, BufferizableOpInterface, RegistryBuilder,
};
use tenure_ir::def::DIALECTS;
use tenure_ir::{Diagnostic, Location, Result, Source};

use model::SummaryModel;
use schema::{Header, ModelFile, OpEntry, ResultEntry, VERSION};

/// The name and the text of each built-in model file.
const BUILT_IN_FILES: &[(&str, &str)] = &[
    ("iree_linalg_ext", include_str!("../../models/iree_linalg_ext.toml")),
    ("tm_tensor", include_str!("../../models/tm_tensor.toml")),
];

/// Returns the built-in model file with this name, or else reads the file at this path.
pub fn load(name_or_path: &Path) -> io::Result<Source> {
    let name = name_or_path.to_string_lossy();
    if let Some(&(_, text)) = BUILT_IN_FILES.iter().find(|&&(built_in, _)| built_in == name) {
        return Ok(Source::new(name, text));
    }
    let bytes = fs::read(name_or_path).map_err(|error| {
        let built_in: Vec<_> = BUILT_IN_FILES.iter().map(|&(name, _)| name).collect();
        let built_in = built_in.join(", ");
        let message = format!("cannot read the model file '{name}': {error}; built-in files: {built_in}");
        io::Error::new(error.kind(), message)
    })?;
    Ok(Source::new(name, bytes))
}

/// Adds the models that `file` describes, and returns the names of their ops. An error is located in `file`.
pub fn register(file: &Source, registry: &mut RegistryBuilder) -> Result<Vec<String>> {
    // Another version may have other keys, so check the version before the schema.
    let Header { version } = toml::from_slice(file.bytes()).map_err(convert_toml_error)?;
    if *version.get_ref() != VERSION {
        let message = format!("unsupported model file version {}; expected {VERSION}", version.get_ref());
        return Err(Diagnostic::error(Location::at(version.span().start), message));
    }
    let ModelFile { ops, .. } = toml::from_slice(file.bytes()).map_err(convert_toml_error)?;
    let mut op_names = Vec::new();
    for (name, entry) in ops {
        let location = Location::at(name.span().start);
        let name = name.into_inner();
        if !name.contains('.') {
            return Err(Diagnostic::error(
                location,
                "expected the full name of an op, in quotes: \"dialect.op\"",
            ));
        }
        if DIALECTS.iter().flat_map(|dialect| dialect.ops()).any(|def| def.name == name) {
            return Err(Diagnostic::error(location, format!("'{name}' is declared by a linked dialect")));
        }
        register_op(&name, entry, registry);
        op_names.push(name);
    }
    Ok(op_names)
}

fn register_op(name: &str, entry: OpEntry, registry: &mut RegistryBuilder) {
    let allocates = entry.results.iter().any(|result| matches!(result, ResultEntry::Allocates));
    let model = Box::new(SummaryModel(entry));
    if allocates {
        registry.add_named::<dyn AllocationOpInterface>(name, model.clone());
    }
    registry.add_named::<dyn BufferViewFlowOpInterface>(name, model.clone());
    registry.add_named::<dyn BufferizableOpInterface>(name, model);
}

fn convert_toml_error(error: toml::de::Error) -> Diagnostic {
    Diagnostic::error(Location::at(error.span().unwrap_or_default().start), error.message())
}
