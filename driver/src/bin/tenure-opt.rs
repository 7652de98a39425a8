//! Reads MLIR, runs passes on it and prints it.

#[cfg(feature = "fast-heap")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tenure::cli::main()
}
