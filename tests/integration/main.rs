//! Tests of the workspace as a whole and of the command's reports. They share one binary, since linking is slow.

mod generated_docs;
mod host_encoding;
mod layering;
mod memory_report;
mod model_files;
mod module_imports;
