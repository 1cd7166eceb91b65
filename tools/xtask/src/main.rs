//! `cargo xtask`: builds the benchmarks' `compare` program and hands it the arguments.

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    // Cargo reads the peers' compiler flags from the folder that it is run in.
    let benches = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../benches");
    let status = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .current_dir(&benches)
        .args(["run", "--release", "--locked", "--bin", "compare", "--"])
        .args(env::args_os().skip(1))
        .status();
    match status {
        Ok(status) => ExitCode::from(status.code().map_or(1, |code| code as u8)),
        Err(error) => {
            eprintln!("error: cannot run cargo in `{}`: {error}", benches.display());
            ExitCode::FAILURE
        }
    }
}
