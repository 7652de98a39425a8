//! Checks Tenure's pipelines on random programs or on files.

use std::process::ExitCode;

use tenure_eval::{Pipeline, cli};
use tenure_generator::Generator;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<ExitCode> {
    // A panic is reported once, with its shrunk program, instead of once for each shrinking step.
    std::panic::set_hook(Box::new(|_| {}));
    let arguments = std::env::args_os().skip(1);
    let has_passed =
        cli::run(arguments, Generator::default(), &Pipeline::standard(), &mut std::io::stdout())?;
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
