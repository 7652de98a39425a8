//! The file that `--memory-report` writes.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use tenure_passes::report::MemoryReport;

enum ReportFormat {
    Json,
    Html,
}

pub(super) struct ReportFile {
    pub(super) path: PathBuf,
    format: ReportFormat,
}

impl ReportFile {
    /// The extension of `path` selects the format.
    pub(super) fn new(path: PathBuf) -> Result<Self> {
        let format = match path.extension().and_then(|extension| extension.to_str()) {
            Some("json") => ReportFormat::Json,
            Some("html") => ReportFormat::Html,
            _ => bail!("the memory report '{}' must end in '.json' or '.html'", path.display()),
        };
        Ok(ReportFile { path, format })
    }

    pub(super) fn render(&self, report: &MemoryReport, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        match self.format {
            ReportFormat::Json => {
                serde_json::to_writer_pretty(&mut out, report)?;
                writeln!(out)?;
            }
            ReportFormat::Html => write!(out, "{}", crate::report::HtmlReport(report))?,
        }
        out.flush()
    }
}
