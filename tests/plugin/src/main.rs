//! `tenure-opt`, with the toy dialect.

use toy as _;

fn main() -> std::process::ExitCode {
    tenure::cli::main()
}
